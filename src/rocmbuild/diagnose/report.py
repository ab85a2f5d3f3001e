"""The Markdown that a maintainer would ask for, with nothing personal in it."""

import os
import pwd
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from rocmbuild.diagnose.explain import explain

_HIDDEN = "***"
_SHORTEST_SECRET = 4  # hiding every "1" or "ON" would leave no log to read
_LONGEST_LINE = 400


def settings_text(settings: Mapping[str, Any]) -> str:
    """The settings, without the free text in which a user may keep a secret."""
    shown = dict(settings)
    shown["overrides"] = {
        name: {key: value if key in ("source", "depends") else _keys_only(value) for key, value in changes.items()}
        for name, changes in settings["overrides"].items()
    }
    for key in {"cache", "mirror"} & shown.keys():  # some services put a token in the path
        shown[key] = re.sub(r"(://[^/]*/).+", rf"\1{_HIDDEN}", _without_credentials(shown[key]))
    if "signing_key" in shown:
        shown["signing_key"] = _HIDDEN
    return yaml.safe_dump(shown, default_flow_style=None, width=1 << 20)


def failure_text(failure: Mapping[str, str]) -> str:
    lines = [f"[{failure['code']}] {failure['message']}"]
    if failure["log"] and Path(failure["log"]).exists():
        with Path(failure["log"]).open("rb") as file:
            lines += ["", *explain(file).context]
    return "\n".join(lines)


def secrets_in(settings: Mapping[str, Any], environments: Iterable[Mapping[str, Any]]) -> set[str]:
    """What a log might repeat: the values under `env:`, and the passwords and queries of URLs."""
    environments = [*environments, *(changes.get("env") or {} for changes in settings["overrides"].values())]
    secrets = {line.strip() for value in _texts(environments) for line in value.splitlines()}
    for text in _texts(settings):
        for found in re.findall(r"://(?:[^\s:]*:)?(\S+)@|://\S*?[?#](\S+)", text):
            secrets.update(found)
    return {secret for secret in secrets if len(secret) >= _SHORTEST_SECRET}


def markdown(sections: Mapping[str, str], secrets: set[str]) -> str:
    parts = ["# babs report\n"]
    for title, text in sections.items():
        for secret in sorted(secrets, key=len, reverse=True):
            text = text.replace(secret, _HIDDEN)
        lines = _anonymous(_without_credentials(text)).strip().splitlines() or ["none"]
        # The fence is longer than any in the text, so that no log line can close it.
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
        parts.append("\n".join([f"## {title}", "", fence, *(line[:_LONGEST_LINE] for line in lines), fence, ""]))
    return "\n".join(parts)


def _keys_only(value: Any) -> Any:
    return {key: _keys_only(inner) for key, inner in value.items()} if isinstance(value, Mapping) else _HIDDEN


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | list):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(inner)
    else:
        yield str(value)


def _without_credentials(text: str) -> str:
    """A password may hold any character, so all goes up to a URL's last `@`, and from its first `?` or `#`."""
    text = re.sub(r"(?<=://)\S+@|(?<![^\s'\"])[^\s'\"@/]+@(?=[\w.-]+:(?!//))", f"{_HIDDEN}@", text)
    return re.sub(r"(://[^\s?#]*[?#])[^\s'\"]+", rf"\1{_HIDDEN}", text)


def _anonymous(text: str) -> str:
    # A log may also hold a secret that babs never saw.
    text = re.sub(r"(?i)\b(\w*(?:token|password|secret|api_?key)\w*\"?\s*[=:]\s*)\S+", rf"\1{_HIDDEN}", text)
    accounts = [entry for entry in pwd.getpwall() if entry.pw_uid == os.getuid()]
    homes = {str(Path.home()), str(Path.home().resolve()), *(entry.pw_dir for entry in accounts)} - {"/"}
    for home in sorted(homes, key=len, reverse=True):
        text = re.sub(rf"{re.escape(home)}(?![\w-])", "~", text)
    names = {
        *(entry.pw_name for entry in accounts),
        *(os.environ.get(name, "") for name in ("USER", "LOGNAME", "SUDO_USER")),
    }
    for name in names - {"", "root"}:
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", "USER", text)
    return text
