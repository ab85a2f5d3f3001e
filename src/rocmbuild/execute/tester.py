"""Runs recipes' tests, each in an SDK of its own, on this host's GPUs or on emulated ones."""

import contextlib
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from rocmbuild.build import sandbox, wheels
from rocmbuild.build.environment import bash
from rocmbuild.build.folders import BuildFolder
from rocmbuild.build.job import Job
from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.events import Finished, Started
from rocmbuild.evidence.recorder import Recorder
from rocmbuild.evidence.runs import GpuKind, Run
from rocmbuild.execute.builder import Output
from rocmbuild.execute.costs import cost_of
from rocmbuild.execute.local import LocalExecutor
from rocmbuild.execute.scheduler import Pool, Task, run_all
from rocmbuild.gpu import emulator
from rocmbuild.gpu.detect import Gpu
from rocmbuild.gpu.targets import processor
from rocmbuild.host.process import Ended, tail
from rocmbuild.model.graph import Graph
from rocmbuild.model.node import EMULATOR, PYTHON, RenderedTest
from rocmbuild.records import digest
from rocmbuild.resolve.selection import Selection
from rocmbuild.sources.fetcher import Fetcher
from rocmbuild.sources.wheels import Wheels
from rocmbuild.store.artifacts import Artifact
from rocmbuild.store.tree import remove

_SKIPPED = 77  # an exit status, as automake has it

Outcome = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True)
class Case:
    """One test, on one target if it needs a GPU."""

    recipe: str
    test: str
    target: str | None = None
    devices: dict[int, Gpu] = field(default_factory=dict)  # the host's GPUs that run it, by index

    @property
    def gpu(self) -> GpuKind | None:
        return "hardware" if self.devices else "emulator" if self.target else None

    @property
    def label(self) -> str:
        """Also its folder under logs/ and builddir/, where a colon would break PATH."""
        return f"{self.recipe}/{self.test}" + (f"@{self.target.replace(':', '_')}" if self.target else "")


@dataclass(frozen=True)
class CaseResult:
    recipe: str
    test: str
    target: str | None
    gpu: GpuKind | None
    result: Outcome
    seconds: float
    message: str
    log: Path | None


def cases_of(selection: Selection, tests: dict[str, list[str]], targets: list[str], gpus: list[Gpu]) -> Iterator[Case]:
    """A test that needs a GPU runs once for each target that the recipe serves: on `gpus`, or else emulated."""
    for name in filter(tests.__contains__, selection.recipes):
        unserved = selection.unserved(name, targets)
        for title in tests[name]:
            test = selection.recipes[name].tests[title]
            if not test.gpu:
                yield Case(name, title)
                continue
            for target in (target for target in targets if target not in unserved):
                found = [each for each in enumerate(gpus) if each[1].target == processor(target)][: test.gpus]
                yield Case(name, title, target, dict(found) if len(found) == test.gpus else {})


