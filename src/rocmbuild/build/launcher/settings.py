"""What babs tells the launcher about the recipe, and the files that the launcher's processes share."""

import contextlib
import fcntl
import hashlib
import json
import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

TIMES = "compile-times"  # in the recipe's folder, with a line of JSON for each pass of the compiler
SETTINGS = "launcher.json"  # among the tools
RETRIED = "was compiled again without its group or headers"  # a note in the build's log
AFTER_CCACHE = "compile-precompiled"  # the tool that ccache runs on a miss


class Rule(NamedTuple):
    """One entry of a recipe's `compile`."""

    files: list[str]
    group: int = 1
    headers: list[str] = []
    harmless_macros: list[str] = []
    local_macros: list[str] = []


class Settings(NamedTuple):
    root: str  # the recipe's folder
    rules: list[Rule]
    ccache: str  # empty where the host has none
    compiler_hash: str
    known: list[str]  # the places in `root` whose programs `compiler_hash` accounts for

    @property
    def scratch(self) -> str:
        """The launcher's own folder, which lasts as long as the build's objects."""
        return f"{self.root}/scratch"

    def rule_for(self, source: str) -> Rule:
        return rule_for(self.rules, self.root, source)


def read_settings(path: str) -> Settings:
    fields = read_json(path)
    return Settings(**fields | {"rules": [Rule(**rule) for rule in fields["rules"]]})


def rule_for(rules: list[Rule], root: str, source: str) -> Rule:
    """Returns the first rule that names the file, by its path in SOURCE_DIR or BUILD_DIR."""
    folder, _, path = os.path.relpath(source, root).partition("/")
    matching = (rule for rule in rules if any(fnmatchcase(path, pattern.removeprefix("./")) for pattern in rule.files))
    return next(matching, Rule([])) if folder in ("source", "build") else Rule([])


def short_hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def read_text(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())


def write_text(path: str, text: str) -> None:
    """Writes by renaming, so that no other process reads half of it. A file that has this text keeps its time."""
    if os.path.exists(path) and read_text(path) == text:
        return
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(temporary := f"{path}.{os.getpid()}", "wb") as file:
        file.write(os.fsencode(text))
    os.replace(temporary, path)


def read_json(path: str) -> Any:
    return json.loads(read_text(path))


@contextlib.contextmanager
def locked(path: str) -> Iterator[None]:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(f"{path}.lock", "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
