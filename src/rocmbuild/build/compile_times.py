"""Where the time of a recipe's last build went, from the launcher's log and ninja's."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from rocmbuild.build.job import ninja_dir_of
from rocmbuild.build.launcher.settings import SETTINGS, TIMES, read_settings


@dataclass
class Work:
    """One output of the build."""

    files: list[str] = field(default_factory=list)  # its sources; for any other command than a compile, the output
    seconds: dict[str, float] = field(default_factory=dict)  # by pass, or as "other"

    @property
    def total(self) -> float:
        return sum(self.seconds.values())

    @property
    def gpu_seconds(self) -> float:
        return sum(spent for name, spent in self.seconds.items() if name not in ("host", "whole", "other"))


def read_times(root: Path) -> list[Work]:
    """Returns the longest first. A compile counts by its CPU time, and any other command by the clock."""
    work: dict[str, Work] = {}
    for entry in map(json.loads, _lines(root / TIMES)):
        each = work.setdefault(entry["output"], Work())
        each.files = list(dict.fromkeys(each.files + [_short(root, path) for path in entry["sources"]]))
        each.seconds[entry["pass"]] = each.seconds.get(entry["pass"], 0) + entry["seconds"]
    commands: dict[str, tuple[str, float]] = {}  # ninja has a line for each output of a command
    folder = ninja_dir_of(root)
    for start, end, _, output, command in (line.split("\t") for line in _lines(folder / ".ninja_log")[1:]):
        commands.setdefault(command, (os.path.normpath(folder / output), (int(end) - int(start)) / 1000))
    for output, seconds in commands.values():
        if not output.endswith(".o"):
            work.setdefault(output, Work([_short(root, output)], {"other": seconds}))
    return sorted((each for each in work.values() if each.files), key=lambda each: -each.total)


def unused_rules(root: Path) -> list[list[str]]:
    """Returns the patterns of each `compile` rule that decided for no file. Only a whole build can tell."""
    settings = read_settings(str(root / "tools" / SETTINGS))
    used = [settings.rule_for(path) for line in _lines(root / TIMES) for path in json.loads(line)["sources"]]
    return [rule.files for rule in settings.rules if rule not in used]


def _lines(path: Path) -> list[str]:
    """Leaves out the last line if a kill cut it short."""
    return os.fsdecode(path.read_bytes()).split("\n")[:-1] if path.exists() else []


def _short(root: Path, path: str) -> str:
    return path.removeprefix(f"{root}/").removeprefix("source/")
