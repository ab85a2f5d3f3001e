"""The scripts and settings through which a build's compiles reach the launcher, and the host's ccache behind it."""

import json
import shlex
import shutil
import sys
from functools import cache
from pathlib import Path

from rocmbuild.build.job import Job
from rocmbuild.build.launcher.settings import AFTER_CCACHE, SETTINGS
from rocmbuild.host.process import output_of
from rocmbuild.records import Record, digest

# A recipe that installs any of these is a part of the SDK's compiler, with all of its files.
_COMPILER_PATHS = ("llvm/", "lib/llvm", "bin/hipcc")
# Only a compile needs Python. A compiler that the launcher starts may be a wrapper that leads here again.
# CMake's probes have random names, so no cache has them, and they may ask whether unused GPU code compiles.
_LAUNCHER = """#!/bin/sh
{exports}
[ -n "${{_BABS_COMPILING-}}" ] || case " $* " in
*" CMakeFiles/cmTC_"*) ;;
*" -c "*) _BABS_COMPILING=1 exec {main} "$@" ;;
esac
CCACHE_DISABLE=1 exec {otherwise} "$@"
"""
_START = "import sys; sys.path.append(sys.argv.pop(1)); from rocmbuild.build.launcher.main import {0}; {0}()"


@cache
def _host_ccache() -> tuple[str, dict[str, str]] | None:
    """Returns ccache's path, and the user's settings for where it stores results. Their other settings are ignored."""
    program = shutil.which("ccache")
    if not program or output_of(program, "--get-config", "disable") != "false":
        return None
    return program, {
        "CCACHE_CONFIGPATH": "/dev/null",
        "CCACHE_DIR": output_of(program, "--get-config", "cache_dir"),
        "CCACHE_MAXSIZE": output_of(program, "--get-config", "max_size").replace(" ", "").removesuffix("B"),
        "CCACHE_UMASK": output_of(program, "--get-config", "umask"),
    }


def launcher_variables(job: Job) -> dict[str, str]:
    return {f"CMAKE_{language}_COMPILER_LAUNCHER": str(job.launcher) for language in ("C", "CXX", "HIP")}


def launcher_texts(job: Job) -> dict[str, str]:
    """Returns files by their paths among the job's tools. They hold the settings, since some build tools clear the
    environment."""
    ccache, variables = _host_ccache() or ("", {})
    variables = variables | {"CCACHE_STATSLOG": str(job.ccache_log)}
    exports = shlex.join(["export", *(f"{name}={value}" for name, value in variables.items() if value)])

    def start(function: str) -> str:
        package_folder = Path(__file__).parents[2]
        words = [sys.executable, "-ISc", _START.format(function), package_folder, job.tools / SETTINGS]
        return shlex.join(map(str, words))

    texts = {
        SETTINGS: json.dumps(_settings(job, ccache)),
        job.launcher.name: _LAUNCHER.format(exports=exports, main=start("main"), otherwise=""),
    }
    if ccache:  # some projects look for it by name
        texts["ccache"] = _LAUNCHER.format(exports=exports, main=start("main"), otherwise=shlex.quote(ccache))
        texts[AFTER_CCACHE] = f'#!/bin/sh\nexec {start("after_ccache")} "$@"\n'
    return texts


def _settings(job: Job, ccache: str) -> Record:
    parts = {name: part for name, part in job.dependencies.items() if any(map(_is_of_compiler, part.files))}
    programs = [
        path
        for part in parts.values()
        for path, entry in part.files.items()
        if not path.startswith(("llvm/", "lib/llvm")) and (entry.startswith("program") or ".so" in path)
    ]
    return {
        "root": str(job.root),
        "rules": json.loads(job.spec.compile_rules),
        "ccache": ccache,
        "compiler_hash": digest([job.toolchain.compiler.identity, {name: part.id for name, part in parts.items()}]),
        "known": [str(job.tools), *(str(job.rocm_path / path) for path in ("llvm", "lib/llvm", *programs))],
    }


def _is_of_compiler(path: str) -> bool:
    return path.startswith(_COMPILER_PATHS)
