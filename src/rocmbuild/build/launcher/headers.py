"""Precompiles the headers that many files share, once for each set of flags.

Above this module, and so for ccache, a command only has `-include` with a plain header. The precompiled one replaces
it at the last moment, when the compiler really has to run.
"""

import json
import os

from rocmbuild.build.launcher.command import Compile, Failed, depfile_text, escape, jobs_of, read_depfile, run
from rocmbuild.build.launcher.settings import Settings, locked, read_json, short_hash, write_text

_OF_ONE_FILE = ("-cuid=", "-Wfatal-errors")


def including(compile: Compile, headers: list[str], settings: Settings) -> Compile:
    path = f"{settings.scratch}/headers/{short_hash(headers)}.h"
    write_text(path, "".join(f"#include <{name}>\n" for name in headers))
    return compile._replace(flags=[*compile.flags, "-include", path])


def run_precompiled(compile: Compile, settings: Settings) -> bytes:
    """Returns what the compiler printed."""
    header = next((word for word in compile.flags if word.startswith(f"{settings.scratch}/headers/")), None)
    read: list[str] = []
    if header:
        place = compile.flags.index(header)
        flags = compile.flags[: place - 1] + compile.flags[place + 1 :]
        shared = [flag for flag in flags if not flag.startswith(_OF_ONE_FILE)]
        options, read = _precompile(shared, header, os.path.splitext(compile.source)[1], settings)
        compile = compile._replace(flags=flags + options)
    printed = run(_with_depfile(compile))
    read = [path for path in read + read_depfile(compile.depfile) if not path.startswith(f"{settings.scratch}/pre")]
    write_text(compile.depfile, depfile_text(escape(compile.output), read))
    return printed


def _precompile(flags: list[str], header: str, suffix: str, settings: Settings) -> tuple[list[str], list[str]]:
    """Returns the options that use the precompiled header, and the files that went into it."""
    stem = f"{settings.scratch}/precompiled/{short_hash([flags, header, suffix, os.getcwd()])}"
    note = f"{stem}.json"
    with locked(stem):
        # In `babs shell`, someone may have edited a header since.
        if not os.path.exists(note) or (times := read_json(note)["times"]) != _times(list(times)):
            source = stem + suffix  # the compiler's driver takes the language from the suffix
            write_text(source, f'#include "{header}"\n')
            compile, options = _command(Compile(flags, source, f"{source}.gch", f"{stem}.d"))
            run(_with_depfile(compile))
            write_text(note, json.dumps({"options": options, "times": _times(read_depfile(compile.depfile))}))
        made = read_json(note)
    return made["options"], list(made["times"])


def _command(compile: Compile) -> tuple[Compile, list[str]]:
    job = jobs_of(compile.words)[0]
    if job[1] == "-cc1":
        emit = ["-S", "-Xclang", "-emit-pch", "-fpch-instantiate-templates", "-Qunused-arguments"]
        return compile._replace(flags=compile.flags + emit), ["-Xclang", "-include-pch", "-Xclang", compile.output]
    if not (language := {"cc1": "c-header", "cc1plus": "c++-header"}.get(os.path.basename(job[0]))):
        raise Failed(1, b"this compiler cannot precompile headers\n")
    return compile._replace(flags=[*compile.flags, "-x", language]), ["-include", compile.source]


def _with_depfile(compile: Compile) -> list[str]:
    if "--offload-device-only" not in compile.flags:
        return compile.words
    # clang's driver asks for a list of files only in the host's pass.
    options = ["-dependency-file", compile.depfile, "-MT", "code", "-sys-header-deps"]
    return compile.words + [word for option in options for word in ("-Xclang", option)]


def _times(paths: list[str]) -> dict[str, int]:
    return {path: os.stat(path).st_ctime_ns if os.path.exists(path) else 0 for path in paths}
