"""Decides whether a build may use the folder of the last one, so that its result equals a clean build's."""

import contextlib
from collections.abc import Iterator

from rocmbuild.build import kept_objects
from rocmbuild.build.folders import BuildFolder, modification_times
from rocmbuild.build.job import Job


def can_reuse(job: Job) -> bool:
    """Whether the last build's folder can resume the same build, or supply compiled files after a small edit."""
    state = BuildFolder(job.root).state()
    if state.get("setup") != job.configure_key or not state.get("source"):
        return False
    if not _survives(job, state.get("unfinished", "")):
        return False
    return is_resumed(job) or kept_objects.can_keep(job)


def is_resumed(job: Job) -> bool:
    return BuildFolder(job.root).state().get("source") == job.source.id and not kept_objects.is_unverified(job)


def _survives(job: Job, unfinished_step: str) -> bool:
    """Whether the folder is usable after that step. ninja notices half-written outputs, but a script may not."""
    if job.spec.build_system == "cmake":
        return unfinished_step not in ("shell", "test") and (job.build_dir / "build.ninja").exists()
    return job.spec.build_system == "python" and unfinished_step == "build"


@contextlib.contextmanager
def distrusting_writes(job: Job) -> Iterator[None]:
    """Wraps a recipe's `finish`. If that changes the source or the build's files, no later build reuses them."""

    def times() -> list[dict[str, int]]:
        return [dict(modification_times(path)) for path in (job.source_dir, job.build_dir)]

    folder, before = BuildFolder(job.root), times()
    folder.update(source="")
    try:
        yield
    finally:
        if times() == before:
            folder.update(source=job.source.id)
