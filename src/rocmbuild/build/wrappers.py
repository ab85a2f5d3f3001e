"""The programs on a build's PATH: the same CMake and ninja everywhere, compilers behind ccache, and helper scripts."""

import shlex
import sys
from pathlib import Path

from rocmbuild.build.ccache import ccache_settings
from rocmbuild.build.job import Job

_BUILD_WHEEL = """import build, sys
build.ProjectBuilder(sys.argv[3], python_executable=sys.argv[1]).build("wheel", sys.argv[2])"""


def provide_tools(job: Job) -> None:
    import cmake
    import ninja

    ccache = [launcher] if (launcher := ccache_settings().get("CMAKE_C_COMPILER_LAUNCHER")) else []
    commands: dict[str, list[str | Path]] = {
        "cmake": [Path(cmake.CMAKE_BIN_DIR) / "cmake"],
        "ctest": [Path(cmake.CMAKE_BIN_DIR) / "ctest"],
        "ninja": [Path(ninja.BIN_DIR).absolute() / "ninja"],  # a bare name would make the wrapper start itself
        "build-wheel": [sys.executable, "-Ic", _BUILD_WHEEL, job.venv / "bin/python", job.destdir / "wheel"],
        **{name: [*ccache, compiler] for name, compiler in _compilers(job).items()},
    }
    (job.tools / "llvm").mkdir(parents=True, exist_ok=True)
    for name, command in commands.items():
        write_script(job.tools / name, f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    for helper in Path(__file__).with_name("helpers").iterdir():
        write_script(job.tools / helper.name, helper.read_text())
    (job.tools / "babs.cmake").write_text(_unwrap_compilers(job) + _ignore_other_rocm(job))


def write_script(path: Path, text: str) -> None:
    path.write_text(text)
    path.chmod(0o755)


def _compilers(job: Job) -> dict[str, Path]:
    host, sdk = job.toolchain.compiler, job.rocm_path / "llvm/bin"
    return {"cc": host.cc, "c++": host.cxx, "llvm/clang": sdk / "clang", "llvm/clang++": sdk / "clang++"}


def _unwrap_compilers(job: Job) -> str:
    """CMake looks for tools beside the compiler, and some projects install its path."""
    return "".join(
        f'if("$ENV{{{variable}}}" STREQUAL [==[{job.tools / name}]==])\n'
        f"  set(ENV{{{variable}}} [==[{compiler}]==])\n"
        "endif()\n"
        for name, compiler in _compilers(job).items()
        for variable in ["CXX" if name.endswith("++") else "CC"]
    )


def _ignore_other_rocm(job: Job) -> str:
    """Many ROCm projects name /opt/rocm themselves, and CMake searches /opt for packages."""
    installs = [path for path in {Path("/opt/rocm"), *Path("/opt").glob("rocm*")} if not job.root.is_relative_to(path)]
    prefixes = [
        install / part for install in sorted(installs) for part in ("", "llvm", "lib/llvm", "hip", "hsa", "roctracer")
    ]
    folders = [prefix / part for prefix in prefixes for part in ("", "bin", "include", "lib", "lib64")]

    def listed(paths: list[Path]) -> str:
        return " ".join(f"[==[{path}]==]" for path in paths)

    return (
        f"set(CMAKE_IGNORE_PREFIX_PATH /opt {listed(prefixes)})\n"
        f"set(CMAKE_IGNORE_PATH {listed(folders)})\n"
        "set(CMAKE_FIND_USE_PACKAGE_REGISTRY OFF)\n"
    )
