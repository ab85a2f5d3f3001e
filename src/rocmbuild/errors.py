"""Errors that people are meant to read: what happened, and what to do next."""

import difflib
import errno
import re
from collections.abc import Iterable, Sequence
from pathlib import Path


class BabsError(Exception):
    exit_status = 1
    log: Path | None = None

    def __init__(self, code: str, message: str, advice: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.advice = advice

    def __reduce__(self) -> tuple[object, ...]:
        """A worker sends its errors back."""
        return BabsError, (self.code, self.message), {**vars(self), "exit_status": self.exit_status}


class UsageError(BabsError):
    """A wrong call or a wrong file."""

    exit_status = 2


class Stopped(Exception):
    """Work ended early because the run is over, through no fault of its own."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the closest choice, or else the choices."""
    spelled = {choice.lower(): choice for choice in choices}
    if close := difflib.get_close_matches(word.lower(), spelled, n=1, cutoff=0.5):
        return f"Did you mean '{spelled[close[0]]}'?"
    return f"Choose from: {some(sorted(spelled.values()), 12)}." if spelled else ""


def some(items: Sequence[str], most: int = 5) -> str:
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def without_credentials(text: str) -> str:
    """Blanks what stands before `@` in URLs, and their queries, where tokens go."""
    return re.sub(r"(://[^\s?]*)\?[^\s'\"]+", r"\1?***", re.sub(r"(?<=://)[^/\s]+@", "***@", text))


def from_os_error(error: OSError) -> BabsError:
    where = f"{error.filename}: " if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return disk_full(f"{where}{error.strerror}")
    return BabsError("system-error", f"{where}{error.strerror or error}")


def disk_full(message: str) -> BabsError:
    advice = "The disk is full. Free up space (`babs gc` and `babs clean` help), then run the command again."
    return BabsError("disk-full", message, advice)
