"""Gives each recipe an artifact: from the store if its key is there, or else by building it."""

import contextlib
import shlex
from dataclasses import replace
from pathlib import Path

from rocmbuild.builders import folders, staging, steps, wheels
from rocmbuild.builders.environment import environment, provide_tools
from rocmbuild.builders.job import Job
from rocmbuild.engine import results
from rocmbuild.engine.inputs import inputs_of, key_of, setup_of
from rocmbuild.engine.pool import JobPool
from rocmbuild.engine.results import Result
from rocmbuild.engine.scheduler import Failures, run_all
from rocmbuild.engine.session import Session
from rocmbuild.errors import BabsError, UsageError
from rocmbuild.events import Finished, Notice, Progressed, Started
from rocmbuild.health.explain import explain_step
from rocmbuild.host.process import run_logged, tail, without_network
from rocmbuild.records import write_record
from rocmbuild.sources.fetcher import STAND_IN
from rocmbuild.store.artifacts import Artifact
from rocmbuild.store.generated import write_python
from rocmbuild.store.tree import remove
from rocmbuild.workspace.lock import locked

PHASES = ("fetch", "configure", "build", "install", "check")
_TRIES_WHILE_EDITED = 3


class Builder:
    def __init__(self, session: Session, afresh: frozenset[str] = frozenset()) -> None:
        self.results: dict[str, Result] = {}
        self.keys: dict[str, str] = {}
        self.compiled: list[str] = []
        self._session = session
        self._afresh = set(afresh)
        self._pool = JobPool(session.jobs)

    def run(self, names: list[str], keep_going: bool) -> Failures:
        session = self._session
        waits_for = {name: session.catalog.direct_dependencies(name) for name in self._longest_chain_first(names)}
        with contextlib.closing(self._pool):
            return run_all(self._provide, waits_for, session.jobs, keep_going, session.emit)

    def _longest_chain_first(self, names: list[str]) -> list[str]:
        catalog = self._session.catalog
        chain: dict[str, float] = {}
        for name in reversed(names):
            after = max((chain.get(other, 0) for other in catalog.graph.successors(name)), default=0)
            chain[name] = after + (catalog.recipes[name].cost.cpu_minutes or 0.1)
        return sorted(names, key=lambda name: -chain[name])

    def _provide(self, name: str) -> None:
        session = self._session
        try:
            for _ in range(_TRIES_WHILE_EDITED):
                with contextlib.suppress(folders.SourceChanged):
                    return self._provide_as_it_is_now(name)
                session.emit(Notice(f"{name} was edited while it was being built; building it again."))
        except BabsError as error:
            if session.catalog.recipes[name].stand_in and session.origin(name) != STAND_IN:
                error.advice += f"\nTo go on with a ready-made {name}, add `stand_ins: [{name}]` to babs.yaml."
            raise
        raise BabsError("source-changing", "its source keeps changing while it builds", "Run `babs build` again.")

    def _provide_as_it_is_now(self, name: str) -> None:
        session = self._session
        job = results.job_for(session, name, self.results)
        inputs = inputs_of(job)
        key, is_new = key_of(inputs), False
        result, reason = (None, "") if name in self._afresh else results.find(session, name, key)
        if not result:
            with locked(session.store.root / "locks" / key, f"the store to build {name}", session.emit):
                if name not in self._afresh:  # another workspace may have built it meanwhile
                    result, reason = results.find(session, name, key)
                if not result:
                    if reason:
                        session.emit(Notice(f"{name} is built again: {reason}."))
                    result, is_new = (
                        self._build(job, setup_of(inputs), afresh=name in self._afresh or bool(reason)),
                        True,
                    )
                    self._afresh.discard(name)
                    results.keep(session, name, key, inputs, result)
        was_known = results.last_build(session, name).get("key") == key
        results.keep(session, name, key, inputs, result)
        passed = results.checks_record(session, job, key, result.artifact)
        if (job.recipe.checks or job.recipe.kernels) and (is_new or not passed.exists()):
            remove(passed)
            self._check(job, result.artifact)
            write_record(passed, {"artifact": result.artifact.id})
        if is_new:
            self.compiled.append(name)
            if results.job_for(session, name, self.results).sources != job.sources:
                raise folders.SourceChanged
        self.results[name], self.keys[name] = result, key
        session.emit(Finished(name, "built" if is_new else "" if was_known else "taken from the store"))

    def _build(self, job: Job, setup: str, afresh: bool) -> Result:
        session = self._session
        with self._pool.token():
            session.emit(Started(job.name, "prepare"))
            if not _has_subdir(job):
                raise UsageError("no-subdir", f"its source has no folder {job.project_dir.relative_to(job.source_dir)}")
            with folders.prepared(job, setup, afresh):
                for phase in PHASES[1:]:
                    remove(session.workspace.log(job.name, phase))
                provide(job)
                self._run(job, steps.build_steps(job))
                if job.recipe.python:
                    wheels.stage_wheels(job)
                self._run(job, steps.bash("install", job.recipe.finish))
                staging.tidy(job)
                host_needs = staging.inspect(job, [session.workspace.root, session.store.root])
                artifact = session.store.add(job.install_dir)
                remove(job.destdir)
        return Result(artifact, host_needs)

    def _check(self, job: Job, artifact: Artifact) -> None:
        """In an SDK of their own, so that the kept build's ROCM_PATH never holds the recipe's own files."""
        job = replace(job, root=job.root / "check")
        with self._pool.token():
            self._session.emit(Started(job.name, "check"))
            remove(self._session.workspace.log(job.name, "check"))
            folders.prepare_checks(job, artifact)
            staging.require_kernels(job, job.rocm_path)
            provide_tools(job)
            wheel_builders = [name for name in (job.name, *job.dependencies) if self._session.recipe(name).python]
            if python := self._session.python_for(wheel_builders):
                write_python(job.rocm_path, python)
            for check in job.recipe.checks:
                try:
                    self._run(job, steps.bash("check", check))
                except BabsError as error:
                    error.message = f"this check failed: {check.strip().splitlines()[0]}\n{error.message}"
                    raise
            remove(job.root)

    def _run(self, job: Job, to_run: list[steps.Step]) -> None:
        session = self._session
        env = environment(job) | {"MAKEFLAGS": self._pool.makeflags}
        isolation = [] if job.recipe.network else without_network()
        for step in to_run:
            session.emit(Started(job.name, step.phase))
            log = session.workspace.log(job.name, step.phase)
            status = run_logged(
                [*isolation, *step.command],
                log,
                job.build_dir,
                env,
                lambda done, total: session.emit(Progressed(job.name, done, total)),
                self._pool.descriptors,
            )
            if status:
                found, name = explain_step(log, status), shlex.quote(job.name)
                error = BabsError(
                    found.cause or "build-failed",
                    f"{step.phase} failed: {found.first_error or _last_words(log, status)}\nLog: {log}",
                    f"{found.advice}\nNext: `babs log {name}` or `babs shell {name}`; `babs build` resumes.".strip(),
                )
                error.log = log
                raise error


def provide(job: Job) -> None:
    provide_tools(job)
    if job.python:
        wheels.provide_venv(job)


def _has_subdir(job: Job) -> bool:
    subdir = job.recipe.source.subdir if job.recipe.source else "."
    return subdir == "." or any(path.startswith(f"{subdir}/") for path in job.sources)


def _last_words(log: Path, status: int) -> str:
    lines = tail(log, 1000).decode(errors="replace").strip().splitlines()
    return "\n".join([f"exit status {status}", *lines[-3:]])
