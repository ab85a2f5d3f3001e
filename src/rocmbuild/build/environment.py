"""The environment of a build. Nothing of the user's own gets in."""

import shlex
from pathlib import Path

from rocmbuild.build.job import Job
from rocmbuild.host.process import SYSTEM_PATH
from rocmbuild.host.tools import ccache_settings
from rocmbuild.model.recipe import VARIABLE, switch_of
from rocmbuild.records import digest

RUN_PATHS = ["$ORIGIN", "$ORIGIN/../lib", "$ORIGIN/../../lib"]  # from lib, from bin, and from a folder in either


def variables(job: Job) -> dict[str, str]:
    words = {
        "SOURCE_DIR": str(job.source_dir),
        "BUILD_DIR": str(job.build_dir),
        "ROCM_PATH": str(job.rocm_path),
        "INSTALL_DIR": str(job.install_dir),
        "JOBS": str(job.jobs),
        "ROCM_VERSION": job.rocm_version,
        **{switch_of(name): "ON" if is_there else "OFF" for name, is_there in job.with_optional.items()},
    }
    return words | ({"GPU_TARGETS": ";".join(job.targets)} if job.recipe.gpu else {})


def expand(text: str, words: dict[str, str]) -> str:
    return VARIABLE.sub(lambda variable: words[variable[1]], text)


def environment(job: Job) -> dict[str, str]:
    rocm, words = job.rocm_path, variables(job)
    sdk_compilers = (rocm / "llvm/bin/clang", rocm / "llvm/bin/clang++")
    cc, cxx = sdk_compilers if job.uses_sdk_compiler else (job.compiler.cc, job.compiler.cxx)
    python = [f"{job.venv}/bin"] if job.python else []
    return {
        **words,
        "PATH": ":".join([*python, f"{rocm}/bin", str(job.tools), SYSTEM_PATH]),
        "HOME": str(job.root / "home"),
        "LC_ALL": "C.UTF-8",
        "TZ": "UTC",
        "SOURCE_DATE_EPOCH": "1735689600",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONHASHSEED": "0",
        "GIT_CEILING_DIRECTORIES": str(job.root),
        "CC": str(cc),
        "CXX": str(cxx),
        "CMAKE_PREFIX_PATH": f"{rocm}:{rocm}/lib/llvm",
        "CMAKE_TOOLCHAIN_FILE": str(job.tools / "babs.cmake"),
        "PKG_CONFIG_PATH": f"{rocm}/lib/pkgconfig:{rocm}/share/pkgconfig",
        "LD_LIBRARY_PATH": f"{rocm}/lib",
        "LD_RUN_PATH": ":".join(RUN_PATHS),
        "HIP_PATH": str(rocm),
        "HIP_PLATFORM": "amd",
        "HIP_CLANG_PATH": f"{rocm}/llvm/bin",
        "HIPCC_NO_RPATH": "1",
        "ROCR_VISIBLE_DEVICES": "-1",
        **_ccache(job),
        **{name: expand(value, words) for name, value in job.recipe.env.items()},
    }


def _ccache(job: Job) -> dict[str, str]:
    if not ccache_settings():
        return {}
    # ccache sees neither the device libraries, nor the clang behind the SDK's drivers, nor flags in variables.
    toolchain = {
        name: part.id
        for name, part in job.dependencies.items()
        if any(path.endswith(".bc") or path.startswith(("llvm/", "lib/llvm")) for path in part.files)
    }
    hidden = [job.compiler.identity, toolchain, job.uses_sdk_compiler, job.recipe.env]
    return {
        **ccache_settings(),
        "CCACHE_BASEDIR": str(job.root),
        "CCACHE_NOHASHDIR": "1",
        "CCACHE_COMPILERCHECK": f"string:{digest(hidden)}",
        # ccache splits this at spaces, which only a workspace without the SDK's compiler can have in its path.
        "CCACHE_PREFIX_CPP": str(job.tools / "uncompressed") if "amdclang" in job.dependencies else "",
    }


def provide_tools(job: Job) -> None:
    """Gives every build the same cmake, ninja and helpers, and the chosen host compiler as cc and c++."""
    import cmake
    import ninja

    job.tools.mkdir(exist_ok=True)
    programs = {
        **{name: Path(cmake.CMAKE_BIN_DIR) / name for name in ("cmake", "ctest")},
        **{"ninja": Path(ninja.BIN_DIR) / "ninja", "cc": job.compiler.cc, "c++": job.compiler.cxx},
    }
    scripts = {name: f'#!/bin/sh\nexec {shlex.quote(str(program))} "$@"\n' for name, program in programs.items()}
    scripts |= {helper.name: helper.read_text() for helper in Path(__file__).with_name("helpers").iterdir()}
    for name, script in scripts.items():
        (job.tools / name).write_text(script)
        (job.tools / name).chmod(0o755)
    (job.tools / "babs.cmake").write_text(_keep_away_from_other_rocm(job))


def _keep_away_from_other_rocm(job: Job) -> str:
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
