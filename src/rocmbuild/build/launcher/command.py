"""A compiler's command line, taken apart so that it can be run on other files."""

import codecs
import os
import re
import subprocess
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from rocmbuild.build.launcher.settings import read_text

SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".hip", ".cu")
OUTPUT_OPTIONS = ("-o", "-MF", "-MT", "-MQ", "-MJ")  # each is followed by a name
LINE_MARKER = re.compile(rb'\n# \d+ "(.*)"')  # in preprocessed text, it names the file of the lines after it
_DROPPED = ("-c", "-MD", "-MMD", *OUTPUT_OPTIONS)
# With these, the output is no plain object, or other files are named after it.
_UNUSUAL = re.compile(
    r"-[ESM]$|-M[MP]$|-MJ|-M[FTQ].|-Wp,-M|--?save-temps|-emit-|-flto|-fgpu-rdc|-gsplit-dwarf|--coverage|-ftest-coverage"
    r"|-fprofile-|-fmodules|-fsyntax-only|--genco|--(cuda|offload)-(host|device)-only|-include-pch|-Winvalid-pch|@"
    r"|-fstack-usage|-ftime-trace|-fsave-optimization-record"
)
_WORD = re.compile(r'"((?:[^"\\]|\\.)*)"|(\S+)')


class Failed(Exception):
    def __init__(self, status: int, output: bytes) -> None:
        self.status = status
        self.output = output


class Compile(NamedTuple):
    """A command that turns one source file into one object."""

    flags: list[str]  # the compiler first
    source: str
    output: str
    depfile: str = ""
    depfile_target: str = ""

    @property
    def words(self) -> list[str]:
        depfile = ["-MD", "-MF", self.depfile] if self.depfile else []
        return [*self.flags, *depfile, "-o", self.output, "-c", self.source]

    def into(self, output: str, *flags: str) -> "Compile":
        """Returns the same compile with another output, and more flags."""
        return Compile([*self.flags, *flags], self.source, output, f"{output}.d")


def parse(words: list[str]) -> Compile | None:
    """Returns None for a command that does anything more, which the launcher leaves as it is."""
    rest = _without_outputs(words)
    places = [place for place, word in enumerate(rest) if word.endswith(SUFFIXES) and not word.startswith("-")]
    outputs = [value for option, value in pairwise(words) if option == "-o"]
    if len(places) != 1 or len(outputs) != 1 or not outputs[0].endswith(".o") or any(map(_UNUSUAL.match, words)):
        return None
    if words.count("-MT") + words.count("-MQ") > 1:
        return None
    if rest[places[0] - 1] == "-include" or any(word.startswith("-x") for word in rest[places[0] :]):
        return None
    return split(words)


def split(words: list[str]) -> Compile:
    values = {option: value for option, value in pairwise(words) if option in OUTPUT_OPTIONS}
    rest, output, depfile = _without_outputs(words), values["-o"], ""
    source = next(word for word in rest if word.endswith(SUFFIXES) and not word.startswith("-"))
    if "-MD" in words or "-MMD" in words:
        depfile = values.get("-MF", os.path.splitext(output)[0] + ".d")
    target = values.get("-MT", escape(values.get("-MQ", output)))
    return Compile([word for word in rest if word != source], source, output, depfile, target)


def _without_outputs(words: list[str]) -> list[str]:
    return [word for before, word in pairwise(["", *words]) if before not in OUTPUT_OPTIONS and word not in _DROPPED]


def run(words: list[str], **variables: str) -> bytes:
    """Returns what the command printed."""
    done = subprocess.run(
        words, env=os.environ | variables, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    if done.returncode:
        raise Failed(done.returncode, done.stdout)
    return done.stdout


def jobs_of(words: list[str]) -> list[list[str]]:
    """Returns each command that the compiler's driver would run, with the random names of temporary files blanked."""
    temporary = os.environ.get("TMPDIR", "/tmp") + "/././"
    lines = os.fsdecode(run([*words, "-###"], TMPDIR=temporary)).splitlines()
    jobs = [["" if temporary in word else word for word in _words(line)] for line in lines if line.startswith(" ")]
    return [job for job in jobs if job[1:]]  # clang also prints "(in-process)"


def _words(line: str) -> Iterator[str]:
    for quoted, bare in _WORD.findall(line):
        yield bare or (re.sub(r"\\(.)", r"\1", quoted) if "\\" in quoted else quoted)


def preprocessed(command: list[str], job_words: list[str]) -> bytes:
    """For HIP, the text of the host's pass and of each GPU's."""
    arguments = [
        word
        for before, word in pairwise(["", *command])
        if before not in OUTPUT_OPTIONS and word not in ("-c", "-o") and not word.startswith(("-M", "-Wp,-M"))
    ]
    if "-compress" in job_words or "--compress" in job_words:
        arguments.append("--no-offload-compress")
    if "-cc1" not in job_words:
        arguments.append("-fpch-preprocess")  # or GCC does not tell of a precompiled header that it finds
    done = subprocess.run([*arguments, "-E", "-w"], stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        raise Failed(done.returncode, done.stderr)
    return done.stdout


def marked_path(name: bytes) -> str:
    return os.fsdecode(codecs.escape_decode(name)[0])


def read_depfile(path: str) -> list[str]:
    """Returns the files that a compile has read."""
    names = re.findall(r"(?:\\ |[^\s])+", read_text(path).replace("\\\n", " ").partition(": ")[2])
    return [re.sub(r"\\([ #])|\$(\$)", r"\1\2", name) for name in names]


def depfile_text(target: str, files: list[str]) -> str:
    return f"{target}: " + " \\\n ".join(map(escape, dict.fromkeys(files))) + "\n"


def escape(path: str) -> str:
    return re.sub(r"([ #])", r"\\\1", path).replace("$", "$$")
