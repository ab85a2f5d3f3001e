"""Lays out what a build or a check sees: its copy of the source, its ROCM_PATH and its tools."""

import os
from collections.abc import Callable
from pathlib import Path

from rocmbuild.build import wheels
from rocmbuild.build.folders import BuildFolder
from rocmbuild.build.job import Job
from rocmbuild.build.wrappers import provide_tools
from rocmbuild.errors import BabsError, Reason, UsageError, truncate_list
from rocmbuild.model.node import LLVM
from rocmbuild.sdk.generated import TARGET_LISTS, write_python, write_targets
from rocmbuild.store.artifacts import Artifact, owners
from rocmbuild.store.tree import FOLDER, Tree, copy_entry, copy_verified, remove, remove_and_prune, scan

_LLVM = "lib/llvm"


class SourceChanged(Exception):
    """A file was edited between reading it for the key and copying it."""


def lay_out_build(job: Job, keep: bool) -> None:
    folder = BuildFolder(job.root)
    folder.claim()
    if job.spec.subdir != "." and not any(path.startswith(f"{job.spec.subdir}/") for path in job.source.files):
        raise UsageError(Reason.NO_SUBDIR, f"its source has no folder {job.spec.subdir}")
    if not keep:
        folder.empty()
    state = folder.state()
    # A resumed build needs what its earlier steps did to the source.
    if not (state.get("source") == job.source.id and ("prepare" in job.spec.scripts or state.get("modified"))):
        folder.update(setup=job.configure_key, source="", running=True, modified=False)
        for path in folder.copied_files().keys() - job.source.files.keys():
            remove_and_prune(job.source_dir, path)
        folder.record_copied(job.source.files)
        _copy_source(job)
        folder.update(running=False)
    _lay_out_sdk(job, job.dependencies)
    remove(job.destdir)
    for empty in (job.build_dir, job.install_dir, job.root / "home"):
        empty.mkdir(parents=True, exist_ok=True)
    provide_tools(job)
    if job.spec.uses_python:
        wheels.provide_venv(job, job.spec.wheels)


def lay_out_checks(job: Job, artifact: Artifact) -> None:
    """Sets up the folder of a check or test, with its own SDK and its own copy of the source."""
    remove(job.root)
    for path in (job.build_dir, job.root / "home"):
        path.mkdir(parents=True)
    _lay_out_sdk(job, {**job.dependencies, job.name: artifact})
    provide_tools(job)
    if (python := job.toolchain.python) and (job.rocm_path / python.site_packages).exists():
        write_python(job.rocm_path, python)
    try:
        _copy_source(job)
    except SourceChanged:
        message = "its source was edited after it was built"
        raise BabsError(Reason.SOURCE_CHANGING, message, "Run the command again.") from None


def _copy_source(job: Job) -> None:
    wrong = _sync(job.source_dir, job.source.files, job.source.locate, job.root / "source.memo")
    if wrong or not job.source.is_current():
        raise SourceChanged


def _lay_out_sdk(job: Job, parts: dict[str, Artifact]) -> None:
    """Makes ROCM_PATH hold `parts` and nothing else."""
    owner = owners((name, part.files) for name, part in parts.items())
    files = {path: parts[name].files[path] for path, name in owner.items()}
    in_llvm = {path: name for path, name in owner.items() if path.startswith(f"{_LLVM}/")}
    if set(in_llvm.values()) == {LLVM}:  # too large to copy, and it needs nothing outside its folder
        files = {path: entry for path, entry in files.items() if path not in in_llvm}
        files[_LLVM], owner[_LLVM] = f"link:{parts[LLVM].root / _LLVM}", LLVM
    stat_cache = job.root / "rocm.memo"
    for path in scan(job.rocm_path, stat_cache=stat_cache).keys() - files.keys() - TARGET_LISTS:
        remove_and_prune(job.rocm_path, path)
    wrong = _sync(job.rocm_path, files, lambda path: parts[owner[path]].root / path, stat_cache)
    write_targets(job.rocm_path, job.spec.targets)
    if damaged := sorted({owner[path] for path in wrong}):
        message = f"the store's copy of {truncate_list(damaged)} is damaged"
        raise BabsError(Reason.ARTIFACT_GONE, message, "Run `babs build` again.")


def _sync(folder: Path, files: Tree, locate: Callable[[str], Path], stat_cache: Path) -> list[str]:
    """Copies what differs. Returns the files that still differ.

    All get the same time, the current one. Otherwise the order of copying would decide what make thinks is out of date.
    """
    folder.mkdir(parents=True, exist_ok=True)
    is_empty = not any(folder.iterdir())
    present = {} if is_empty else scan(folder, files, stat_cache)
    due = [path for path, entry in files.items() if entry not in (present.get(path), FOLDER)]
    empty_folders = [path for path, entry in files.items() if entry == FOLDER]
    for parent in {*empty_folders, *(path.rpartition("/")[0] for path in due)}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    os.utime(folder)
    now, wrong = folder.stat().st_mtime_ns, []  # by the file system's clock, which may be a server's
    for path in due:
        target, entry = f"{folder}/{path}", files[path]
        if not is_empty:
            remove(Path(target))
        try:
            if entry.startswith("link:"):
                copy_entry(locate(path), Path(target), entry)
            elif not copy_verified(locate(path), target, entry):
                wrong.append(path)
            os.utime(target, ns=(now, now), follow_symlinks=False)
        except FileNotFoundError:
            wrong.append(path)
    return wrong
