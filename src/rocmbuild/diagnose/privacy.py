"""Finds the user's private values, and hides them in a text."""

import os
import pwd
import re
import socket
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from rocmbuild.errors import only_host, without_credentials
from rocmbuild.gpu.targets import known_targets
from rocmbuild.host import machine

HIDDEN = "***"
_SHORTEST = 4  # hiding every "1" or "ON" would leave no log to read
_FRAGMENT = 8  # this many characters of a long token are recognised, as when a message was cut in the middle of it
_SECRET_NAME = r"token|passw(?:or)?d|_pass\b|secret|credential|(?:api|access|private)[_-]?key"
_SCRIPTS = ("prepare", "script", "python", "finish", "checks", "tests", "stand_in")
# What a shell, CMake, JSON or a URL may make of the spaces and punctuation in a value.
_ESCAPED = r"(?:%[0-9A-Fa-f]{2}|\\[nt]|[\W_])+?"

Data = Mapping[str, Any]


def shown_settings(settings: Data) -> dict[str, Any]:
    """The settings, without the free text in which a user may keep a secret."""
    shown = {**settings, "overrides": {name: _shown_override(each) for name, each in settings["overrides"].items()}}
    for key in {"cache", "mirror", "debian_mirror"} & shown.keys():
        shown[key] = only_host(shown[key])
    for key in {"signing_key", "trusted_keys"} & shown.keys():  # a public key ends with its owner's name
        shown[key] = shown[key] and HIDDEN
    return shown


def secrets_in(settings: Data, own_recipes: Iterable[Data]) -> set[str]:
    """Regular expressions for the private values that a log may repeat."""
    recipes = [*own_recipes, *filter(None, settings["overrides"].values())]
    texts = [(keys, text) for recipe in recipes for keys, text in _texts(recipe)]
    options = [(keys[-1], text) for keys, text in texts if keys[-2:-1] in (("env",), ("cmake",))]
    values = [
        *(value for _, value in options),
        *(value for name, value in os.environ.items() if re.search(_SECRET_NAME, name, re.IGNORECASE)),
        *(word for keys, text in texts if keys[0] in _SCRIPTS for word in _secrets_in_script(text)),
        *(part for _, text in [*texts, *_texts(settings), *os.environ.items()] for part in _credentials(text)),
        *(_url_path(text) for keys, text in texts if keys == ("source", "url")),
        *(_url_path(settings.get(key, "")) for key in ("cache", "mirror", "debian_mirror")),
        settings.get("signing_key", ""),
    ]
    # After its own name, even a short value is recognised.
    assignments = (rf"(?<={re.escape(name)}=){re.escape(value)}(?!\w)" for name, value in options if value)
    return {*assignments, *(pattern for value in values for pattern in _spellings(value))}


def hide(text: str, secrets: Iterable[str]) -> str:
    """The text without these secrets, anything else that looks like one, or the names of the user and the host."""
    text = without_credentials(text)
    # All are marked before any is replaced, because two may overlap.
    private = {index for secret in secrets for found in re.finditer(secret, text) for index in range(*found.span())}
    runs = groupby(enumerate(text), lambda pair: pair[0] in private)
    text = "".join(HIDDEN if is_private else "".join(letter for _, letter in run) for is_private, run in runs)
    return _without_names(_without_likely_secrets(text))


def _shown_override(changes: Data | None) -> dict[str, Any]:
    shown = {
        key: value if key in ("source", "depends") else _only_keys(value) for key, value in (changes or {}).items()
    }
    if isinstance(source := shown.get("source"), Mapping) and source.get("url"):
        urls = source["url"]
        shown["source"] = {**source, "url": only_host(urls) if isinstance(urls, str) else list(map(only_host, urls))}
    return shown


def _only_keys(value: Any) -> Any:
    return {key: _only_keys(inner) for key, inner in value.items()} if isinstance(value, Mapping) else HIDDEN


def _url_path(url: str) -> str:
    """The parts of a URL's path that may be tokens, with spaces between them."""
    return " ".join(_token_like(re.sub(r"(?s).*://(.*@)?[^/]*", "", url))) if "://" in url else ""


