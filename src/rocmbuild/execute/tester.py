"""Runs recipes' tests, each in an SDK of its own, on this host's GPUs or on emulated ones."""

import contextlib
import shutil
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from rocmbuild.build import sandbox, wheels
from rocmbuild.build.environment import bash
from rocmbuild.build.folders import BuildFolder
from rocmbuild.build.job import Job
from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.events import Finished, Started
from rocmbuild.evidence.runs import GpuKind, Run
from rocmbuild.execute.builder import Builder
from rocmbuild.execute.costs import cost_of
from rocmbuild.execute.local import LocalExecutor
from rocmbuild.execute.scheduler import Pool, Task, run_all
from rocmbuild.gpu import emulator
from rocmbuild.gpu.detect import Gpu
from rocmbuild.gpu.targets import processor
from rocmbuild.host.process import Ended, tail
from rocmbuild.model.graph import Graph
from rocmbuild.model.node import EMULATOR, Node, RenderedTest
from rocmbuild.records import digest
from rocmbuild.store.artifacts import Artifact
from rocmbuild.store.tree import remove

_SKIPPED = 77  # an exit status, as automake has it


@dataclass(frozen=True)
class Case:
    """One test, on one target if it needs a GPU."""

    node: Node
    test: str
    target: str | None = None
    devices: dict[int, Gpu] = field(default_factory=dict)  # the host's GPUs that run it, by index

    @property
    def rendered(self) -> RenderedTest:
        return self.node.tests[self.test]

    @property
    def gpu(self) -> GpuKind | None:
        return "hardware" if self.devices else "emulator" if self.target else None

    @property
    def label(self) -> str:
        """Also its folder under logs/ and builddir/, where a colon would break PATH."""
        return f"{self.node.name}/{self.test}" + (f"@{self.target.replace(':', '_')}" if self.target else "")


@dataclass(frozen=True)
class CaseResult:
    recipe: str
    test: str
    target: str | None
    gpu: GpuKind | None
    result: Literal["passed", "failed", "skipped"]
    seconds: float
    message: str
    log: Path | None


def cases_of(graph: Graph, names: Iterable[str], targets: list[str], gpus: list[Gpu]) -> Iterator[Case]:
    """A test that needs a GPU runs once for each target that the recipe serves: on `gpus`, or else emulated."""
    for node in map(graph.__getitem__, names):
        unserved = {target for name in (node.name, *node.dependencies) for target in graph[name].skipped_targets}
        for title, test in node.tests.items():
            if missing := [path for path in test.files if not path.exists()]:
                raise UsageError(Reason.NO_FILE, f"{missing[0]}, named by the test {node.name}/{title}, does not exist")
            if not test.gpus:
                yield Case(node, title)
                continue
            for target in (target for target in targets if target not in unserved):
                found = [each for each in enumerate(gpus) if each[1].target == processor(target)][: test.gpus]
                yield Case(node, title, target, dict(found) if len(found) == test.gpus else {})


