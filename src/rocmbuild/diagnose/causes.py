"""The cause and the cure for one line of a log, where the evidence fits one."""

import re
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any

from rocmbuild.diagnose.log_reader import Kind, Line, shapes_of, without_prefix
from rocmbuild.diagnose.signatures import causes, patterns, providers, regex

_LONGEST = 1000  # characters of a message that are shown


@dataclass(frozen=True)
class Explanation:
    first_error: str | None = None
    cause: str | None = None
    advice: str = ""
    context: tuple[str, ...] = ()


def diagnose(line: Line) -> Explanation:
    before, text, after = line.around(60, 60)
    shown, rest = _rest_of_message(without_prefix(text).rstrip(), [without_prefix(each) for each in after])
    first_error = _shortened(" ".join([text.strip(), *shown]))
    context = (*before[-3:], text, *after[:8])
    message = " ".join([without_prefix(text).rstrip(), *rest]).encode()
    near = "\n".join([*before, text, *after[:20]]).encode()
    for cause in causes():
        keys = ["warning"] if line.kind is Kind.WARNING else ["alone", "error"]
        if advice := _advice(cause, [pattern for key in keys for pattern in cause.get(key, [])], message, near):
            return Explanation(first_error, cause["cause"], advice, context)
    return Explanation(first_error, context=context)


def _rest_of_message(text: str, after: list[str]) -> tuple[list[str], list[str]]:
    """Reads the rest of a message that has several lines. Returns the words to show, and all of its words."""
    if not (text.endswith(":") or "CMake Error" in text or "terminate called" in text):
        return [], []
    indent = len(text) - len(text.lstrip())
    deeper = 0 if "Manually-specified" in text else 1  # CMake lists those at the same depth
    body = list(takewhile(lambda line: not line[: indent + deeper].strip(), after))
    words = " ".join(body).split() or next((line.split() for line in after[:3] if line.strip()), [])
    # Up to the first paragraph that ends a sentence, and then any error of a tool that it quotes.
    paragraphs = re.split(r"(?<=[.!)])\n\s*\n", "\n".join(body), maxsplit=1)
    quoted = [line.strip() for line in "".join(paragraphs[1:]).splitlines() if "fatal" in shapes_of(line)]
    return [*(paragraphs[0].split() or words), *quoted[:1]], words


def _shortened(message: str) -> str:
    """Cuts a very long line down to the part around the error."""
    if len(message) <= _LONGEST:
        return message
    encoded = message.encode()
    errors = (each for shape in ("gpu_error", "fatal", "exception", "error") for each in patterns()[shape])
    error = regex("|".join(f"(?:{each})" for each in errors)).search(encoded)
    start = max(0, error.start() - _LONGEST // 2) if error else 0
    return ("..." if start else "") + encoded[start : start + _LONGEST].decode(errors="ignore") + "..."


def _advice(cause: dict[str, Any], signs: list[str], message: bytes, near: bytes) -> str | None:
    """Returns the cause's advice, or None if the log does not fit this cause."""
    for pattern in signs:
        for match in islice(regex(pattern).finditer(message), 10):
            if not all(regex(evidence).search(near) for evidence in cause.get("near", [])):
                return None
            if "unless" in cause and regex(cause["unless"]).search(near):
                return None
            groups = match.groupdict(b"").items()
            words = {_text(name): _text(value) for name, value in groups}
            if table := cause.get("provider"):
                if not (provider := _provider(table, words["missing"])):
                    continue
                words["provider"] = provider
            return str(cause["advice"]).format(**words)
    return None


def _text(word: str | bytes) -> str:
    return word if isinstance(word, str) else word.decode(errors="ignore")


def _provider(table: str, missing: str) -> str | None:
    name = re.sub(r"\.(h|hpp|so.*|pc)$", "", missing.lower().rstrip("."))
    found = next((names for pattern, names in providers(table).items() if re.fullmatch(pattern, name)), None)
    if found and table == "host":
        return "{} (Debian, Ubuntu), {} (Fedora) or {} (Arch)".format(*found.split())
    return found
