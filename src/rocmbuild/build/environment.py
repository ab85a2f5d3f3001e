"""The commands and environment of a build. Of the user's own environment, only the way to the network gets in."""

import os
import re

from rocmbuild.build.ccache import ccache_settings
from rocmbuild.build.job import Job
from rocmbuild.host.process import SYSTEM_PATH
from rocmbuild.model.node import COMPILER
from rocmbuild.model.recipe import PLACEHOLDER_PREFIX, RUN_PATHS, VARIABLE
from rocmbuild.records import digest

# The phase under which each step is shown and logged.
PHASE_OF = {
    "prepare": "configure",
    "configure": "configure",
    "build": "build",
    "wheel": "build",
    "install": "install",
    "finish": "install",
}
# Proxies, certificates and mirrors. They say how to reach a file, not which, and so are no inputs.
_NETWORK_SETTING = re.compile(
    r"(?i:(https?|all|no)_proxy|npm_config_registry)"
    r"|SSL_CERT_(FILE|DIR)|(CURL|REQUESTS)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|HF_ENDPOINT"
)


def bash(script: str, title: str) -> list[str]:
    return ["bash", "-o", "errexit", "-o", "pipefail", "-c", script, title]


def command_of(job: Job, step: str) -> list[str]:
    # DESTDIR turns the placeholder into the real INSTALL_DIR.
    variables = _variables(job) | {"INSTALL_DIR": PLACEHOLDER_PREFIX}
    options = [f"-D{name}={_expand(value, variables)}" for name, value in job.spec.options.items()]
    return bash(job.spec.scripts[step], PHASE_OF[step]) + (options if step == "configure" else [])


def _constants(job: Job) -> dict[str, str]:
    """The variables that are the same in every workspace."""
    targets = {"GPU_TARGETS": ";".join(job.spec.targets)} if job.spec.targets else {}
    return {"ROCM_VERSION": job.spec.release, **job.spec.switches, **targets}


def _variables(job: Job) -> dict[str, str]:
    return {
        "SOURCE_DIR": str(job.source_dir),
        "BUILD_DIR": str(job.build_dir),
        "ROCM_PATH": str(job.rocm_path),
        "INSTALL_DIR": str(job.install_dir),
        "JOBS": str(job.jobs),
        **_constants(job),
    }


def _expand(text: str, variables: dict[str, str]) -> str:
    return VARIABLE.sub(lambda variable: variables.get(variable[1], variable[0]), text)


def environment(job: Job) -> dict[str, str]:
    rocm, variables = job.rocm_path, _variables(job)
    cc, cxx = ("llvm/clang", "llvm/clang++") if job.spec.sdk_compiler else ("cc", "c++")
    python = [f"{job.venv}/bin"] if job.spec.uses_python else []
    return {
        **variables,
        "PATH": ":".join([*python, f"{rocm}/bin", str(job.tools), SYSTEM_PATH]),
        "HOME": str(job.root / "home"),
        "LC_ALL": "C.UTF-8",
        "TZ": "UTC",
        "SOURCE_DATE_EPOCH": "1735689600",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONHASHSEED": "0",
        "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # with transparent huge pages, clang is about 5% faster
        "GIT_CEILING_DIRECTORIES": str(job.root),
        "CC": str(job.tools / cc),
        "CXX": str(job.tools / cxx),
        "CMAKE_PREFIX_PATH": f"{rocm}:{rocm}/lib/llvm",
        "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
        "CMAKE_TOOLCHAIN_FILE": str(job.tools / "babs.cmake"),
        "PKG_CONFIG_PATH": f"{rocm}/lib/pkgconfig:{rocm}/share/pkgconfig",
        "LD_LIBRARY_PATH": f"{rocm}/lib",
        "LD_RUN_PATH": ":".join(RUN_PATHS),
        "HIP_PATH": str(rocm),
        "HIP_PLATFORM": "amd",
        # CMake starts ccache itself. Elsewhere hipcc reaches it through the wrappers.
        "HIP_CLANG_PATH": f"{rocm}/llvm/bin" if job.spec.build_system == "cmake" else str(job.tools / "llvm"),
        "HIPCC_NO_RPATH": "1",
        "ROCR_VISIBLE_DEVICES": "-1",
        **_ccache(job),
        **(_network_settings() if job.spec.network else {}),
        **{name: _expand(value, variables) for name, value in job.spec.variables.items()},
    }


def _network_settings() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if _NETWORK_SETTING.fullmatch(name)}


def _ccache(job: Job) -> dict[str, str]:
    if not ccache_settings():
        return {}
    # ccache sees neither the device libraries, nor the clang behind the SDK's drivers, nor flags in variables.
    toolchain = {
        name: part.id
        for name, part in job.dependencies.items()
        if any(path.endswith(".bc") or path.startswith(("llvm/", "lib/llvm")) for path in part.files)
    }
    variables = {name: _expand(value, _constants(job)) for name, value in job.spec.variables.items()}
    hidden = [job.toolchain.compiler.identity, toolchain, job.spec.sdk_compiler, variables]
    return {
        **ccache_settings(),
        "CCACHE_BASEDIR": str(job.root),
        "CCACHE_NOHASHDIR": "1",
        "CCACHE_STATSLOG": str(job.ccache_log),
        "CCACHE_COMPILERCHECK": f"string:{digest(hidden)}",
        # ccache splits this at spaces, which only a workspace without the SDK's compiler can have in its path.
        "CCACHE_PREFIX_CPP": str(job.tools / "uncompressed") if COMPILER in job.dependencies else "",
    }
