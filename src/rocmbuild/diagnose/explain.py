"""Finds the error that ended a run, with its cause and cure. The known errors are in signatures/."""

import signal
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from rocmbuild.diagnose.causes import Explanation, diagnose
from rocmbuild.diagnose.log_reader import Kind, Line, notable_lines, shapes_of
from rocmbuild.diagnose.signatures import causes

_KILLED = (-signal.SIGKILL, 128 + signal.SIGKILL)
_FATAL = (Kind.LASTING, Kind.FATAL)
_WENT_ON = 3  # this many lines of ordinary output after an error show that the program outlived it
_MOST = 12  # lines of one kind that are diagnosed, so that a flood of them costs no time


@dataclass
class _Failure:
    """Errors that follow one another with no ordinary output between them."""

    lines: list[Line] = field(default_factory=list)
    is_fatal: bool = False
    gap: int = 0  # lines of ordinary output since
    was_survived: bool = False


def explain(log: IO[bytes]) -> Explanation:
    failure, echo = _Failure(), None
    warnings: list[Line] = []
    for line in notable_lines(log):
        failure.gap += line.gap
        if line.kind is Kind.ECHO:
            echo = echo or line
            if failure.lines and not failure.was_survived and (failure.is_fatal or failure.gap < _WENT_ON):
                break  # the failure ended the run
        elif line.kind is Kind.RECOVERY:
            # After an echo, it is another job of a parallel build that goes on.
            if not (echo and failure.is_fatal):
                failure.was_survived, echo = True, None
        elif line.kind is Kind.WARNING:
            warnings = [*warnings[: _MOST - 1], line]
        elif line.kind is not Kind.END:
            if not failure.lines or failure.was_survived or (failure.gap >= _WENT_ON and not failure.is_fatal):
                failure = _Failure()
            if failure.gap < _WENT_ON and len(failure.lines) < _MOST:
                failure.lines.append(line)
                failure.is_fatal |= line.kind in _FATAL
                failure.gap = 0

    found = _root_cause(failure.lines) if failure.lines else None
    if found and (echo or not failure.was_survived or any(each.kind is Kind.LASTING for each in failure.lines)):
        return found
    if echo:
        return _vague_error_near(echo, after=_WENT_ON + 1) or diagnose(echo)
    return (
        next((warning for warning in map(diagnose, warnings) if warning.cause), None)
        or (found and Explanation(advice=f"The program went on after this one: {found.first_error}"))
        or _vague_error_near(line)
        or Explanation()
    )


def explain_step(log: Path, status: int) -> Explanation:
    """Explains a step that babs ran. Its exit status may be the only sign that it was killed for memory."""
    with log.open("rb") as file:
        found = explain(file)
    if not found.cause and status in _KILLED:
        killed = next(cause for cause in causes() if cause["cause"] == "out-of-memory")
        return Explanation(found.first_error or "it was killed", killed["cause"], killed["advice"])
    return found if found.first_error else Explanation()


def _root_cause(lines: list[Line]) -> Explanation:
    """Explains the first line that has a known cause. A compiler's later errors only follow from its first."""
    lasting = [line for line in lines if line.kind is Kind.LASTING]
    ranked = [lines[0], *lasting] if lines[0].kind in _FATAL else [*lasting, *lines]
    specific = next((line for line in lines if line.kind is not Kind.ERROR), lines[0])
    return next((found for found in map(diagnose, ranked) if found.cause), None) or diagnose(specific)


def _vague_error_near(line: Line, after: int = 0) -> Explanation | None:
    before, text, following = line.around(_WENT_ON - 1, after)
    for offset, each in enumerate([*before, text, *following], -len(before)):
        if "vague" in (shapes := shapes_of(each)) and not shapes & {"noise", "echo", "kernel", "probe"}:
            return diagnose(replace(line, index=line.index + offset))
    return None
