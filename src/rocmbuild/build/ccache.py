"""How a build uses the host's ccache: through a program of that name among its tools, which runs cached_compile.py."""

import shlex
import shutil
import sys
from functools import cache
from pathlib import Path

from rocmbuild.build.job import Job
from rocmbuild.host.process import output_of
from rocmbuild.records import digest

# A recipe that installs any of these is a part of the SDK's compiler, with all of its files.
_COMPILER_PATHS = ("llvm/", "lib/llvm", "bin/hipcc")
# Only a compile needs Python. Any other command passes through ccache untouched.
_LAUNCHER = """#!/bin/sh
export {exports}
[ -n "${{CCACHE_DISABLE+set}}" ] || case " $* " in *" -c "*) exec {cached} "$@" ;; esac
CCACHE_DISABLE=1 exec {ccache} "$@"
"""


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


def launcher(job: Job) -> Path | None:
    return job.tools / "ccache" if _host_ccache() else None


def launcher_variables(job: Job) -> dict[str, str]:
    if not (program := launcher(job)):
        return {}
    return {f"CMAKE_{language}_COMPILER_LAUNCHER": str(program) for language in ("C", "CXX", "HIP")}


def launcher_script(job: Job) -> str:
    """Returns the script that starts ccache. It holds the settings, since some build tools clear the environment."""
    found = _host_ccache()
    assert found
    program, settings = found
    settings = settings | {"CCACHE_STATSLOG": str(job.ccache_log)}
    exports = shlex.join(f"{name}={value}" for name, value in settings.items() if value)
    parts = {name: part for name, part in job.dependencies.items() if any(map(_is_of_compiler, part.files))}
    compiler = [job.toolchain.compiler.identity, {name: part.id for name, part in parts.items()}]
    programs = [
        path
        for part in parts.values()
        for path, entry in part.files.items()
        if not path.startswith(("llvm/", "lib/llvm")) and (entry.startswith("program") or ".so" in path)
    ]
    known = [job.tools, *(job.rocm_path / path for path in ("llvm", "lib/llvm", *programs))]
    script = Path(__file__).with_name("cached_compile.py")
    command = [sys.executable, "-IS", script, program, digest(compiler), job.root, *known, "--"]
    return _LAUNCHER.format(exports=exports, cached=shlex.join(map(str, command)), ccache=shlex.quote(program))


def _is_of_compiler(path: str) -> bool:
    return path.startswith(_COMPILER_PATHS)
