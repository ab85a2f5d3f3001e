"""Runs one job's steps on this host, on tokens from the pool."""

import shlex
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rocmbuild.build import folders, staging, steps, wheels
from rocmbuild.build.environment import environment, provide_tools
from rocmbuild.build.job import Job
from rocmbuild.build.key import configure_key, inputs_of
from rocmbuild.diagnose.explain import explain_step
from rocmbuild.errors import EXHAUSTED, BabsError, Reason, UsageError
from rocmbuild.events import Emit, Notice, Progressed, Started
from rocmbuild.execute.costs import jobs_that_fit
from rocmbuild.execute.jobserver import Jobserver
from rocmbuild.execute.meter import Meter
from rocmbuild.execute.monitor import Monitor
from rocmbuild.execute.results import Result
from rocmbuild.host.process import Ended, run_logged, tail, without_network
from rocmbuild.host.tools import Python
from rocmbuild.model.recipe import Cost
from rocmbuild.sdk.generated import write_python
from rocmbuild.store.artifacts import Artifact, Store
from rocmbuild.store.tree import remove
from rocmbuild.workspace.paths import Workspace

PHASES = ("fetch", "configure", "build", "install", "check")


@dataclass(frozen=True)
class Built:
    result: Result
    cost: Cost | None  # only of the first build to finish in its folder


class LocalExecutor:
    def __init__(self, workspace: Workspace, store: Store, jobs: int, emit: Emit) -> None:
        self.width = jobs  # recipes at once
        self._workspace = workspace
        self._store = store
        self._emit = emit
        self._pool = Jobserver(jobs)
        self._monitor = Monitor(self._pool, emit)
        self._first_lease = threading.Lock()

    def close(self) -> None:
        self._monitor.finished.set()
        if self._monitor.is_alive():
            self._monitor.join()
        self._pool.close()

    def build(self, job: Job, clean: bool, cost: Cost, priority: float) -> Built:
        """A build that runs out of memory is tried again with half the jobs, down to one."""
        job = replace(job, jobs=jobs_that_fit(cost, job.jobs))
        while True:
            try:
                with self._acquire(job, priority):
                    return self._build(job, clean)
            except BabsError as error:
                if error.reason != Reason.OUT_OF_MEMORY or job.jobs == 1:
                    raise
            job, clean = replace(job, jobs=job.jobs // 2), False
            jobs = f"{job.jobs} jobs" if job.jobs > 1 else "1 job"
            self._emit(Notice(f"{job.name} ran out of memory; trying again with {jobs}."))

    def _build(self, job: Job, clean: bool) -> Built:
        self._emit(Started(job.name, "prepare"))
        if not _has_subdir(job):
            raise UsageError(
                Reason.NO_SUBDIR, f"its source has no folder {job.project_dir.relative_to(job.source_dir)}"
            )
        edited = folders.edited_sources(job)
        with (
            folders.prepared(job, configure_key(inputs_of(job)), clean) as is_empty,
            Meter(job.root, is_empty) as meter,
        ):
            for phase in PHASES[1:]:
                remove(self._workspace.log(job.name, phase))
            provide(job)
            self._run(job, steps.prepare_steps(job), meter.add)
            folders.keep_times(job, edited)
            self._run(job, to_run := steps.build_steps(job), meter.add)
            if job.recipe.python:
                wheels.stage_wheels(job)
            self._run(job, steps.bash("install", job.recipe.finish), meter.add)
            staging.tidy(job)
            host_needs = staging.inspect(job, [self._workspace.root, self._store.root])
            artifact = self._store.add(job.install_dir)
            if not artifact.files and any(step.phase == "install" for step in to_run):
                self._emit(Notice(f"{job.name} installed nothing. Its files belong in $INSTALL_DIR."))
            cost = meter.total()
            remove(job.destdir)
        return Built(Result(artifact, host_needs), cost)

    def check(self, job: Job, artifact: Artifact, python: Python | None) -> None:
        """In an SDK of their own, so that the kept build's ROCM_PATH never holds the recipe's own files."""
        job = replace(job, root=job.root / "check")
        with self._acquire(job, priority=0):
            self._emit(Started(job.name, "check"))
            remove(self._workspace.log(job.name, "check"))
            folders.prepare_checks(job, artifact)
            staging.require_kernels(job, job.rocm_path)
            provide_tools(job)
            if python:
                write_python(job.rocm_path, python)
            for check in job.recipe.checks:
                try:
                    self._run(job, steps.bash("check", check))
                except BabsError as error:
                    error.message = f"this check failed: {check.strip().splitlines()[0]}\n{error.message}"
                    raise
            remove(job.root)

    @contextmanager
    def _acquire(self, job: Job, priority: float) -> Iterator[None]:
        if self._first_lease.acquire(blocking=False):
            self._monitor.start()
        with self._pool.acquire(priority, job.jobs):
            yield

    def _run(self, job: Job, to_run: list[steps.Step], on_end: Callable[[Ended], None] = lambda ended: None) -> None:
        env = environment(job) | {"MAKEFLAGS": self._pool.makeflags}
        isolation = [] if job.recipe.network else without_network()
        for step in to_run:
            self._emit(Started(job.name, step.phase))
            log = self._workspace.log(job.name, step.phase)
            ended = run_logged(
                [*isolation, *step.command],
                log,
                job.build_dir,
                env,
                lambda done, total: self._emit(Progressed(job.name, done, total)),
                self._pool.descriptors,
                on_end,
            )
            if ended.status:
                raise _failure(job, step.phase, log, ended.status, self._workspace.checkout(job.name))


def provide(job: Job) -> None:
    provide_tools(job)
    if job.python:
        wheels.provide_venv(job)


def _has_subdir(job: Job) -> bool:
    subdir = job.recipe.source.subdir if job.recipe.source else "."
    return subdir == "." or any(path.startswith(f"{subdir}/") for path in job.sources.files)


def _failure(job: Job, phase: str, log: Path, status: int, checkout: Path) -> BabsError:
    found, name = explain_step(log, status), shlex.quote(job.name)
    last_words = [f"exit status {status}", *tail(log, 1000).decode(errors="replace").strip().splitlines()[-3:]]
    error = BabsError(
        Reason(found.cause) if found.cause in EXHAUSTED else Reason.BUILD_FAILED,
        "\n".join([f"{phase} failed: " + (found.first_error or "\n".join(last_words)), f"Log: {log}"]),
        f"{found.advice}\nNext: `babs log {name}` or `babs shell {name}`; `babs build` resumes.".strip(),
    )
    error.log, error.cause = log, found.cause
    if job.sources.folder == checkout:  # where people should edit
        for copy in (f" {job.source_dir}/", " ../source/"):
            error.message = error.message.replace(copy, f" {checkout}/")
    return error
