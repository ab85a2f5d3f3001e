"""Gives each node of a graph a checked artifact: from the store or the shared cache, or else by building it."""

import contextlib
from dataclasses import dataclass, field

from rocmbuild.build.folders import BuildFolder
from rocmbuild.build.incremental import can_reuse
from rocmbuild.build.job import Job
from rocmbuild.build.key import inputs_of, key_of, with_files
from rocmbuild.build.sandbox import SourceChanged
from rocmbuild.build.source_dir import BuildSource
from rocmbuild.cache.binary_cache import BinaryCache
from rocmbuild.cache.builds import push_result
from rocmbuild.errors import BabsError, Reason
from rocmbuild.events import Expected, Finished, Notice, Started
from rocmbuild.evidence.recorder import Recorder
from rocmbuild.evidence.runs import Run
from rocmbuild.execute import costs
from rocmbuild.execute.local import LocalExecutor
from rocmbuild.execute.lookup import Found, Lookup
from rocmbuild.execute.scheduler import Failures, Pool, Task, run_all
from rocmbuild.host.tools import Compiler, Toolchain
from rocmbuild.model.graph import Graph
from rocmbuild.model.node import PYTHON, Node
from rocmbuild.records import digest, write_record
from rocmbuild.sources.checkouts import Checkouts, Snapshot
from rocmbuild.sources.fetcher import PARALLEL_FETCHES
from rocmbuild.sources.wheels import Wheels
from rocmbuild.store.artifacts import Artifact, Result
from rocmbuild.store.source_tree import SourceTree
from rocmbuild.store.tree import remove
from rocmbuild.workspace.mutex import locked

_TRIES_WHILE_EDITED = 3


@dataclass(frozen=True)
class BuildOptions:
    keep_going: bool = False
    force: bool = False
    clean: frozenset[str] = frozenset()  # the recipes to build from an empty folder, whatever is stored
    push_to: BinaryCache | None = None


@dataclass(frozen=True)
class Output:
    key: str
    job: Job
    snapshot: Snapshot
    result: Result
    artifact: Artifact
    outcome: str


