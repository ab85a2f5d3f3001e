"""A log's first real error, its cause and the cure. What is known stands in signatures.yaml."""

import re
import signal
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import IO, Any

from rocmbuild.diagnose.log_reader import Hit, lines_matching
from rocmbuild.yamlfile import read_data

_KILLED = (-signal.SIGKILL, 128 + signal.SIGKILL)
_TAG = re.compile(r"^(\[[\w.: -]+\] ?|#\d+ [\d.]+ |\d{4}-\d\d-\d\dT\S+ )+")  # what a super-build or CI puts first


@dataclass(frozen=True)
class Explanation:
    first_error: str | None = None
    cause: str | None = None
    advice: str = ""
    context: tuple[str, ...] = ()


@cache
def signatures() -> Any:
    return read_data(Path(__file__).with_name("signatures.yaml"))


@cache
def _any_of(*kinds: str) -> Any:
    import re2

    known = {
        **signatures(),
        "alone": [pattern for cause in signatures()["causes"] for pattern in cause.get("alone", [])],
    }
    options = re2.Options()
    options.never_capture = options.never_nl = True
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = 24 << 20
    return re2.compile(
        b"(?m)" + "|".join(f"(?:{pattern})" for kind in kinds for pattern in known[kind]).encode(), options
    )


def _is(kind: str, line: str) -> bool:
    return bool(_any_of(kind).search(line.encode()))


def explain(log: IO[bytes]) -> Explanation:
    echo = None
    for hit in lines_matching(log, _any_of("errors", "alone", "echoes")):
        if _is("noise", _TAG.sub("", hit.line)) or _is_in_cmake_warning(hit) or _is_in_probe(hit):
            continue
        if _is("alone", hit.line) or not _is("echoes", hit.line):
            return _diagnose(hit)
        echo = echo or _diagnose(hit)
    return echo or Explanation()


def explain_step(log: Path, status: int) -> Explanation:
    """For a step that babs ran, whose exit status may be the only sign that it was killed for memory."""
    with log.open("rb") as file:
        found = explain(file)
    if not found.cause and status in _KILLED:
        killed = next(cause for cause in signatures()["causes"] if cause["cause"] == "out-of-memory")
        return Explanation(found.first_error or "it was killed", killed["cause"], killed["advice"])
    return found


def _is_in_cmake_warning(hit: Hit) -> bool:
    """CMake indents the text of a warning, which may well speak of errors."""
    if not _TAG.sub("", hit.line).startswith("  "):
        return False
    heading = next((line for line in reversed(hit.before) if _TAG.sub("", line)[:1].strip()), "")
    return bool(re.search(r"CMake (Deprecation )?Warning", heading))


def _is_in_probe(hit: Hit) -> bool:
    """CMake's account of a test compile is one paragraph, and most of them are meant to fail."""
    paragraph = takewhile(str.strip, reversed(hit.before[-12:]))
    return "CMake Error" not in hit.line and any(re.search(r"cmTC_|TryCompile-|CMakeTmp", line) for line in paragraph)


def _diagnose(hit: Hit) -> Explanation:
    first, whole = hit.line.strip(), hit.line
    following = [_TAG.sub("", line) for line in hit.after[:60]]
    if "CMake Error" in first or "terminate called" in first:
        # The message itself is in the indented lines below.
        body = list(takewhile(lambda line: not line[:1].strip(), following))
        first = " ".join([first, *" ".join(takewhile(str.strip, body)).split()])
        whole = " ".join([hit.line, *" ".join(body).split()])
    near = "\n".join([*hit.before[-40:], hit.line, *following[:15]])
    context = (*hit.before[-3:], hit.line, *hit.after[:8])
    for cause in signatures()["causes"]:
        if "near" in cause and not re.search(cause["near"], near):
            continue
        for pattern in (*cause.get("alone", []), *cause.get("error", [])):
            for match in re.finditer(pattern, whole):
                if advice := _advice(cause["advice"], match.groupdict()):
                    return Explanation(first, cause["cause"], advice, context)
    return Explanation(first, context=context)


def _advice(template: str, found: dict[str, str]) -> str | None:
    """None where the missing thing is in no package that babs knows."""
    if "package" in found:
        missed = re.sub(r"\.(h|hpp|so.*|pc)$", "", found["package"].lower().rstrip("."))
        names = next(
            (names for pattern, names in signatures()["packages"].items() if re.fullmatch(pattern, missed)), None
        )
        if not names:
            return None
        found = {"packages": "{} (Debian, Ubuntu), {} (Fedora) or {} (Arch)".format(*names.split())}
    return template.format(**found)
