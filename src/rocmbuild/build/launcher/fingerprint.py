"""A hash of everything that a compile reads, which ccache takes as the compiler's identity.

ccache alone does not notice a new header that hides another, arguments that a driver adds, or most files that arguments
name. So the compiler is asked each time: `-###` gives the commands that it would really run, and `-E` what it would
read. A compile that they do not describe in full is not cached.
"""

import hashlib
import os
import re
from itertools import pairwise

from rocmbuild.build.launcher.command import LINE_MARKER, OUTPUT_OPTIONS, Failed, jobs_of, marked_path, preprocessed
from rocmbuild.build.launcher.settings import Settings

# A target that matters to a pass shows in its commands.
_NO_INPUT = re.compile(
    r"_|_BABS_RUN|OLDPWD|SHLVL|MAKEFLAGS|MFLAGS|\w*(JOBS|PARALLEL_LEVEL)|CCACHE_(DIR|MAXSIZE|UMASK)|(?i:\w+_proxy)"
    r"|GPU_TARGETS|PYTORCH_ROCM_ARCH"
)
# These read files that no command names, or write files that ccache does not store.
_UNTRACKED_OPTION = re.compile(
    r"-f(modules|module-|prebuilt-module|profile-|auto-profile|branch-probabilities|thinlto-index|dump-|opt-info)"
    r"|-fcallgraph-info|-fsave-optimization-record|-opt-record-file|-aux-info|--MD"
)
# The assembler's directives that read a file. In C, they may be spread over several string literals.
_JOINT = r'(?:"\s*")*'
_UNTRACKED_READ = re.compile(rf'\.{_JOINT}(?i:{_JOINT.join("incbin")}|{_JOINT.join("include")})[\s\\"]'.encode())


class Uncacheable(Exception):
    pass


def ccache_variables(command: list[str], settings: Settings) -> dict[str, str]:
    """Returns the variables with which ccache may run the command, or none if it may not."""
    if not settings.ccache or "CCACHE_DISABLE" in os.environ:
        return {}
    try:
        check = f"string:{settings.compiler_hash} {_fingerprint(command, settings.root, settings.known)}"
    except (Uncacheable, Failed, OSError):  # the compile itself reports any error
        return {}
    return {"CCACHE_COMPILERCHECK": check, "CCACHE_DEPEND": "1"}  # in depend mode ccache does not preprocess again


def _fingerprint(command: list[str], root: str, known: list[str]) -> str:
    jobs = jobs_of(command)
    if not any(job[1:2] == ["-cc1"] or os.path.basename(job[0]).startswith("cc1") for job in jobs):
        raise Uncacheable
    words = [word for job in jobs for word in job]
    outputs = {name for option, name in pairwise(command + words) if option in OUTPUT_OPTIONS}
    text = preprocessed(command, words)
    if b"#pragma GCC pch_preprocess" in text or _UNTRACKED_READ.search(text):
        raise Uncacheable
    files = set(map(marked_path, set(LINE_MARKER.findall(b"\n" + text))))
    if not files or any(map(_UNTRACKED_OPTION.match, words)):
        raise Uncacheable
    files.update(_on_path(job[0]) for job in (command, *jobs))
    files.update(part for word in command + words for part in (word, *re.split("[=,@]", word)))
    contents = [(path, _identity(path, root, known)) for path in sorted(files - outputs) if os.path.isfile(path)]
    variables = {name: value.replace(root, "") for name, value in os.environ.items() if not _NO_INPUT.fullmatch(name)}
    return hashlib.sha256(ascii([command, jobs, contents, sorted(variables.items())]).encode() + text).hexdigest()


def _on_path(program: str) -> str:
    found = (os.path.join(folder, program) for folder in os.get_exec_path())
    return program if "/" in program else next(filter(os.path.isfile, found), program)


def _identity(path: str, root: str, known: list[str]) -> str:
    with open(path, "rb") as file:
        if not (start := file.read(4)).startswith((b"\x7fELF", b"#!")):
            return hashlib.sha256(start + file.read()).hexdigest()
    real = os.path.realpath(path) + "/"
    if real.startswith(tuple(os.path.realpath(place) + "/" for place in known)):
        return ""
    if real.startswith(os.path.realpath(root) + "/"):
        raise Uncacheable  # nobody knows what the project's own compiler or plugin reads
    status = os.stat(path)
    return f"{status.st_size} {status.st_mtime_ns}"
