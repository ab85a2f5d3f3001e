"""Plain text on the screen. Nothing here reads markup, so brackets in a path or log line stay text."""

import json
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from rocmbuild.diagnose.finding import Finding
from rocmbuild.errors import BabsError

# An indented line that is no sentence is a command, which has to stay in one piece to be copied.
_PROSE = re.compile(r"^\S|: |[^\s./][.?:]$")
_SHORT_CODE = re.compile(r"`[^`]{,50}`")


def is_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def say(text: str = "", file: TextIO | None = None) -> None:
    print(fitted(text, file or sys.stdout), file=file, flush=True)


def verbatim(text: str) -> None:
    """Prints what is to be copied or parsed, however long its lines are."""
    print(text, flush=True)


def as_json(value: Any) -> None:
    verbatim(json.dumps(value, indent=2, default=str))


def fitted(text: str, file: TextIO) -> str:
    """Wraps sentences to the terminal's width. In a pipe or a file each stays on one line, where grep finds it."""
    if not file.isatty():
        return text
    width = os.get_terminal_size(file.fileno()).columns or 80
    return "\n".join(
        _wrap(line, width, max(2, len(line) - len(line.lstrip()))) if _PROSE.search(line) else line
        for line in text.split("\n")
    )


def _wrap(line: str, width: int, indent: int) -> str:
    """Breaks only at spaces, and not within a command in backquotes."""
    joined = _SHORT_CODE.sub(lambda code: code[0].replace(" ", "\0"), line)
    lines = textwrap.fill(joined, width, subsequent_indent=" " * indent, break_long_words=False, break_on_hyphens=False)
    return lines.replace("\0", " ")


def error_text(error: BabsError, subject: str = "") -> str:
    head = f"error: {subject + ': ' if subject else ''}{error.message}"
    return "\n  ".join(f"{head}\n{error.advice.strip()}".strip().splitlines())


def finding_text(finding: Finding, label: str) -> str:
    lines = [f"{label}: {finding.seen} [{finding.code}]", finding.advice, finding.command and f"  {finding.command}"]
    return "\n  ".join(filter(None, lines))


def table(heading: Sequence[str], rows: Iterable[Sequence[str]], wrap_last: bool = False) -> None:
    """Prints each row on one line, so that grep can search it. With `wrap_last`, the last column is wrapped.

    On a terminal that is too narrow for the columns, each row becomes a paragraph.
    """
    lines = [heading, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    least = sum(width + 2 for width in widths[:-1]) + min(10, widths[-1])
    if sys.stdout.isatty() and least > shutil.get_terminal_size().columns:
        for row in lines[1:]:
            say(", ".join(f"{name}: {cell}" if name else cell for name, cell in zip(heading, row, strict=True)))
        return
    for *cells, last in lines:
        start = "".join(f"{cell:{width}}  " for cell, width in zip(cells, widths, strict=False))
        room = max(20, shutil.get_terminal_size().columns - len(start))
        last = _wrap(last, room, 0).replace("\n", "\n" + " " * len(start)) if wrap_last else last
        verbatim((start + last).rstrip())


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{seconds:02}s" if minutes else f"{seconds}s"


def size(count: float) -> str:
    for unit in ("B", "kB", "MB"):
        if count < 1000:
            return f"{count:.0f} {unit}"
        count /= 1000
    return f"{count:.1f} GB"
