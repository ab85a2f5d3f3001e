"""The only code that changes the installed SDK."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.build.job import Job
from rocmbuild.errors import BabsError, truncate_list, without_credentials
from rocmbuild.events import Notice
from rocmbuild.execute.results import Result
from rocmbuild.execute.session import Session
from rocmbuild.records import Record, digest, read_record, write_record
from rocmbuild.sdk.generated import write_generated
from rocmbuild.sdk.prefix import GENERATED, Manifest
from rocmbuild.sources.fetcher import STAND_IN, stand_in_pin
from rocmbuild.workspace.lock import locked


def part_of(session: Session, job: Job, result: Result) -> Record:
    name = job.name
    recipe = session.catalog.recipes[name]
    return {
        "artifact": result.artifact.id,
        "files": result.artifact.files,
        "origin": session.origin(name),
        "version": recipe.source.version if recipe.source else session.rocm_version,
        "depends": session.catalog.direct_dependencies(name),
        "targets": session.targets_of(name),
        "host_needs": result.host_needs,
        "run_packages": recipe.run_packages,
        "license": recipe.license,
        "source": _provenance(session, job),
    }


def _provenance(session: Session, job: Job) -> Record:
    """For the bill of materials."""
    recipe, origin = session.catalog.recipes[job.name], session.origin(job.name)
    if origin == STAND_IN and recipe.stand_in:
        return {"packages": stand_in_pin(recipe.stand_in) or "none"}
    fetched, applied = session.fetcher.fetched(job.name, recipe), session.checkout(job.name).applied()
    if not (job.recipe.source and fetched and applied):
        return {}
    built = {"files": job.sources.id, "patches": [patch[:2] for patch in applied.patches]}
    if origin == "git":
        return {**built, "git": without_credentials(job.recipe.source.git or ""), "commit": fetched.commit}
    archive = getattr(job.recipe.source, fetched.origin)
    return {**built, "archive": f"{archive.package} {archive.version}", "sha256": archive.sha256}


def manifest_of(session: Session, parts: dict[str, Record]) -> Manifest:
    """`parts` plus the files that come from the settings."""
    recipes = session.catalog.recipes
    python = session.python_for(name for name in parts if name in recipes and recipes[name].python)
    with session.store.scratch() as folder:
        write_generated(folder, session.targets, python, parts)
        generated = session.store.add(folder)
    return Manifest(session.targets, {**parts, GENERATED: {"artifact": generated.id, "files": generated.files}})


def install(session: Session, new: Manifest, force: bool = False, only_remove: bool = False) -> int:
    """Returns the number of files that changed."""
    with _prefix_locked(session):
        old, before = session.prefix.manifest(), previous(session)
        is_step = old.files != new.files and bool(old.parts)
        if is_step:
            write_record(_previous_file(session), vars(old))
        try:
            outcome = session.prefix.install(new, session.store, force, only_remove)
        except BabsError:
            if is_step:
                write_record(_previous_file(session), vars(before))
            raise
    if outcome.saved_in:
        session.emit(Notice(f"The files that were in the way are kept in {outcome.saved_in}."))
    if outcome.left:
        session.emit(
            Notice(f"Left in {session.prefix.root}, because someone changed them: {truncate_list(outcome.left)}.")
        )
    return outcome.changed


def finish_interrupted(session: Session) -> None:
    if not session.prefix.unfinished():
        return
    with _prefix_locked(session):
        if manifest := session.prefix.unfinished():
            session.emit(Notice("Finishing an install that was cut short."))
            try:
                session.prefix.install(manifest, session.store)
            except BabsError as error:  # a build may still mend it
                session.emit(Notice(f"It cannot be finished: {error.message}. {error.advice}"))


def previous(session: Session) -> Manifest:
    """The SDK before the last install that changed it."""
    return Manifest(**read_record(_previous_file(session)))


def _previous_file(session: Session) -> Path:
    return session.workspace.record("previous", digest(str(session.prefix.root)))


@contextlib.contextmanager
def _prefix_locked(session: Session) -> Iterator[None]:
    """Two workspaces may name one prefix."""
    with locked(
        session.store.root / "locks" / digest(str(session.prefix.root)), str(session.prefix.root), session.emit
    ):
        yield