@dataclass
class Tester:
    graph: Graph
    outputs: dict[str, Output]
    fetcher: Fetcher
    recorder: Recorder
    executor: LocalExecutor
    checks_all_kernels: bool = False  # the emulator's checks, for the user's own tests too
    runs: list[Run] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._cases: dict[str, Case] = {}
        self._variants: dict[str, tuple[Job, Artifact]] = {}
        self._outcomes: dict[str, CaseResult] = {}

    def run(self, cases: list[Case]) -> list[CaseResult]:
        building, testing = Pool(self._build_variant, self.executor.width), Pool(self._test, self.executor.jobs)
        builds, tests = {}, []
        for case in cases:
            self._cases[case.label], test = case, self._rendered(case)
            if missing := [path for path in test.files if not path.exists()]:
                raise UsageError(
                    Reason.NO_FILE, f"{missing[0]}, named by the test {case.recipe}/{case.test}, does not exist"
                )
            if test.variant and (label := _variant_label(case)) not in builds:
                self._cases[label], builds[label] = case, Task(label, building)
            tests.append(Task(case.label, testing, [builds[_variant_label(case)]] if test.variant else []))
        with contextlib.closing(self.executor):
            failures = run_all([*builds.values(), *tests], keep_going=True, emit=self.executor.emit)
        for case in cases:
            if case.label not in self._outcomes:  # it did not get as far as its script
                error = failures.get(case.label) or failures[_variant_label(case)]
                self._note(case, self._begin(case), "failed", 0, error.message, error.log)
        return [self._outcomes[case.label] for case in cases]

    def _rendered(self, case: Case) -> RenderedTest:
        return self.graph[case.recipe].tests[case.test]

    def _begin(self, case: Case) -> Run:
        return self.recorder.begin(self.graph[case.recipe], case.test)

    def _job(self, name: str, label: str) -> Job:
        job = self.outputs[name].job
        BuildFolder(job.root).claim()
        return replace(job, name=label, root=job.root / "tests" / label.partition("/")[2])

    def _build_variant(self, label: str) -> None:
        """It is never installed or looked up, because its tests may need the build folder."""
        case = self._cases[label]
        job, spec = self._job(case.recipe, label), self._rendered(case).variant
        assert spec
        job = replace(job, spec=spec, configure_key=digest([job.configure_key, vars(spec)]))
        with _advising(f"`babs test {case.recipe}` resumes."):
            built = self.executor.build(job, False, cost_of(self.executor.store, self.graph[case.recipe]), priority=0)
        BuildFolder(job.root).update(unfinished="test")  # the test may change the folder, so no later build trusts it
        self._variants[label] = job, built.artifact
        self.executor.emit(Finished(label, "built"))

    def _test(self, label: str) -> None:
        case = self._cases[label]
        test, (job, artifact) = self._rendered(case), self._sandboxed(case)
        log, ended = self.executor.workspace.log(label, "test"), list[Ended]()
        with self.executor.acquire(job, priority=0):
            self.executor.emit(Started(label, "test"))
            remove(log)
            sandbox.lay_out_checks(job, artifact)
            if test.wheels:
                wheels.provide_venv(job, test.wheels)
            run = self._begin(case)
            for path in test.files:
                if path.is_dir():
                    shutil.copytree(path, job.build_dir / path.name, symlinks=True)
                else:
                    shutil.copy(path, job.build_dir)
            command = bash(test.script, "test")
            if case.target and not case.devices:
                check = self.checks_all_kernels or test.is_published
                command = [*emulator.command_prefix(job.rocm_path, [case.target] * test.gpus, check=check), *command]
            start = time.monotonic()
            try:
                with _advising(f"Its SDK and files are kept in {job.root}."):
                    self.executor.run(
                        job, "test", ["timeout", "--kill-after=10", str(test.seconds), *command], ended.append
                    )
                outcome = self._note(case, run, "passed", time.monotonic() - start, "", log)
            except BabsError as error:
                seconds = time.monotonic() - start
                if ended[0].status != _SKIPPED:
                    if seconds > test.seconds:
                        error.message = f"test ran past its {test.seconds / 60:g} minutes\nLog: {log}"
                    self._note(case, run, "failed", seconds, error.message, log)
                    raise
                reason = tail(log).decode(errors="replace").strip().rpartition("\n")[2]
                outcome = self._note(case, run, "skipped", seconds, reason, log)
        remove(job.root)
        where = {"hardware": " on this host's GPU", "emulator": " on the emulator", None: ""}[case.gpu]
        self.executor.emit(Finished(label, f"skipped: {outcome.message}" if ended[0].status else f"passed{where}"))

    def _sandboxed(self, case: Case) -> tuple[Job, Artifact]:
        """Returns the job that runs it, and the recipe's artifact."""
        test, job = self._rendered(case), self._job(case.recipe, case.label)
        artifact, variables = self.outputs[case.recipe].artifact, {}
        if test.variant:
            variant, artifact = self._variants[_variant_label(case)]
            variables = variant.spec.variables | {"TEST_BUILD_DIR": str(variant.build_dir)}
        if case.target:
            variables["ROCR_VISIBLE_DEVICES"] = ",".join(map(str, case.devices or range(test.gpus)))
        helpers = (EMULATOR, *self.graph[EMULATOR].dependencies) if case.gpu == "emulator" else ()
        added = {name: self.outputs[name].artifact for name in helpers if name != case.recipe}
        spec = replace(
            job.spec,
            variables=job.spec.variables | variables,
            targets=[case.target] if case.target else job.spec.targets,
            network=test.network,
        )
        if test.wheels:
            spec, python = replace(spec, build_wheels=test.wheels), job.dependencies.get(PYTHON)
            required = Wheels(self.fetcher, case.recipe, test.wheels, job.toolchain.python)
            job = replace(job, wheels=required.fetch(python.root if python else None))
        return replace(job, spec=spec, dependencies=job.dependencies | added), artifact

    def _note(
        self, case: Case, run: Run, result: Outcome, seconds: float, message: str, log: Path | None
    ) -> CaseResult:
        outcome = CaseResult(case.recipe, case.test, case.target, case.gpu, result, round(seconds, 2), message, log)
        if result != "skipped":
            gpu = {"gpu": case.gpu, "device": next((each.device_id for each in case.devices.values()), "")}
            self.runs.append(
                self.recorder.end(run, outcome=result, targets=[case.target] if case.target else [], **gpu)
            )
        return self._outcomes.setdefault(case.label, outcome)


def _variant_label(case: Case) -> str:
    return f"{case.recipe}/{case.test}@build"


@contextlib.contextmanager
def _advising(advice: str) -> Iterator[None]:
    """A failed step's own advice is for a build."""
    try:
        yield
    except BabsError as error:
        if error.log:
            error.advice = advice
        raise
