"""Tells a person's edit in a build's copy of the source from the build's own, while the build runs.

Linux does not say who wrote a file. But a step makes the same changes in a second folder, and a person does not.
"""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from rocmbuild.build.folders import BuildFolder, StartOver
from rocmbuild.build.job import Job
from rocmbuild.errors import BabsError, truncate_list
from rocmbuild.events import Emit, Notice
from rocmbuild.records import read_record, write_disposable
from rocmbuild.store.tree import Tree, copy_entry, remove_and_prune, scan

_GONE = "gone"
_ANY = "any"  # for a file that the step writes differently each time

# Repeats a step in a second folder, at most until it has made these changes, and returns those that it made.
Repeat = Callable[[str, Tree], Tree]


class SourceChanges:
    """Follows the files in a job's copy of the source."""

    def __init__(self, job: Job) -> None:
        self._top = job.source_dir
        # setuptools rewrites the metadata that comes with an sdist.
        self._files = {path: entry for path, entry in job.source.files.items() if ".egg-info/" not in path}
        self._stamps = self._read_stamps()

    def take(self) -> Tree:
        """Returns the files that changed since the last call."""
        before, self._stamps = self._stamps, self._read_stamps()
        touched = self._entries([path for path in self._files if before.get(path) != self._stamps.get(path)])
        changes = {path: entry for path, entry in touched.items() if entry != self._files[path]}
        self._files |= changes
        return changes

    def include(self, changes: Tree) -> bool:
        with contextlib.suppress(OSError):  # a running step may be replacing the file
            return self._entries(list(changes)) == changes
        return False

    def _entries(self, paths: list[str]) -> Tree:
        return dict.fromkeys(paths, _GONE) | scan(self._top, paths)

    def _read_stamps(self) -> dict[str, tuple[int, ...]]:
        stamps: dict[str, tuple[int, ...]] = {}
        top = f"{self._top}/"
        for path in self._files:
            with contextlib.suppress(OSError):
                status = os.lstat(top + path)
                stamps[path] = status.st_ino, status.st_ctime_ns, status.st_mtime_ns, status.st_size
        return stamps


class SourceWatch:
    """`record` holds the changes that each step is known to make."""

    def __init__(self, job: Job, record: Path, saved: Path, repeat: Repeat, emit: Emit) -> None:
        self._job = job
        self._folder = BuildFolder(job.root)
        self._record = record
        self._saved = saved
        self._repeat = repeat
        self._emit = emit
        self._copies: list[Path] = []
        self._differed: set[tuple[str, str]] = set()  # a step and a file that it changed otherwise when it was repeated

    def close(self) -> None:
        for folder in filter(Path.exists, self._copies):
            self._emit(self._folder.saved_notice(folder))

    @contextlib.contextmanager
    def step(self, step: str, source: SourceChanges) -> Iterator[None]:
        """Starts over if the source changed in a way that the step does not explain."""
        try:
            yield
        except BaseException as error:
            self._review(step, source, may_repeat=isinstance(error, BabsError))
            raise
        if not self._review(step, source, may_repeat=True):
            self._emit(Notice(f"{self._job.name}: its copy of the source was edited, so it starts again."))
            raise StartOver

    def _review(self, step: str, source: SourceChanges, may_repeat: bool) -> bool:
        """Returns whether every change is the step's own. The others are saved."""
        if not (changes := source.take()):
            return True
        self._folder.update(modified=True)
        known = read_record(self._record).get("steps", {}).get(step, {})
        if not (doubted := {path: entry for path, entry in changes.items() if known.get(path) not in (entry, _ANY)}):
            return True
        self._folder.update(setup="")
        copies = self._save(doubted)
        if not may_repeat:
            return False
        own = self._own_among(step, doubted)
        steps = read_record(self._record).get("steps", {})
        write_disposable(self._record, {"steps": steps | {step: known | own}})
        for path in own:
            remove_and_prune(self._saved, f"{copies.name}/{path}")
        if meanwhile := source.take():
            self._save(meanwhile)
        if meanwhile or own.keys() != doubted.keys():
            return False
        self._folder.update(setup=self._job.configure_key)
        return True

    def _own_among(self, step: str, doubted: Tree) -> Tree:
        if step != "prepare":  # which is meant for that
            what = f"{truncate_list(sorted(doubted))} changed in {self._job.source_dir} during its {step} step"
            self._emit(Notice(f"{self._job.name}: {what}; repeating the step, to see whether the build does that."))
        repeated = self._repeat(step, doubted)
        differing = {path for path in doubted.keys() & repeated.keys() if repeated[path] != doubted[path]}
        # One difference may be a person's edit to a file that the step changes too.
        varying = {path: _ANY for path in differing if (step, path) in self._differed}
        self._differed |= {(step, path) for path in differing}
        return {path: entry for path, entry in doubted.items() if repeated.get(path) == entry} | varying

    def _save(self, changes: Tree) -> Path:
        self._copies.append(folder := self._folder.new_folder_in(self._saved))
        for path, entry in changes.items():
            if entry != _GONE:
                copy_entry(self._job.source_dir / path, folder / path, entry)
        if not any(folder.iterdir()):
            folder.rmdir()
        return folder
