"""Finds lines in a log of any size, in little memory."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

_CHUNK = 1 << 21
_AROUND = 8000  # bytes kept on either side of a line
_LONGEST_LINE = 4000
_COLOUR = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]")
_STRAY = bytes(set(range(32)) - set(b"\t\n\r"))


@dataclass(frozen=True)
class Hit:
    line: str
    _text: bytes
    _start: int
    _end: int

    @property
    def before(self) -> list[str]:
        return _decode(self._text[max(0, self._start - _AROUND) : self._start]).split("\n")[:-1]

    @property
    def after(self) -> list[str]:
        return _decode(self._text[self._end : self._end + _AROUND]).split("\n")[1:]


def lines_matching(log: IO[bytes], pattern: Any) -> Iterator[Hit]:
    """Searches whole chunks with the RE2 `pattern`, because a loop over every line is too slow."""
    text, position = b"", 0
    for chunk, is_last in _chunks(log):
        kept = max(0, position - _AROUND)
        text, position = text[kept:] + chunk, position - kept
        # The end is searched next time, once the lines after it are there.
        limit = len(text) if is_last else text.rfind(b"\n", position, len(text) - _AROUND) + 1 or len(text) - _AROUND
        while position < limit and (match := pattern.search(text, position, limit)):
            last = max(match.start(), match.end() - 2)
            start = max(text.rfind(b"\n", 0, last) + 1, last - _LONGEST_LINE)
            end = text.find(b"\n", last, last + _LONGEST_LINE)
            end = end if end >= 0 else min(len(text), last + _LONGEST_LINE)
            yield Hit(_decode(text[start:end]).rstrip(), text, start, end)
            position = end + 1
        position = max(position, limit)


def _chunks(log: IO[bytes]) -> Iterator[tuple[bytes, bool]]:
    while chunk := log.read(_CHUNK):
        chunk = _COLOUR.sub(b"", chunk + log.readline(_AROUND)).translate(None, _STRAY)
        chunk = chunk if chunk.isascii() else _decode(chunk).encode()
        yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n"), False
    yield b"", True


def _decode(text: bytes) -> str:
    return text.decode("utf-8-sig", errors="ignore")
