"""What runs on a Dask worker: one recipe's build at a time, in a workspace of the worker's own."""

import contextlib
import platform
import sys
import threading
import zlib
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from distributed import Event as Flag
from distributed import get_client, get_worker

from rocmbuild import metadata
from rocmbuild.build.fixed_inputs import environment_hash, tool_versions
from rocmbuild.build.job import Job
from rocmbuild.build.key import REVISION
from rocmbuild.build.sandbox import SourceChanged
from rocmbuild.build.source_dir import BuildSource
from rocmbuild.cache.backends import Backend
from rocmbuild.cache.binary_cache import BinaryCache
from rocmbuild.cache.builds import pull_artifact
from rocmbuild.cache.signing import Keys
from rocmbuild.errors import BabsError, Stopped, from_os_error
from rocmbuild.events import Emit, Event, Notice, Progressed, Started
from rocmbuild.execute import sharing
from rocmbuild.execute.local import PHASES, Built, LocalExecutor
from rocmbuild.host import llvm, machine, packages, tools
from rocmbuild.host.process import stopping, tail
from rocmbuild.model.recipe import Cost
from rocmbuild.records import Record
from rocmbuild.store.artifacts import Store
from rocmbuild.store.source_tree import SourceTree
from rocmbuild.store.tree import remove
from rocmbuild.workspace.mutex import exclusive
from rocmbuild.workspace.paths import Workspace, cache_folder

FORWARDED = {kind.__name__: kind for kind in (Started, Progressed, Notice)}
_MAX_LOG_BYTES = 32 << 20
_ONE_AT_A_TIME = threading.Lock()  # or a task that is being stopped would stop the next one too


@dataclass(frozen=True)
class Needs:
    """The tools and packages that a build takes from its host."""

    compiler: str | None
    python: str | None
    llvm: Path | None
    llvm_major: str
    packages: list[str]

    def host_facts(self) -> dict[str, str]:
        """Describes this host. A worker with the same description as the client can build for it."""
        compiler = tools.find_compiler(self.compiler)
        found_llvm = llvm.llvm_in(self.llvm, self.llvm_major) if self.llvm else None
        return {
            "babs": f"{metadata.version()} {REVISION}",
            "build environment": f"{environment_hash()} {sys.getfilesystemencoding()}",
            **tool_versions(),
            "distribution": f"{machine.distribution()} {platform.machine()}",
            "compiler": compiler.identity if compiler else "none",
            "Python": python.abi if self.python and (python := tools.find_python(self.python)) else "none",
            "LLVM": found_llvm.series if found_llvm and not found_llvm.missing else "none",
            "list of missing packages": " ".join(packages.missing(self.packages)) or "empty",
        }


@dataclass(frozen=True)
class BuildRequest:
    """A job for a worker. Its archives come with their hashes, so the worker needs no trusted keys."""

    job: Job
    clean: bool
    cost: Cost
    needs: Needs
    cache: Backend
    source: Record
    dependencies: dict[str, Record]
    wheels: dict[str, Record]
    topic: str
    seconds: dict[str, float]  # what each object took before
    channel: str = ""  # if other workers may help


@dataclass(frozen=True)
class Report:
    """What a worker sends back, whether or not the build succeeded."""

    outcome: tuple[Built, Record] | Exception  # the record names the artifact's archive in the shared cache
    logs: dict[str, bytes]
    workspace: Workspace  # the worker's own, whose paths an error names
    seconds: dict[str, float]


def describe(needs: Needs) -> tuple[dict[str, str], int, int]:
    return needs.host_facts(), machine.cores(), machine.memory()