@dataclass
class Tester:
    builder: Builder  # one that has run
    executor: LocalExecutor
    runs: list[Run] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._cases: dict[str, Case] = {}
        self._variants: dict[str, tuple[Job, Artifact]] = {}
        self._outcomes: dict[str, CaseResult] = {}

    def run(self, cases: list[Case]) -> list[CaseResult]:
        building, testing = Pool(self._build_variant, self.executor.width), Pool(self._test, self.executor.jobs)
        builds, tests = {}, []
        for case in cases:
            self._cases[case.label] = case
            if case.rendered.variant and (label := _variant_label(case)) not in builds:
                self._cases[label], builds[label] = case, Task(label, building)
            tests.append(Task(case.label, testing, [builds[_variant_label(case)]] if case.rendered.variant else []))
        with contextlib.closing(self.executor):
            failures = run_all([*builds.values(), *tests], keep_going=True, emit=self.executor.emit)
        for case in cases:
            if case.label not in self._outcomes:  # it did not get as far as its script
                error = failures.get(case.label) or failures[_variant_label(case)]
                self._note(case, "failed", 0, error.message, error.log)
        return [self._outcomes[case.label] for case in cases]

    def _job(self, node: Node, label: str) -> Job:
        job = self.builder.outputs[node.name].job
        BuildFolder(job.root).claim()
        return replace(job, name=label, root=job.root / "tests" / label.partition("/")[2])

    def _build_variant(self, label: str) -> None:
        """It is never installed or looked up, because its tests may need the build folder."""
        node, spec = self._cases[label].node, self._cases[label].rendered.variant
        assert spec
        job = self._job(node, label)
        job = replace(job, spec=spec, configure_key=digest([job.configure_key, vars(spec)]))
        with _advising(f"`babs test {node.name}` resumes."):
            built = self.executor.build(job, False, cost_of(self.executor.store, node), priority=0)
        self._variants[label] = job, built.artifact
        self.executor.emit(Finished(label, "built"))

    def _test(self, label: str) -> None:
        case = self._cases[label]
        job, artifact = self._sandboxed(case)
        log, ended = self.executor.workspace.log(label, "test"), list[Ended]()
        with self.executor.acquire(job, priority=0):
            self.executor.emit(Started(label, "test"))
            remove(log)
            sandbox.lay_out_checks(job, artifact, with_source="SOURCE_DIR" in case.rendered.script)
            if case.rendered.wheels:
                wheels.provide_venv(job, case.rendered.wheels)
            for path in case.rendered.files:
                if path.is_dir():
                    shutil.copytree(path, job.build_dir / path.name, symlinks=True)
                else:
                    shutil.copy(path, job.build_dir)
            emulated = [case.target] * case.rendered.gpus if case.target and not case.devices else []
            on_gpu = emulator.command_prefix(job.rocm_path, emulated) if emulated else []
            limit = ["timeout", "--kill-after=10", str(case.rendered.seconds)]
            start = time.monotonic()
            try:
                with _advising(f"Its SDK and files are kept in {job.root}."):
                    self.executor.run(job, "test", [*limit, *on_gpu, *bash(case.rendered.script, "test")], ended.append)
            except BabsError as error:
                seconds = time.monotonic() - start
                if ended[0].status != _SKIPPED:
                    if seconds > case.rendered.seconds:
                        error.message = f"test ran past its {case.rendered.seconds / 60:g} minutes\nLog: {log}"
                    self._note(case, "failed", seconds, error.message, log)
                    raise
                self._note(
                    case, "skipped", seconds, tail(log).decode(errors="replace").strip().rpartition("\n")[2], log
                )
            else:
                self._note(case, "passed", time.monotonic() - start, "", log)
        remove(job.root)
        outcome = self._outcomes[label]
        where = {"hardware": " on this host's GPU", "emulator": " on the emulator", None: ""}[case.gpu]
        self.executor.emit(Finished(label, f"skipped: {outcome.message}" if ended[0].status else f"passed{where}"))

    def _sandboxed(self, case: Case) -> tuple[Job, Artifact]:
        """The job that runs it, and the recipe's artifact."""
        outputs, job = self.builder.outputs, self._job(case.node, case.label)
        artifact, variables = outputs[case.node.name].artifact, {}
        if case.rendered.variant:
            variant, artifact = self._variants[_variant_label(case)]
            variables = variant.spec.variables | {"TEST_BUILD_DIR": str(variant.build_dir)}
        if case.target:
            variables["ROCR_VISIBLE_DEVICES"] = ",".join(map(str, case.devices or range(case.rendered.gpus)))
        helpers = (EMULATOR, *self.builder.graph[EMULATOR].dependencies) if case.gpu == "emulator" else ()
        added = {name: outputs[name].artifact for name in helpers if name != case.node.name}
        spec = replace(
            job.spec,
            variables=job.spec.variables | variables,
            targets=[case.target] if case.target else job.spec.targets,
            network=case.rendered.network,
        )
        if pins := case.rendered.wheels:
            spec = replace(spec, build_wheels=pins)
            self.builder.sources.fetch_wheels(case.node.name, pins, job.toolchain.python)
            job = replace(job, wheels=self.builder.sources.wheel_folders(pins, job.toolchain.python))
        return replace(job, spec=spec, dependencies=job.dependencies | added), artifact

    def _note(
        self, case: Case, result: Literal["passed", "failed", "skipped"], seconds: float, message: str, log: Path | None
    ) -> None:
        outcome = CaseResult(case.node.name, case.test, case.target, case.gpu, result, round(seconds, 2), message, log)
        self._outcomes[case.label] = outcome
        if result != "skipped":
            gpu = {"gpu": case.gpu, "device": next((each.device_id for each in case.devices.values()), "")}
            targets = [case.target] if case.target else []
            self.runs.append(self.builder.recorder.record(case.node, case.test, outcome=result, targets=targets, **gpu))


def _variant_label(case: Case) -> str:
    return f"{case.node.name}/{case.test}@build"


@contextlib.contextmanager
def _advising(advice: str) -> Iterator[None]:
    """A failed step's own advice is for a build."""
    try:
        yield
    except BabsError as error:
        if error.log:
            error.advice = advice
        raise
