"""The programs on a build's PATH: the same CMake and ninja everywhere, the compilers, and helper scripts."""

import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from rocmbuild.build.job import Job
from rocmbuild.build.launcher_scripts import launcher_texts
from rocmbuild.store.tree import remove, write_script

_BUILD_WHEEL = """import build, sys
build.ProjectBuilder(sys.argv[3], python_executable=sys.argv[1]).build("wheel", sys.argv[2])"""


@dataclass(frozen=True)
class HostPaths:
    """What the tools name of this host. None of it is an input."""

    cmake: Path  # the folder of its programs
    ninja: Path
    python: Path
    other_rocm: list[Path]


def provide_tools(job: Job) -> None:
    import cmake
    import ninja

    installs = {Path("/opt/rocm"), *Path("/opt").glob("rocm*")}
    host = HostPaths(
        cmake=Path(cmake.CMAKE_BIN_DIR),
        ninja=Path(ninja.BIN_DIR).absolute() / "ninja",  # a bare name would make the wrapper start itself
        python=Path(sys.executable),
        other_rocm=sorted(path for path in installs if not job.root.is_relative_to(path)),
    )
    remove(job.tools)
    for name, text in (tool_texts(job, host) | launcher_texts(job)).items():
        write_script(job.tools / name, text)


def tool_texts(job: Job, host: HostPaths) -> dict[str, str]:
    """By their paths among the job's tools. A change here rebuilds every recipe."""
    commands: dict[str, list[str | Path]] = {
        "cmake": [host.cmake / "cmake"],
        "ctest": [host.cmake / "ctest"],
        "ninja": [host.ninja],
        "build-wheel": [host.python, "-Ic", _BUILD_WHEEL, job.venv / "bin/python", job.destdir / "wheel"],
        **{name: [job.launcher, compiler] for name, compiler in _compilers(job).items()},
    }
    return {
        **{name: f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n' for name, command in commands.items()},
        **{helper.name: helper.read_text() for helper in Path(__file__).with_name("helpers").glob("[a-z]*[a-z0-9]")},
        "babs.cmake": _unwrap_compilers(job) + _ignore_other_rocm(host.other_rocm),
    }


def _compilers(job: Job) -> dict[str, Path]:
    host, sdk = job.toolchain.compiler, job.rocm_path / "llvm/bin"
    return {"cc": host.cc, "c++": host.cxx, "llvm/clang": sdk / "clang", "llvm/clang++": sdk / "clang++"}


def _unwrap_compilers(job: Job) -> str:
    """Returns CMake code that names the real compilers: CMake finds tools beside them, and projects record them."""
    return "".join(
        f'if("$ENV{{{variable}}}" STREQUAL [==[{job.tools / name}]==])\n'
        f"  set(ENV{{{variable}}} [==[{compiler}]==])\n"
        "endif()\n"
        for name, compiler in _compilers(job).items()
        for variable in ["CXX" if name.endswith("++") else "CC"]
    )


def _ignore_other_rocm(installs: list[Path]) -> str:
    """Returns CMake code that hides other ROCm installs. Many projects name /opt/rocm, and CMake searches /opt."""
    prefixes = [install / part for install in installs for part in ("", "llvm", "lib/llvm", "hip", "hsa", "roctracer")]
    folders = [prefix / part for prefix in prefixes for part in ("", "bin", "include", "lib", "lib64")]

    def listed(paths: list[Path]) -> str:
        return " ".join(f"[==[{path}]==]" for path in paths)

    return (
        f"set(CMAKE_IGNORE_PREFIX_PATH /opt {listed(prefixes)})\n"
        f"set(CMAKE_IGNORE_PATH {listed(folders)})\n"
        "set(CMAKE_FIND_USE_PACKAGE_REGISTRY OFF)\n"
    )
