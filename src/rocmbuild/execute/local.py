"""Runs one job's steps on this host, on tokens from the jobserver."""

import contextlib
import shlex
import signal
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from rocmbuild.build import sandbox, staging, wheels
from rocmbuild.build.compile_commands import link_compile_commands
from rocmbuild.build.environment import PHASE_OF, bash, command_of, environment
from rocmbuild.build.folders import BuildFolder, StartOver
from rocmbuild.build.incremental import can_reuse, distrusting_writes, is_resumed
from rocmbuild.build.job import Job
from rocmbuild.build.kept_objects import KeptObjects
from rocmbuild.build.source_watch import SourceChanges, SourceWatch
from rocmbuild.errors import EXHAUSTED, BabsError, Reason
from rocmbuild.events import Emit, Notice, Progressed, Started
from rocmbuild.execute.costs import jobs_that_fit
from rocmbuild.execute.jobserver import Jobserver
from rocmbuild.execute.meter import Meter
from rocmbuild.execute.monitor import Monitor
from rocmbuild.host.process import Ended, run_logged, tail, without_network, without_survivors
from rocmbuild.model.node import Checks
from rocmbuild.model.recipe import Cost
from rocmbuild.store.artifacts import Artifact, Store
from rocmbuild.store.tree import Tree, remove
from rocmbuild.workspace.paths import Workspace

PHASES = ("fetch", "configure", "build", "install", "check")
_MOST_STARTS = 10


@dataclass(frozen=True)
class Built:
    artifact: Artifact
    host_needs: list[str]
    cost: Cost | None  # only of the first build to finish in its folder


