"""A script that starts ccache for one command, with a hash of everything that the compile reads.

ccache alone does not notice a new header that hides another, arguments that a driver adds, or most files that arguments
name. So the compiler is asked each time: `-###` gives the commands that it would really run, and `-E` what it would
read. ccache takes their hash as the compiler's identity. A compile that they do not describe in full is not cached.

Arguments: CCACHE COMPILER_HASH ROOT KNOWN... -- COMMAND...
ROOT is the recipe's folder, and KNOWN are the places in it whose programs COMPILER_HASH accounts for.
"""

# Importing pathlib, or anything of ours, would slow every compile.
# ruff: noqa: PTH113, PTH116, PTH118, PTH119, PTH123

import codecs
import hashlib
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from itertools import pairwise

_OUTPUT_OPTIONS = ("-o", "-MF", "-MT", "-MQ", "-MJ")  # each is followed by a name
_NO_INPUT = re.compile(
    r"_|_BABS_RUN|OLDPWD|SHLVL|MAKEFLAGS|MFLAGS|\w*(JOBS|PARALLEL_LEVEL)|CCACHE_(DIR|MAXSIZE|UMASK)|(?i:\w+_proxy)"
)
# These read files that no command names, or write files that ccache does not store.
_UNTRACKED_OPTION = re.compile(
    r"-f(modules|module-|prebuilt-module|profile-|auto-profile|branch-probabilities|thinlto-index|dump-|opt-info)"
    r"|-fcallgraph-info|-fsave-optimization-record|-opt-record-file|-aux-info|--MD"
)
# The assembler's directives that read a file. In C, they may be spread over several string literals.
_JOINT = r'(?:"\s*")*'
_UNTRACKED_READ = re.compile(rf'\.{_JOINT}(?i:{_JOINT.join("incbin")}|{_JOINT.join("include")})[\s\\"]'.encode())
_WORD = re.compile(r'"((?:[^"\\]|\\.)*)"|(\S+)')
_LINE_MARKER = re.compile(rb'\n# \d+ "(.*)"')


class Uncacheable(Exception):
    pass


def fingerprint(command: list[str], root: str, known: list[str]) -> str:
    jobs = _jobs(command)
    words = [word for job in jobs for word in job]
    outputs = {name for option, name in pairwise(command + words) if option in _OUTPUT_OPTIONS}
    text = _preprocessed(command, words)
    files = {os.fsdecode(codecs.escape_decode(name)[0]) for name in set(_LINE_MARKER.findall(b"\n" + text))}
    if not files or any(map(_UNTRACKED_OPTION.match, words)):
        raise Uncacheable
    files.update(_on_path(job[0]) for job in (command, *jobs))
    files.update(part for word in command + words for part in (word, *re.split("[=,@]", word)))
    contents = [(path, _identity(path, root, known)) for path in sorted(files - outputs) if os.path.isfile(path)]
    variables = {name: value.replace(root, "") for name, value in os.environ.items() if not _NO_INPUT.fullmatch(name)}
    return hashlib.sha256(ascii([command, jobs, contents, sorted(variables.items())]).encode() + text).hexdigest()


def _run(command: list[str], **variables: str) -> subprocess.CompletedProcess[bytes]:
    env = os.environ | variables | {"CCACHE_DISABLE": "1"}  # the compiler may be a wrapper that starts this script
    done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        raise Uncacheable
    return done


def _jobs(command: list[str]) -> list[list[str]]:
    """The words of each command that the compiler would run, with the random names of temporary files blanked."""
    temporary = os.environ.get("TMPDIR", "/tmp") + "/././"
    lines = os.fsdecode(_run([*command, "-###"], TMPDIR=temporary).stderr).splitlines()
    jobs = [["" if temporary in word else word for word in _words(line)] for line in lines if line.startswith(" ")]
    if not any(job[1:2] == ["-cc1"] or os.path.basename(job[0]).startswith("cc1") for job in jobs if job):
        raise Uncacheable
    return [job for job in jobs if job]


def _words(line: str) -> Iterator[str]:
    for quoted, bare in _WORD.findall(line):
        yield bare or (re.sub(r"\\(.)", r"\1", quoted) if "\\" in quoted else quoted)


def _preprocessed(command: list[str], job_words: list[str]) -> bytes:
    """For HIP, the text of the host's pass and of each GPU's."""
    arguments = [
        word
        for before, word in pairwise(["", *command])
        if before not in _OUTPUT_OPTIONS and word not in ("-c", "-o") and not word.startswith(("-M", "-Wp,-M"))
    ]
    if "-compress" in job_words or "--compress" in job_words:
        arguments.append("--no-offload-compress")
    if "-cc1" not in job_words:
        arguments.append("-fpch-preprocess")  # or GCC does not tell of a precompiled header that it finds
    text = _run([*arguments, "-E", "-w"]).stdout
    if b"#pragma GCC pch_preprocess" in text or _UNTRACKED_READ.search(text):
        raise Uncacheable
    return text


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


def _settings(command: list[str], compiler_hash: str, root: str, known: list[str]) -> dict[str, str]:
    try:
        check = f"string:{compiler_hash} {fingerprint(command, root, known)}"
    except (Uncacheable, OSError):  # the compile itself reports any error
        return {"CCACHE_DISABLE": "1"}
    return {"CCACHE_COMPILERCHECK": check, "CCACHE_DEPEND": "1"}  # in depend mode ccache does not preprocess again


def main() -> None:
    end = sys.argv.index("--")
    (ccache, compiler_hash, root, *known), command = sys.argv[1:end], sys.argv[end + 1 :]
    env = os.environ | _settings(command, compiler_hash, root, known)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that would be inherited
    os.execve(ccache, [ccache, *command], env)


if __name__ == "__main__":
    main()
