"""The record of one run, and files of them. Nothing in one names a person, a machine or a path."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from rocmbuild.model.recipe import Cost
from rocmbuild.records import FORMAT, read_record, require_replaceable, write_whole
from rocmbuild.yamlfile import Document, Model

GpuKind = Literal["emulator", "hardware"]


class Run(Model):
    """A build that passed its checks, or one test on one target."""

    recipe: str
    test: str = ""
    outcome: Literal["built", "passed", "failed"]
    date: str
    origin: str
    changes: list[str] = []  # the kinds of the user's changes to it and its dependencies
    targets: list[str] = []
    gpu: GpuKind | None = None
    device: str = ""  # a real GPU's PCI id
    host: str
    cost: Cost | None = None
    fingerprint: str = ""  # of the recipe as it ran; without one the run proves nothing

    @property
    def setting(self) -> str:
        """A later run in the same setting replaces this one."""
        return self.model_dump_json(exclude={"outcome", "date", "cost", "fingerprint"})


class _File(Model):
    runs: list[Run] = []
    estimates: dict[str, Cost] = {}  # for the recipes that no run has measured


def _read(path: Path) -> _File:
    return Document(read_record(path), {(): str(path)}).as_model(_File)


def read_runs(path: Path) -> list[Run]:
    return _read(path).runs


def require_records_file(path: Path) -> None:
    """`add_runs` takes a damaged file for an empty one, which is right only for a workspace's own."""
    require_replaceable(path, lambda path: "runs" in read_record(path))
    _read(path)


def add_runs(path: Path, new: Iterable[Run]) -> dict[str, Run]:
    """Returns all the file's runs, by setting. Each gets a line, so that a diff shows what was run."""
    file = _read(path)
    runs = {run.setting: run for run in file.runs}
    for run in new:
        old = runs.get(run.setting, run)
        if run.date >= old.date:
            runs[run.setting] = run.model_copy(update={"cost": run.cost or old.cost})
    unmeasured = sorted(file.estimates.keys() - {run.recipe for run in runs.values() if run.cost})
    listed = ",\n".join(runs[key].model_dump_json(exclude_defaults=True) for key in sorted(runs))
    estimates = ",\n".join(f"{json.dumps(name)}: {file.estimates[name].model_dump_json()}" for name in unmeasured)
    write_whole(path, f'{{"format": {FORMAT}, "runs": [\n{listed}\n], "estimates": {{\n{estimates}\n}}}}\n'.encode())
    return runs
