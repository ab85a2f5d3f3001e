"""Keeps a build folder between builds, in such a way that the result equals a clean build's."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.build.job import Job
from rocmbuild.errors import EXHAUSTED, BabsError, Reason, Stopped, truncate_list
from rocmbuild.records import digest, read_record, write_record
from rocmbuild.sdk.generated import TARGET_LISTS, write_targets
from rocmbuild.store.artifacts import Artifact, owners
from rocmbuild.store.tree import Tree, place, remove, remove_and_prune, scan


class SourceChanged(Exception):
    """A file was edited between reading it for the key and copying it."""


@contextlib.contextmanager
def prepared(job: Job, setup: str, clean: bool = False) -> Iterator[bool]:
    """Lays out the job's folders, and says whether they start empty.

    `setup` stands for every input but the files of source and dependencies.
    """
    state_file = job.root / "state.json"
    if starts_empty := clean or is_empty(job, setup):
        remove(state_file)
        remove(job.root)
    state = {"setup": setup, "inputs": _input_files(job)}
    write_record(state_file, {**state, "running": True})

    _copy_sources(job)
    if digest(scan(job.source_dir, job.sources.files, job.root / "source.memo")) != job.sources.id:
        write_record(state_file, state)
        raise SourceChanged
    lay_out_sdk(job, job.dependencies)
    remove(job.destdir)
    for folder in (job.build_dir, job.install_dir, job.root / "home"):
        folder.mkdir(parents=True, exist_ok=True)
    try:
        yield starts_empty
    except Stopped:
        write_record(state_file, state)
        raise
    except BabsError as error:
        if error.reason not in EXHAUSTED:
            write_record(state_file, state)
        raise
    write_record(state_file, state)


def is_empty(job: Job, setup: str) -> bool:
    """Whether the folder holds nothing that this job can trust."""
    state = read_record(job.root / "state.json")
    # ninja knows which outputs a kill left half-written; a script's tools may not.
    was_killed = bool(state.get("running") and job.recipe.script)
    return was_killed or state.get("setup") != setup or _may_mislead(set(state["inputs"]), set(_input_files(job)))


def _input_files(job: Job) -> list[str]:
    installed = [f"rocm/{path}" for part in job.dependencies.values() for path in part.files]
    return [*(f"source/{path}" for path in job.sources.files), *installed]


def edited_sources(job: Job) -> dict[str, tuple[str, int]]:
    """The content and time of each file that differs from the source, as the last build left it."""
    left = scan(job.source_dir, job.sources.files, job.root / "source.memo")
    edited = {path: entry for path, entry in left.items() if entry != job.sources.files[path]}
    return {path: (entry, (job.source_dir / path).lstat().st_mtime_ns) for path, entry in edited.items()}


def keep_times(job: Job, edited: dict[str, tuple[str, int]]) -> None:
    """A file that `prepare` has edited just as last time must not look new, or a resumed build would start again."""
    for path, entry in scan(job.source_dir, edited).items():
        old_entry, time = edited[path]
        if entry == old_entry:
            os.utime(job.source_dir / path, ns=(time, time), follow_symlinks=False)


def mark_dirty(job: Job) -> None:
    """For a folder that someone may work in by hand."""
    write_record(job.root / "state.json", {**read_record(job.root / "state.json"), "running": True})


def prepare_checks(job: Job, artifact: Artifact) -> None:
    remove(job.root)
    for folder in (job.build_dir, job.root / "home"):
        folder.mkdir(parents=True)
    lay_out_sdk(job, {**job.dependencies, job.name: artifact})
    if any("SOURCE_DIR" in check for check in job.recipe.checks):
        _copy_sources(job)


def _copy_sources(job: Job) -> None:
    files = job.sources.files
    _sync(job.source_dir, files, dict.fromkeys(files, job.sources.folder), job.root / "source.memo")


def _may_mislead(old: set[str], new: set[str]) -> bool:
    """No build tool notices a removed file, or a new one that hides another of its name."""
    names = {path.rpartition("/")[2] for path in old} - {"CMakeLists.txt", "__init__.py"}
    return bool(old - new) or any(path.rpartition("/")[2] in names for path in new - old)


def lay_out_sdk(job: Job, parts: dict[str, Artifact]) -> None:
    """Makes ROCM_PATH hold `parts` and nothing else."""
    owner = owners((name, part.files) for name, part in parts.items())
    files = {path: parts[name].files[path] for path, name in owner.items()}
    stat_cache = job.root / "rocm.memo"
    for path in scan(job.rocm_path, stat_cache=stat_cache).keys() - files.keys() - TARGET_LISTS:
        remove_and_prune(job.rocm_path, path)
    _sync(job.rocm_path, files, {path: parts[name].root for path, name in owner.items()}, stat_cache)
    write_targets(job.rocm_path, job.targets)
    if damaged := sorted(
        {owner[path] for path, entry in scan(job.rocm_path, files, stat_cache).items() if entry != files[path]}
    ):
        raise BabsError(
            Reason.ARTIFACT_GONE, f"the store's copy of {truncate_list(damaged)} is damaged", "Run `babs build` again."
        )


def _sync(folder: Path, files: Tree, origin: dict[str, Path], stat_cache: Path) -> None:
    """Copies what differs. A copy has the current time, which is what makes ninja and make notice it."""
    folder.mkdir(parents=True, exist_ok=True)
    present = scan(folder, files, stat_cache)
    for path, entry in files.items():
        if present.get(path) != entry:
            with contextlib.suppress(FileNotFoundError):  # the caller's check finds it missing
                place(origin[path] / path, folder / path, entry)