class LocalExecutor:
    def __init__(self, workspace: Workspace, store: Store, jobs: int, emit: Emit) -> None:
        self.workspace = workspace
        self.store = store
        self.jobs = jobs
        self.width = jobs  # recipes at once
        self.emit = emit
        self._jobserver = Jobserver(jobs)
        self._monitor = Monitor(self._jobserver, emit)
        self._first_lease = threading.Lock()

    def close(self) -> None:
        self._monitor.finished.set()
        if self._monitor.is_alive():
            self._monitor.join()
        self._jobserver.close()

    def build(self, job: Job, clean: bool, cost: Cost, priority: float) -> Built:
        """A build that runs out of memory is tried again with half the jobs, down to one."""
        job = replace(job, jobs=jobs_that_fit(cost, job.jobs))
        while True:
            try:
                with self.acquire(job, priority):
                    return self._build(job, keep=not clean and can_reuse(job))
            except BabsError as error:
                if error.reason != Reason.OUT_OF_MEMORY or job.jobs == 1:
                    raise
            job, clean = replace(job, jobs=job.jobs // 2), False
            jobs = f"{job.jobs} jobs" if job.jobs > 1 else "1 job"
            self.emit(Notice(f"{job.name} ran out of memory; trying again with {jobs}."))

    def _build(self, job: Job, keep: bool) -> Built:
        record, repeat = self.workspace.record("source_writes", job.name), partial(self._repeat, job)
        with contextlib.closing(SourceWatch(job, record, self.workspace.saved, repeat, self.emit)) as watch:
            for _ in range(_MOST_STARTS):
                with contextlib.suppress(StartOver):
                    return self._run_steps(job, keep, watch)
                keep = False
        raise sandbox.SourceChanged

    def _run_steps(self, job: Job, keep: bool, watch: SourceWatch) -> Built:
        self.emit(Started(job.name, "prepare"))
        kept = KeptObjects.set_aside(job) if keep and not is_resumed(job) else None
        sandbox.lay_out_build(job, keep)
        source = SourceChanges(job)
        for phase in PHASES[1:]:
            remove(self.workspace.log(job.name, phase))
        folder, scripts = BuildFolder(job.root), job.spec.scripts
        with Meter(job, starts_empty=not keep) as meter:
            if "prepare" in scripts and not keep:
                with watch.step("prepare", source):
                    self._run_step(job, "prepare", meter)
            if not kept:
                folder.update(source=job.source.id)
            for step in (step for step in scripts if step != "prepare"):
                with (
                    kept.step(step) if kept else contextlib.nullcontext(),
                    watch.step(step, source),
                    distrusting_writes(job) if step == "finish" else contextlib.nullcontext(),
                ):
                    self._run_step(job, step, meter)
                if step == "configure" and job.source.tree.folder == self.workspace.checkout(job.name):
                    link_compile_commands(job)
                if step == "wheel":
                    wheels.stage_wheels(job)
            staging.tidy(job)
            host_needs = staging.inspect(job, [self.workspace.root, self.store.root])
            artifact = self.store.add(job.install_dir)
            if not artifact.files and job.spec.must_install:
                raise BabsError(Reason.BUILD_FAILED, "it installed nothing", "Its files belong in $INSTALL_DIR.")
            if not artifact.files and "install" in scripts:
                self.emit(Notice(f"{job.name} installed nothing. Its files belong in $INSTALL_DIR."))
            cost = meter.total()
            remove(job.destdir)
        return Built(artifact, host_needs, cost)

    def _repeat(self, job: Job, last_step: str, expected: Tree) -> Tree:
        """Runs the steps up to one in a folder that no editor has open, and returns what that one changes."""
        job = replace(job, root=job.root / "repeat")
        sandbox.lay_out_build(job, keep=False)
        source, steps = SourceChanges(job), sorted(job.spec.scripts, key=lambda step: step != "prepare")
        with contextlib.suppress(BabsError):  # the step may have failed the first time too
            for step in steps[: steps.index(last_step)]:
                self.run(job, PHASE_OF[step], command_of(job, step))
                if step == "wheel":
                    wheels.stage_wheels(job)
                source.take()
            self.run(job, PHASE_OF[last_step], command_of(job, last_step), until=partial(source.include, expected))
        changes = source.take()
        remove(job.root)
        return changes

    def _run_step(self, job: Job, step: str, meter: Meter) -> None:
        folder = BuildFolder(job.root)
        folder.update(unfinished=step, running=True)
        try:
            self.run(job, PHASE_OF[step], command_of(job, step), meter.add)
            folder.update(unfinished="")
        finally:
            with contextlib.suppress(OSError):  # the step may have filled the disk
                folder.update(running=False)

    def check(self, job: Job, checks: Checks, artifact: Artifact) -> None:
        """Runs the checks in an SDK of their own, so that the build's ROCM_PATH never holds the recipe's own files."""
        BuildFolder(job.root).claim()
        job = replace(job, root=job.root / "check")
        with self.acquire(job, priority=0):
            self.emit(Started(job.name, "check"))
            remove(self.workspace.log(job.name, "check"))
            sandbox.lay_out_checks(job, artifact)
            staging.require_kernels(job.rocm_path, checks.kernels, job.spec.targets)
            for title, script in checks.scripts:
                try:
                    self.run(job, "check", bash(script, "check"))
                except BabsError as error:
                    error.message = f"this check failed: {title}\n{error.message}"
                    raise
            remove(job.root)

    @contextlib.contextmanager
    def acquire(self, job: Job, priority: float) -> Iterator[None]:
        if self._first_lease.acquire(blocking=False):
            self._monitor.start()
        with self._jobserver.acquire(priority, job.jobs):
            yield

    def run(
        self,
        job: Job,
        phase: str,
        command: list[str],
        on_end: Callable[[Ended], None] = lambda ended: None,
        until: Callable[[], bool] = lambda: False,
    ) -> None:
        self.emit(Started(job.name, phase))
        log = self.workspace.log(job.name, phase)
        if not (job.spec.network or without_network()):
            self.emit(Notice("This kernel offers no way to deny builds the network, so they can reach it."))
        with without_survivors() as prefix:
            ended = run_logged(
                [*prefix, *([] if job.spec.network else without_network()), *command],
                log,
                job.build_dir,
                environment(job) | {"MAKEFLAGS": self._jobserver.makeflags},
                lambda done, total: self.emit(Progressed(job.name, done, total)),
                self._jobserver.descriptors,
                on_end,
                until,
            )
        if ended.status:
            raise _failure(job, phase, log, ended.status, self.workspace.checkout(""))


def _failure(job: Job, phase: str, log: Path, status: int, checkouts: Path) -> BabsError:
    from rocmbuild.diagnose.explain import explain_step

    found, name = explain_step(log, status), shlex.quote(job.name)
    lines = tail(log, 1000).decode(errors="replace").strip().splitlines()[-3:]
    ending = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    last_words = [str(ending), *("".join(filter(str.isprintable, line.expandtabs())) for line in lines)]
    error = BabsError(
        Reason(found.cause) if found.cause in EXHAUSTED else Reason.BUILD_FAILED,
        "\n".join([f"{phase} failed: " + (found.first_error or "\n".join(last_words)), f"Log: {log}"]),
        f"{found.advice}\nNext: `babs log {name}` or `babs shell {name}`; `babs build` resumes.".strip(),
    )
    error.log, error.cause = log, found.cause
    error.message = job.source.name_originals(error.message, job.source_dir, checkouts)
    return error
