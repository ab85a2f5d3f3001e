"""Finds the lines that matter in a log of any size, in little memory and linear time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from itertools import chain
from typing import IO, Any

from rocmbuild.diagnose.signatures import causes, patterns, regex, regex_set

_CHUNK = 1 << 16
_PROBE_LINES = 12
_COLOUR = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]")
_STRAY = bytes(set(range(32)) - set(b"\t\n\r"))
_PREFIX = re.compile(
    rb"""^(?:
        \[(?!\ *\d+\.\d{6}\]|\w{3}\ \w{3}\ |drm|(?i:info|debug|warn|error|fatal|critical))[\w.:/%=\ -]{1,60}\]:?\ ?
      | \#\d+\ [\d.]+\                                  # docker build
      | \d{4}-\d\d-\d\d[T\ ]\d\S+\                      # a time stamp
      | ERROR\ \d\d-\d\d\ [\d:]{8}\ \[\S+\]\ ?          # vLLM, on every line of a traceback
      | (?:\w{3}\ [\ \d]\d\ [\d:]{8}\ )?[\w.-]+\ [\w.-]+\[\d+\]:\   # the journal
      | [A-Za-z][\w.-]*\ +\|\                           # docker compose
      | [\w.+-]*>\                                      # Nix, and a quotation
      | \(\w+\ pid=\d+\)\                               # Ray and vLLM
      | (?:\ \ >>\ |\ {5})\d+\ {4}                      # Spack
      | E\ {3}                                          # pytest
    ){1,4}""",
    re.MULTILINE | re.VERBOSE,
)
_WRAPPED_BY_SPACK = re.compile(rb"\n(?:  >> | {5})\d+ {4}.{50,}(?:\n {10,}.*)+")


class Kind(Enum):
    LASTING = auto()  # an error that matters even if the program goes on
    FATAL = auto()
    EXCEPTION = auto()
    ERROR = auto()
    ECHO = auto()
    WARNING = auto()
    RECOVERY = auto()
    END = auto()  # the log's last line


# The shapes of signatures/shapes.yaml, and the causes' `alone` and `warning`. The first that a line has decides.
_KINDS = {
    "alone": Kind.LASTING,
    "diagnostic": Kind.FATAL,
    "echo": Kind.ECHO,
    "gpu_error": Kind.LASTING,
    "fatal": Kind.FATAL,
    "exception": Kind.EXCEPTION,
    "error": Kind.ERROR,
    "warning": Kind.WARNING,
    "recovery": Kind.RECOVERY,
}
_DESPITE_NOISE = (Kind.WARNING, Kind.RECOVERY)


@dataclass(slots=True)
class Line:
    kind: Kind
    gap: int  # lines of ordinary output since the last Line
    chunks: tuple[bytes, bytes, bytes]  # its own in the middle
    index: int

    def around(self, before: int, after: int) -> tuple[list[str], str, list[str]]:
        """The lines before it, itself, and the lines after it."""
        lines = b"".join(self.chunks).decode().split("\n")[:-1]
        at = self.chunks[0].count(b"\n") + self.index
        return lines[max(0, at - before) : at], lines[at], lines[at + 1 : at + 1 + after]


def without_prefix(line: str) -> str:
    return _PREFIX.sub(b"", line.encode()).decode()


def shapes_of(line: str) -> frozenset[str]:
    return _classify(without_prefix(line).encode())[1]


def notable_lines(log: IO[bytes]) -> Iterator[Line]:
    gap, in_warning, in_probe = 0, False, 0
    for chunks in _with_neighbours(_chunks(log)):
        if _anything_notable().search(chunks[1]):
            lines = _PREFIX.sub(b"", chunks[1]).split(b"\n")[:-1]
            classified = {line: _classify(line) for line in set(lines)}
        else:
            lines, gap, in_warning, in_probe = [], gap + chunks[1].count(b"\n"), False, 0
        for index, line in enumerate(lines):
            kind, shapes = classified[line]
            is_continuation = "continuation" in shapes
            in_warning = "cmake_warning" in shapes or (in_warning and is_continuation)
            in_probe = _PROBE_LINES if "probe" in shapes else in_probe - 1 if in_probe and line.strip() else 0
            if kind and (kind is Kind.WARNING or not (in_warning or in_probe) or b"CMake Error" in line):
                yield Line(kind, gap, chunks, index)
                gap = 0
            elif not is_continuation:
                gap += 1
        if not chunks[2]:
            yield Line(Kind.END, gap, chunks, chunks[1].count(b"\n") - 1)


@cache
def _shapes() -> dict[str, list[str]]:
    of_causes = {key: [each for cause in causes() for each in cause.get(key, [])] for key in ("alone", "warning")}
    return {**patterns(), **of_causes}


@cache
def _anything_notable() -> Any:
    """Returns one pattern that rules out most chunks in one search. It drops `^`, as lines still have prefixes."""
    names = (*_KINDS, "cmake_warning", "probe")
    return regex(re.sub(r"(?<!\[)\^", "", "|".join(f"(?:{each})" for name in names for each in _shapes()[name])))


@cache
def _all_shapes() -> Any:
    return regex_set("|".join(f"(?:{each})" for each in shape) for shape in _shapes().values())


def _classify(line: bytes) -> tuple[Kind | None, frozenset[str]]:
    return _kind_of(tuple(_all_shapes().Match(line) or ()))


@cache
def _kind_of(matched: tuple[int, ...]) -> tuple[Kind | None, frozenset[str]]:
    shapes = frozenset(name for index, name in enumerate(_shapes()) if index in matched)
    if "probe_file" in shapes or ("kernel" in shapes and not shapes & {"driver", "alone"}):
        shapes |= {"noise"}
    elif "diagnostic" in shapes:
        shapes -= {"noise"}
    kinds = (kind for name, kind in _KINDS.items() if name in shapes)
    return next((kind for kind in kinds if "noise" not in shapes or kind in _DESPITE_NOISE), None), shapes


def _chunks(log: IO[bytes]) -> Iterator[bytes]:
    """Yields the log in chunks of whole lines of plain UTF-8. A line that is longer than a chunk is cut."""
    while chunk := log.read(_CHUNK):
        chunk = _COLOUR.sub(b"", chunk + log.readline(_CHUNK)).translate(None, _STRAY)
        chunk = chunk.decode("utf-8-sig", errors="ignore").encode().replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        chunk = _WRAPPED_BY_SPACK.sub(lambda wrapped: re.sub(rb"\n {10,}", b"", wrapped[0]), chunk)
        yield chunk.removesuffix(b"\n") + b"\n"


def _with_neighbours(chunks: Iterator[bytes]) -> Iterator[tuple[bytes, bytes, bytes]]:
    previous, current = b"", next(chunks, b"\n")
    for following in chain(chunks, [b""]):
        yield previous, current, following
        previous, current = current, following