def _credentials(text: str) -> list[str]:
    """A URL's login and query. A password may hold any character, so the login ends at the last `@`."""
    is_one_url = re.match(r"[\w+]+://", text)
    logins = re.findall(r"(?s)://(.+)@" if is_one_url else r"://(\S+)@", text)
    return [*logins, *re.findall(r"://\S*?[?#](\S+)", text)]


def _secrets_in_script(text: str) -> list[str]:
    """Returns a script's assigned values, logins and token-like words. Its other words could occur in any log."""
    assigned = re.findall(
        r"""(?:\w:?=(?!=)|\s(?:-u|--user|--password|--token)\s+)((?:"[^"]*"|'[^']*'|[^\s;])+)""", text
    )
    return [*(re.sub("[\"']", " ", value).strip(" }") for value in assigned), *_token_like(text)]


def _token_like(text: str) -> list[str]:
    """The words that mix letters with digits, or are too long to be words."""
    words = re.findall(r"[^\W_]{8,}", text)
    return [word for word in words if len(word) >= 2 * _FRAGMENT or not (word.isalpha() or word.isdigit())]


def _texts(value: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each text in nested data, with the keys that lead to it."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _texts(inner, (*keys, str(key)))
    elif isinstance(value, list):
        for inner in value:
            yield from _texts(inner, keys)
    elif isinstance(value, str):
        yield keys, value


def _spellings(value: str) -> Iterator[str]:
    """Patterns for a value as a build may print it: with variables expanded, split into words, escaped or cut."""
    parts = [part.strip() for part in re.split(r"\$\{\w+\}|\$[A-Z_]+\b", value)]
    for text in {*parts, *(word for part in parts for word in re.split(r"[\s;,:=&]+", part))} - known_targets().keys():
        words = re.findall(r"[^\W_]+", text)
        if len(text.strip("/")) >= _SHORTEST:
            yield re.escape(text)
        if len("".join(words)) >= _SHORTEST:
            yield _ESCAPED.join(words)
        for word in words:
            if len(word) >= 2 * _FRAGMENT:
                yield from (word[start : start + _FRAGMENT] for start in range(len(word) - _FRAGMENT + 1))


def _without_likely_secrets(text: str) -> str:
    """Hides what looks like a secret, because a log may hold one that babs has never seen."""
    text = re.sub(
        rf"(?i)((?:{_SECRET_NAME})\w*(?::STRING)?[\"']?[ \t]*[=:][ \t]*)(\"[^\"\n]*\"|'[^'\n]*'|\S+)",
        rf"\1{HIDDEN}",
        text,
    )
    text = re.sub(
        r"(?i)(authorization: *\w* +|\bbearer +|--(?:password|token) +| (?:-u|--user) +(?=\S+:))\S+",
        rf"\1{HIDDEN}",
        text,
    )
    # The login of a URL, of git's `user@host:path`, and the name in an e-mail address.
    text = re.sub(r"(?<=://)\S+@", f"{HIDDEN}@", text)
    return re.sub(r"(?<![^\s'\"<=])[^\s'\"<=@/]+@(?=[\w.-]+:(?!//)|[\w.-]+\.[a-z]{2,}\b)", f"{HIDDEN}@", text)


def _without_names(text: str) -> str:
    accounts = [entry for entry in pwd.getpwall() if entry.pw_uid == os.getuid()]
    homes = {home.rstrip("/") for home in (os.environ.get("HOME", ""), *(entry.pw_dir for entry in accounts))} - {""}
    for home in sorted({*homes, *map(os.path.realpath, homes)} - {"/"}, key=len, reverse=True):
        text = re.sub(rf"{re.escape(home)}(?![\w-])", "~", text)
    users = [*(entry.pw_name for entry in accounts), *map(os.environ.get, ("USER", "LOGNAME", "SUDO_USER"))]
    host = socket.gethostname()
    labels = {host: "HOST", host.partition(".")[0]: "HOST"} | {user: "USER" for user in users if user}
    for name, label in labels.items():
        if name not in ("", "root", "localhost", machine.os_release()["ID"]):  # these name nobody
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", label, text)
    return text