def execute(request: BuildRequest, cores: int) -> Report:
    worker, name = get_worker(), request.job.name
    workspace = _own_workspace()

    def emit(event: Event) -> None:
        if type(event).__name__ in FORWARDED:
            worker.log_event(request.topic, [name, type(event).__name__, *astuple(event)])

    outcome: tuple[Built, Record] | Exception
    with _ONE_AT_A_TIME, exclusive(workspace, emit), _stopped_when_cancelled():
        remove(workspace.log(name, "").parent)
        try:
            outcome = _build(request, workspace, cores, emit)
        except (BabsError, SourceChanged, Stopped) as error:
            outcome = error
        except OSError as error:
            outcome = from_os_error(error)
        logs = {phase: workspace.log(name, phase) for phase in PHASES}
        packed = {phase: zlib.compress(tail(log, _MAX_LOG_BYTES)) for phase, log in logs.items() if log.exists()}
    return Report(outcome, packed, workspace, request.seconds)


def assist(request: BuildRequest, cores: int, recall: str) -> None:
    """Compiles for the worker that builds the recipe. `recall` names the flag that asks it to leave."""
    workspace, client = _own_workspace(), get_client()

    def emit(event: Event) -> None:
        """The display follows the leader."""

    with _ONE_AT_A_TIME, exclusive(workspace, emit), _stopped_when_cancelled(), contextlib.suppress(Stopped):
        remove(workspace.log(request.job.name, "").parent)
        with (
            _received(request, workspace, cores, emit) as (job, store, _),
            contextlib.closing(LocalExecutor(workspace, store, cores, emit)) as executor,
            contextlib.closing(sharing.Channel(request.channel, client)) as channel,
        ):
            sharing.assist(executor, job, request.cost, channel, str(get_worker().name), Flag(recall, client))


def _own_workspace() -> Workspace:
    return Workspace(Path(get_worker().local_directory).resolve() / "babs")


def _build(request: BuildRequest, workspace: Workspace, cores: int, emit: Emit) -> tuple[Built, Record]:
    with _received(request, workspace, cores, emit) as (job, store, cache):
        if request.channel:
            with (
                contextlib.closing(sharing.Leader(workspace, store, cores, emit)) as leader,
                contextlib.closing(sharing.Channel(request.channel, get_client())) as channel,
            ):
                built = leader.lead(job, request.clean, request.cost, channel, request.seconds)
        else:
            with contextlib.closing(LocalExecutor(workspace, store, cores, emit)) as executor:
                built = executor.build(job, request.clean, request.cost, priority=0)
    return built, cache.upload(built.artifact.root, built.artifact.files)


@contextlib.contextmanager
def _received(
    request: BuildRequest, workspace: Workspace, cores: int, emit: Emit
) -> Iterator[tuple[Job, Store, BinaryCache]]:
    """Yields the job with its inputs on this host."""
    store, job = Store(cache_folder()), request.job
    cache = BinaryCache(request.cache, Keys([], None), store, emit)
    with store.scratch() as scratch:
        wheels = {pin: scratch / f"wheel-{index}" for index, pin in enumerate(request.wheels)}
        for pin, folder in wheels.items():
            cache.download(request.wheels[pin], folder)
        cache.download(request.source, scratch / "source")
        compiler = tools.find_compiler(request.needs.compiler)
        python = job.toolchain.python
        if python and python.path.is_absolute():  # else it is among the dependencies
            python = tools.find_python(request.needs.python)
        assert compiler
        here = replace(
            job,
            root=workspace.builddir(job.name),
            source=BuildSource(SourceTree(scratch / "source", scratch / "memo.json"), {}),
            dependencies={
                name: pull_artifact(cache, store, part.id, request.dependencies[name])
                for name, part in job.dependencies.items()
            },
            toolchain=tools.Toolchain(compiler, python),
            wheels=wheels,
            jobs=cores,
        )
        if here.source.files != job.source.files:
            raise SourceChanged
        yield here, store, cache


@contextlib.contextmanager
def _stopped_when_cancelled() -> Iterator[None]:
    """Dask cannot stop a running task. It only marks one that nobody waits for any more."""
    worker, over = get_worker(), threading.Event()
    task = worker.state.tasks[worker.get_current_task()]

    def watch() -> None:
        while not over.wait(0.3):
            if task.state == "cancelled":
                stopping.set()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()
        stopping.clear()