@dataclass
class Builder:
    graph: Graph
    compiler: Compiler
    checkouts: Checkouts
    lookup: Lookup
    executor: LocalExecutor
    recorder: Recorder
    options: BuildOptions = field(default_factory=BuildOptions)

    def __post_init__(self) -> None:
        self.outputs: dict[str, Output] = {}
        self.compiled: set[str] = set()
        self._results: dict[str, Result] = {}
        self._store, self._emit = self.executor.store, self.executor.emit
        self._critical_paths = costs.critical_paths(self._store, self.graph)

    def run(self, names: list[str]) -> Failures:
        """Sources arrive while others build, and a recipe's dependents do not wait for its checks."""
        for name in names:
            if not self.lookup.last_build(name):
                self._expect(self.graph[name])
        fetching = Pool(self.fetch, PARALLEL_FETCHES)
        building = Pool(self._provide, self.executor.width)
        checking = Pool(self._check, self.executor.jobs)
        fetches: dict[str, Task] = {}
        builds: dict[str, Task] = {}
        for name in names:
            # Its wheels are fetched with its Python.
            fetches[name] = Task(name, fetching, [builds[PYTHON]] if PYTHON in self.graph[name].dependencies else [])
            dependencies = [builds[other] for other in self.graph.direct_dependencies(name)]
            builds[name] = Task(name, building, [fetches[name], *dependencies])
        tasks = [*fetches.values(), *builds.values(), *(Task(name, checking, [builds[name]]) for name in names)]
        tasks.sort(key=lambda task: -self._critical_paths[task.recipe])
        with contextlib.closing(self.executor):
            return run_all(tasks, self.options.keep_going, self._emit)

    def fetch(self, name: str) -> None:
        node = self.graph[name]
        self.checkouts.check_out(node)
        python = self.outputs[PYTHON].artifact.root if PYTHON in node.dependencies else None
        Wheels(self.checkouts.fetcher, name, node.spec.wheels, node.python).fetch(python)

    def job_for(self, node: Node, tree: SourceTree) -> Job:
        """Its source must be fetched, and its dependencies provided."""
        workspace, toolchain = self.executor.workspace, Toolchain(self.compiler, node.python)
        source = BuildSource(tree, node.files, self.checkouts.outputs)
        root = workspace.builddir(node.name)
        BuildFolder(root).protect_edits(source.locate, workspace.saved, self.options.force, self._emit)
        return Job(
            name=node.name,
            spec=node.spec,
            toolchain=toolchain,
            source=source,
            dependencies={name: self.outputs[name].artifact for name in node.dependencies},
            wheels=Wheels(self.checkouts.fetcher, node.name, node.spec.wheels, node.python).folders,
            configure_key=digest(inputs_of(node, toolchain, self._results)),
            root=root,
            jobs=self.executor.jobs,
        )

    def record_run(self, name: str) -> Run:
        """Of a recipe that has passed its checks."""
        node = self.graph[name]
        return self.recorder.end(self.recorder.begin(node), outcome="built", targets=node.spec.targets)

    def _provide(self, name: str) -> None:
        for _ in range(_TRIES_WHILE_EDITED):
            with contextlib.suppress(SourceChanged):
                self.outputs[name] = self._output_of(self.graph[name])
                self._results[name] = self.outputs[name].result
                self._emit(Expected(name, 0))
                return
            self._emit(Notice(f"{name} was edited while it was being built; building it again."))
        raise BabsError(Reason.SOURCE_CHANGING, "its source keeps changing while it builds", "Run `babs build` again.")

    def _output_of(self, node: Node) -> Output:
        name, snapshot = node.name, self.checkouts.snapshot(node)
        job = self.job_for(node, snapshot.tree)
        self.recorder.note_inputs(name, snapshot, job.source.entries)
        key = key_of(job.configure_key, job.source.id)
        found, outcome = self._find(name, key)
        if not found.artifact:
            with locked(self._store.root / "locks" / key, f"the store to build {name}", self._emit):
                found, outcome = self._find(name, key)  # another workspace may have built it meanwhile
                if not found.artifact:
                    found, outcome = self._build(node, job, key, found.loss), "built"
                assert found.result
                self._record(node, job, key, found.result)
            if BuildSource(self.checkouts.tree(node), node.files, self.checkouts.outputs).id != job.source.id:
                raise SourceChanged
        elif found.result and not self._record(node, job, key, found.result):
            outcome = ""
        assert found.result and found.artifact
        return Output(key, job, snapshot, found.result, found.artifact, outcome)

    def _find(self, name: str, key: str) -> tuple[Found, str]:
        if name in self.options.clean - self.compiled:
            return Found(), ""
        found = self.lookup.find(name, key)
        if found.artifact:
            return found, "taken from the store"
        return self.lookup.fetch(name, key, found), f"taken from {found.elsewhere}"

    def _build(self, node: Node, job: Job, key: str, loss: str) -> Found:
        name = node.name
        if loss:
            self._emit(Notice(f"{name} is built again: {loss}."))
        is_rebuild = name in self.options.clean - self.compiled
        if clean := is_rebuild or bool(loss) or not can_reuse(job):
            self._expect(node)
        built = self.executor.build(job, clean, costs.cost_of(self._store, node), self._critical_paths[name])
        if built.cost:
            cost = costs.record_cost(self._store, node, built.cost)
            if not node.ready_made:  # this record proves nothing, and hands its cost to the one after the checks
                self.recorder.end(self.recorder.begin(node), targets=node.spec.targets, cost=cost, fingerprint="")
        self.compiled.add(name)
        self._emit(Started(name, "wait"))
        rebuilt = self.lookup.next_rebuild(name, key) if is_rebuild else 0
        result = Result(built.artifact.id, built.artifact.interface, built.host_needs, rebuilt)
        remove(passed := self.lookup.checks_record(node, key, self._results | {name: result}))
        if is_rebuild and node.checks:  # its result replaces one that other workspaces use, so it must pass first
            self.executor.check(job, node.checks, built.artifact)
            write_record(passed, {"artifact": built.artifact.id})
        return Found(result, built.artifact)

    def _record(self, node: Node, job: Job, key: str, result: Result) -> bool:
        if self.lookup.last_build(node.name).get("key") != key:
            inputs = inputs_of(node, job.toolchain, self._results)
            self.lookup.record_inputs(node, with_files(inputs, job.source.files), job.source.tree.id)
        return self.lookup.record(node.name, key, result)

    def _check(self, name: str) -> None:
        node, output = self.graph[name], self.outputs[name]
        passed, outcome = self.lookup.checks_record(node, output.key, self._results), output.outcome
        if node.checks and not passed.exists():
            if name in self.compiled or not self.lookup.passed_elsewhere(name, passed):
                self.executor.check(output.job, node.checks, output.artifact)
                outcome = outcome or "checked"
            write_record(passed, {"artifact": output.artifact.id})
        if outcome:
            self.record_run(name)
        if cache := self.options.push_to:
            with cache.pushing(name):
                push_result(cache, name, output.key, output.result, output.artifact, passed, self._emit)
                # A key needs the source, so with it a newcomer asks nobody else.
                self.checkouts.push(cache, node)
        self._emit(Finished(name, outcome))

    def _expect(self, node: Node) -> None:
        self._emit(Expected(node.name, costs.seconds_for(costs.cost_of(self._store, node), self.executor.jobs)))
