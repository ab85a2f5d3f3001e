"""Builds on the workers of a Dask cluster. Keys, checks and the install stay on this host."""

import asyncio
import contextlib
import logging
import uuid
import zlib
from concurrent.futures import CancelledError
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from distributed import Client, Event, Future, KilledWorker

from rocmbuild.build.job import Job
from rocmbuild.build.sandbox import SourceChanged
from rocmbuild.cache.binary_cache import BinaryCache
from rocmbuild.cache.builds import pull_artifact
from rocmbuild.errors import BabsError, Reason, Stopped, UsageError
from rocmbuild.events import Emit, Notice
from rocmbuild.execute import worker
from rocmbuild.execute.encryption import require_private, require_private_scheduler
from rocmbuild.execute.host_packages import needed_packages
from rocmbuild.execute.local import PHASES, Built, LocalExecutor
from rocmbuild.execute.sharing import Channel, is_worth_sharing
from rocmbuild.execute.worker_pool import Worker, WorkerPool
from rocmbuild.host.process import stopping
from rocmbuild.host.tools import Compiler
from rocmbuild.model.node import LLVM
from rocmbuild.model.recipe import Cost
from rocmbuild.model.settings import Settings
from rocmbuild.records import Record, read_record, write_disposable, write_whole
from rocmbuild.resolve.selection import Selection
from rocmbuild.store.artifacts import Artifact, Store
from rocmbuild.store.tree import remove
from rocmbuild.workspace.paths import Workspace

_MAX_LOST_WORKERS = 3


class ClusterExecutor(LocalExecutor):
    def __init__(
        self,
        workspace: Workspace,
        store: Store,
        jobs: int,
        emit: Emit,
        cache: BinaryCache | None,
        address: str,
        needs: worker.Needs,
    ) -> None:
        if not cache:
            advice = "Set `cache:` in babs.yaml to a folder or URL that every worker can read and write."
            raise UsageError(
                Reason.NO_CACHE, "--cluster needs a shared cache, which the artifacts pass through", advice
            )
        super().__init__(workspace, store, jobs, emit)
        self.width = 256
        self._cache = cache
        self._needs = needs
        self._client = _connect(address)
        self._workers = WorkerPool(self._client, self._needs, emit)
        self._archives: dict[str, Record] = {}
        self._running: set[str] = set()
        self._topic = f"babs-{uuid.uuid4().hex}"
        self._client.subscribe_topic(self._topic, self._forward)

    def close(self) -> None:
        with contextlib.suppress(Exception):  # the scheduler may be gone
            self._client.close()
        super().close()

    def build(self, job: Job, clean: bool, cost: Cost, priority: float) -> Built:
        if job.name == LLVM and self._needs.llvm:  # only a link to this host's
            return super().build(job, clean, cost, priority)
        if not job.source.is_current():
            raise SourceChanged
        times = self.store.root / "costs/objects" / f"{job.name}.json"
        request = worker.BuildRequest(
            job=job,
            clean=clean,
            cost=cost,
            needs=self._needs,
            cache=self._cache.backend,
            source=self._cache.upload_files({path: job.source.locate(path) for path in job.source.files}),
            dependencies={name: self._archive_of(part) for name, part in job.dependencies.items()},
            wheels={pin: self._cache.upload(folder) for pin, folder in job.wheels.items()},
            topic=self._topic,
            seconds=read_record(times).get("seconds", {}),
        )
        for _ in range(_MAX_LOST_WORKERS):
            with self._workers.acquire(job.name, cost, priority) as chosen:
                if report := self._send(request, chosen):
                    if report.seconds:
                        write_disposable(times, {"seconds": report.seconds})
                    return self._receive(job, report, chosen)
            self.emit(Notice(f"The worker {chosen.name} was lost; {job.name} runs again on another."))
        raise BabsError(
            Reason.WORKER_LOST, f"{_MAX_LOST_WORKERS} workers were lost while they built it", "See their logs."
        )

    def _archive_of(self, artifact: Artifact) -> Record:
        if artifact.id not in self._archives:
            self._archives[artifact.id] = self._cache.upload(artifact.root, artifact.files)
        return self._archives[artifact.id]

    def _send(self, request: worker.BuildRequest, chosen: Worker) -> worker.Report | None:
        """Runs the request on a worker. Returns None if the worker is lost."""
        self._running.add(request.job.name)
        future = helpers = None
        try:
            if is_worth_sharing(request.job, request.cost) and len(self._workers.connected()) > 1:
                request = replace(request, channel=f"babs-{uuid.uuid4().hex}")
                helpers = Helpers(self._client, self._workers, request, self.emit)
            future = self._client.submit(worker.execute, request, chosen.cores, workers=[chosen.address], pure=False)
            while chosen.address in self._workers.connected():
                if stopping.is_set():
                    raise Stopped
                with contextlib.suppress(TimeoutError, asyncio.TimeoutError):
                    return cast(worker.Report, future.result(timeout=0.5))
                if helpers:
                    helpers.tend()
        except Exception as error:
            self._workers.connected()  # raises if the cause is a lost scheduler
            if not isinstance(error, KilledWorker | CancelledError):
                raise
        finally:
            self._running.discard(request.job.name)
            if future:
                future.release()
            if helpers:
                helpers.close()
        return None

    def _receive(self, job: Job, report: worker.Report, chosen: Worker) -> Built:
        for phase in PHASES[1:]:
            remove(log := self.workspace.log(job.name, phase))
            if phase in report.logs:
                write_whole(log, zlib.decompress(report.logs[phase]))
        outcome = report.outcome
        if isinstance(outcome, BabsError):
            there = replace(job, root=report.workspace.builddir(job.name))
            message = outcome.message.replace(str(report.workspace.log(job.name, "").parent), str(log.parent))
            message = job.source.name_originals(message, there.source_dir, self.workspace.checkout(""))
            outcome.message = f"on {chosen.name}: {message}"
            outcome.log = log.with_name(outcome.log.name) if outcome.log else None
        if isinstance(outcome, Exception):
            raise outcome
        built, archive = outcome
        self._archives[built.artifact.id] = archive
        return replace(built, artifact=pull_artifact(self._cache, self.store, built.artifact.id, archive))

    def _forward(self, logged: tuple[float, Any]) -> None:
        recipe, kind, *fields = logged[1]
        if recipe in self._running or kind == Notice.__name__:  # an event may arrive after its result
            self.emit(worker.FORWARDED[kind](*fields))


