"""Tells a person's edit in a build's copy of the source from the build's own, while the build runs.

Linux does not say who wrote a file. But a step does the same again in an empty folder, and a person does not.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.build.folders import BuildFolder, StartOver
from rocmbuild.build.job import Job
from rocmbuild.errors import truncate_list
from rocmbuild.events import Emit, Notice
from rocmbuild.records import read_record, write_disposable
from rocmbuild.store.tree import Tree, copy_entry, remove_and_prune, scan

_GONE = "gone"


class SourceWatch:
    """`record` holds the changes that were seen when each step last ran."""

    def __init__(self, job: Job, record: Path, saved: Path, emit: Emit) -> None:
        self._job = job
        self._folder = BuildFolder(job.root)
        self._record = record
        self._saved = saved
        self._emit = emit
        self._files: Tree = {}
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._doubted: dict[tuple[str, str], tuple[str, Path]] = {}  # by step and path: the entry, and who keeps it

    def start(self) -> None:
        # setuptools rewrites the metadata that comes with an sdist.
        self._files = {path: entry for path, entry in self._job.source.files.items() if ".egg-info/" not in path}
        self._stamps = self._read_stamps()

    def close(self) -> None:
        for folder in sorted({folder for _, folder in self._doubted.values() if folder.exists()}):
            self._emit(self._folder.saved_notice(folder))

    @contextlib.contextmanager
    def step(self, step: str) -> Iterator[None]:
        """Starts over if the source changed in a way that this step is not known for."""
        try:
            yield
        finally:
            unexplained = self._review(step)
        if unexplained:
            if step != "prepare":  # which is meant for that
                what = f"{truncate_list(unexplained)} changed in {self._job.source_dir} during its {step} step"
                self._emit(Notice(f"{self._job.name}: {what}; starting again, to see whether the build does that."))
            raise StartOver

    def _review(self, step: str) -> list[str]:
        changes, steps = self._changes(), read_record(self._record).get("steps", {})
        if changes != (known := steps.get(step, {})):
            write_disposable(self._record, {"steps": steps | {step: changes}})
        unexplained = []
        for path, entry in sorted(changes.items()):
            if earlier := self._doubted.get((step, path)):
                if earlier[0] == entry != _GONE:
                    remove_and_prune(self._saved, f"{earlier[1].name}/{path}")
            elif known.get(path) != entry:
                unexplained.append(path)
        if unexplained:
            self._folder.update(setup="")
            folder = self._folder.new_folder_in(self._saved)
            for path in unexplained:
                self._doubted[step, path] = changes[path], folder
                if changes[path] != _GONE:
                    copy_entry(self._job.source_dir / path, folder / path, changes[path])
        elif changes:
            self._folder.update(modified=True)
        return unexplained

    def _changes(self) -> Tree:
        """Returns the source files that changed since the last call."""
        before, self._stamps = self._stamps, self._read_stamps()
        touched = [path for path in self._files if before.get(path) != self._stamps.get(path)]
        found = scan(self._job.source_dir, touched)
        changes = {path: entry for path in touched if (entry := found.get(path, _GONE)) != self._files[path]}
        self._files |= changes
        return changes

    def _read_stamps(self) -> dict[str, tuple[int, ...]]:
        stamps: dict[str, tuple[int, ...]] = {}
        top = f"{self._job.source_dir}/"
        for path in self._files:
            with contextlib.suppress(OSError):
                status = os.lstat(top + path)
                stamps[path] = status.st_ino, status.st_ctime_ns, status.st_mtime_ns, status.st_size
        return stamps
