"""The commands and environment of a build. Of the user's own environment, only the way to the network gets in."""

import os
import re

from rocmbuild.build.job import Job
from rocmbuild.build.launcher_scripts import launcher_variables
from rocmbuild.host.process import SYSTEM_PATH
from rocmbuild.model.recipe import PLACEHOLDER_PREFIX, RUN_PATHS, VARIABLE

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


def _variables(job: Job) -> dict[str, str]:
    return {
        "SOURCE_DIR": str(job.source_dir),
        "BUILD_DIR": str(job.build_dir),
        "ROCM_PATH": str(job.rocm_path),
        "INSTALL_DIR": str(job.install_dir),
        "JOBS": str(job.jobs),
        "ROCM_VERSION": job.spec.release,
        **job.spec.switches,
        **({"GPU_TARGETS": ";".join(job.spec.targets)} if job.spec.targets else {}),
    }


def _expand(text: str, variables: dict[str, str]) -> str:
    return VARIABLE.sub(lambda variable: variables.get(variable[1], variable[0]), text)


def environment(job: Job) -> dict[str, str]:
    return {
        **fixed_environment(job),
        **launcher_variables(job),
        **(_network_settings() if job.spec.network else {}),
        **{name: _expand(value, _variables(job)) for name, value in job.spec.variables.items()},
    }


def fixed_environment(job: Job) -> dict[str, str]:
    """What babs sets for every recipe. A change here rebuilds them all."""
    rocm = job.rocm_path
    cc, cxx = ("llvm/clang", "llvm/clang++") if job.spec.sdk_compiler else ("cc", "c++")
    python = [f"{job.venv}/bin"] if job.spec.uses_python else []
    return {
        **_variables(job),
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
        # CMake starts the launcher itself. Elsewhere hipcc reaches it through the wrappers.
        "HIP_CLANG_PATH": f"{rocm}/llvm/bin" if job.spec.build_system == "cmake" else str(job.tools / "llvm"),
        "HIPCC_NO_RPATH": "1",
        "ROCR_VISIBLE_DEVICES": "-1",
    }


def _network_settings() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if _NETWORK_SETTING.fullmatch(name)}