class Helpers:
    """Keeps idle workers compiling for one recipe."""

    def __init__(self, client: Client, pool: WorkerPool, request: worker.BuildRequest, emit: Emit) -> None:
        self._client = client
        self._pool = pool
        self._request = request
        self._emit = emit
        self._channel = Channel(request.channel, client)
        self._working: dict[Worker, tuple[Future, Event]] = {}
        self._done: set[Worker] = set()

    def tend(self) -> None:
        connected, name = self._pool.connected(), self._request.job.name
        for helper, (future, recall) in list(self._working.items()):
            is_lost = helper.address not in connected
            if not (is_lost or future.done()):
                if self._pool.is_recalled(helper):
                    recall.set()
                continue
            if not self._pool.is_recalled(helper):  # a recalled one may come back
                self._done.add(helper)
                if why := "it was lost" if is_lost or future.cancelled() else future.exception():
                    self._emit(Notice(f"{name} goes on without the help of {helper.name}: {why}"))
            self._dismiss(helper)
        for helper in self._pool.lend(self._request.cost, self._done):
            recall = Event(client=self._client)
            arguments = (self._request, helper.cores, recall.name)
            future = self._client.submit(worker.assist, *arguments, workers=[helper.address], pure=False)
            self._working[helper] = future, recall

    def close(self) -> None:
        for helper in list(self._working):
            self._dismiss(helper)
        self._channel.close()

    def _dismiss(self, helper: Worker) -> None:
        self._working.pop(helper)[0].release()
        self._pool.release(helper)


def needs_of(selection: Selection, compiler: Compiler, settings: Settings, llvm_major: str) -> worker.Needs:
    llvm = selection.recipes[LLVM].env.get("LLVM_ROOT") if LLVM in selection.recipes else None
    return worker.Needs(
        compiler=str(compiler.cc) if settings.host_compiler else None,
        python=str(selection.host_python.path) if selection.host_python else None,
        llvm=Path(llvm) if llvm else None,
        llvm_major=llvm_major,
        packages=sorted(needed_packages(selection, settings) - {"git"}),
    )


def _connect(address: str) -> Client:
    for name in ("distributed", "distributed.client"):  # or it logs tracebacks of what babs reports in a line
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    try:
        require_private([address])
        client = Client(address, timeout=10, set_as_default=False)
        try:
            require_private_scheduler(client)
        except Exception:
            client.close()
            raise
        return client
    except BabsError:
        raise
    except Exception as error:  # a refusal, a wrong address or missing TLS settings
        advice = "Start `dask scheduler` there. A tls:// address needs Dask's TLS settings here too."
        raise BabsError(
            Reason.CLUSTER_UNREACHABLE, f"cannot reach a Dask scheduler at {address}: {error}", advice
        ) from error
