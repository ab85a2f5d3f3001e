"""Plain text on the screen. Nothing here reads markup, so brackets in a path or log line stay text."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from rocmbuild.diagnose.finding import Finding
from rocmbuild.errors import BabsError


def is_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def say(text: str = "") -> None:
    print(text, flush=True)


def as_json(value: Any) -> None:
    say(json.dumps(value, indent=2, default=str))


def error_text(error: BabsError, subject: str = "") -> str:
    head = f"error: {subject + ': ' if subject else ''}{error.message}"
    return "\n  ".join(f"{head}\n{error.advice.strip()}".strip().splitlines())


def finding_text(finding: Finding, label: str) -> str:
    lines = [f"{label}: {finding.seen} [{finding.code}]", finding.advice, finding.command and f"  {finding.command}"]
    return "\n  ".join(filter(None, lines))


def table(heading: Sequence[str], rows: Iterable[Sequence[str]], wrap_last: bool = False) -> None:
    """Prints each row on one line, so that grep can search it. With `wrap_last`, the last column is wrapped."""
    lines = [heading, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for *cells, last in lines:
        start = "".join(f"{cell:{width}}  " for cell, width in zip(cells, widths, strict=False))
        room = max(20, shutil.get_terminal_size().columns - len(start))
        say((start + f"\n{'':{len(start)}}".join(textwrap.wrap(last, room) if wrap_last else [last])).rstrip())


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
