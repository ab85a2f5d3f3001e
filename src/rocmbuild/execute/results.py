"""What a recipe would be given now, and whether that has been built before."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from rocmbuild.build.job import Job
from rocmbuild.build.key import Inputs, inputs_by_file
from rocmbuild.build.wheels import requirements
from rocmbuild.errors import BabsError
from rocmbuild.execute.session import Session
from rocmbuild.records import Record, digest, read_record, write_record
from rocmbuild.sources.fetcher import STAND_IN
from rocmbuild.sources.git import Git
from rocmbuild.sources.worktree import source_files
from rocmbuild.store.artifacts import Artifact
from rocmbuild.store.source_tree import SourceTree


@dataclass(frozen=True)
class Result:
    artifact: Artifact
    host_needs: list[str]


def job_for(session: Session, name: str, results: dict[str, Result]) -> Job:
    recipe, python = session.recipe(name), None
    if recipe.uses_python:
        python = session.python_for([name])
    catalog = session.catalog
    dependencies = {each: results[each].artifact for each in catalog.dependencies(name) if each in results}
    in_full = catalog.with_dependencies(map(catalog.name, recipe.runs)) if session.settings.stop_at_interface else None
    return Job(
        name=name,
        recipe=recipe,
        root=session.workspace.builddir(name),
        sources=_sources(session, name),
        dependencies=dependencies,
        in_full=set(dependencies if in_full is None else in_full),
        with_optional={typed: catalog.name(typed) not in session.left_out(name) for typed in recipe.optional},
        targets=session.targets_of(name),
        rocm_version=session.rocm_version,
        jobs=session.jobs,
        compiler=session.compiler,
        python=python,
        wheels={pin: session.fetcher.wheel_folder(pin, python) for pin in requirements(recipe)} if python else {},
    )


def _sources(session: Session, name: str) -> SourceTree:
    stat_cache = session.workspace.state / "memo" / f"{name}.json"
    if session.origin(name) == STAND_IN:
        return SourceTree(_unpacked_stand_in(session, name), stat_cache)
    if not (source := session.recipe(name).source):
        return SourceTree(None, stat_cache)
    return SourceTree(session.workspace.checkout(name), stat_cache, source_files, source.unused)


def _unpacked_stand_in(session: Session, name: str) -> Path:
    fetched = session.fetcher.fetched(name, session.catalog.recipes[name])
    assert fetched
    folder = session.store.root / "unpacked" / fetched.commit
    if not folder.exists():
        with session.store.temp_for(folder) as temp:
            repository = str(session.store.repository(fetched.commit))
            env = {"GIT_DIR": repository, "GIT_WORK_TREE": str(temp), "GIT_INDEX_FILE": f"{temp}.index"}
            Git(temp, env)("read-tree", "--reset", "-u", fetched.commit)
    return folder


def last_build(session: Session, name: str) -> Record:
    """The key and result that this workspace last had for the recipe."""
    return read_record(session.workspace.record("built", name))


def last_inputs(session: Session, name: str) -> Inputs:
    return dict(read_record(session.workspace.record("inputs", name)).get("inputs", {}))


def find(session: Session, name: str, key: str) -> tuple[Result | None, str]:
    """The result for `key`, or else the reason why one that was built no longer serves."""
    last, reason = last_build(session, name), ""
    # The workspace's own comes first: after `rebuild` it may differ from the first one stored.
    for record in (last if last.get("key") == key else {}, session.store.result(key)):
        if not record:
            continue
        if gone := [path for path in record["host_needs"] if not Path(path).exists()]:
            reason = f"the host no longer has {', '.join(gone)}"
        elif artifact := session.store.get(record["artifact"]):
            return Result(artifact, record["host_needs"]), ""
        else:
            reason = "its artifact in the store is damaged or gone"
    return None, reason


def keep(session: Session, job: Job, key: str, result: Result) -> bool:
    """Returns whether the result is new to this workspace."""
    record = {"artifact": result.artifact.id, "host_needs": result.host_needs}
    first = session.store.result(key)
    if first != record and not (
        first and all(map(_exists, first["host_needs"])) and session.store.get(first["artifact"])
    ):
        session.store.keep_result(key, record)
    if is_new := last_build(session, job.name) != {**record, "key": key}:
        write_record(session.workspace.record("inputs", job.name), {"inputs": inputs_by_file(job)})
        write_record(session.workspace.record("built", job.name), {**record, "key": key})
    return is_new


def _exists(path: str) -> bool:
    return Path(path).exists()


def note_failures(session: Session, names: list[str], failures: dict[str, BabsError]) -> None:
    """For `babs report`."""
    for name in names:
        path = session.workspace.record("failed", name)
        with contextlib.suppress(OSError):  # the failure may be a full disk
            if error := failures.get(name):
                write_record(
                    path, {"code": error.cause or error.reason, "message": error.message, "log": str(error.log or "")}
                )
            else:
                path.unlink(missing_ok=True)


def checks_record(session: Session, job: Job, key: str, artifact: Artifact) -> Path:
    """Where the store notes that this artifact passed these checks, over these very dependencies."""
    parts = [artifact.id, *(part.id for part in job.dependencies.values())]
    return session.store.root / "checked" / f"{digest([key, parts, job.recipe.checks, job.recipe.kernels])}.json"
