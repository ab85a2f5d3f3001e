"""Which of a cluster's workers may build, and which builds what."""

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass

from distributed import Client

from rocmbuild.errors import BabsError, Reason, Stopped
from rocmbuild.events import Emit, Notice
from rocmbuild.execute import worker
from rocmbuild.host.process import stopping
from rocmbuild.model.recipe import Cost


@dataclass(frozen=True)
class Worker:
    address: str
    name: str
    cores: int
    memory_mb: int


class WorkerPool:
    """Lends the largest idle worker to the most urgent recipe that fits in its memory."""

    def __init__(self, client: Client, needs: worker.Needs, emit: Emit) -> None:
        self._client = client
        self._needs = needs
        self._expected = needs.as_found_here()
        self._emit = emit
        self._known: dict[str, Worker | None] = {}
        self._busy: set[Worker] = set()
        self._waiting: dict[str, tuple[float, Cost]] = {}
        self._lock = threading.Lock()

    def present(self) -> dict[str, int]:
        """Each worker's address and threads."""
        if self._client.status != "running":
            raise BabsError(
                Reason.CLUSTER_UNREACHABLE, "the Dask scheduler is gone", "Start it again; `babs build` resumes."
            )
        return dict(self._client.nthreads())

    @contextlib.contextmanager
    def lend(self, recipe: str, cost: Cost, priority: float) -> Iterator[Worker]:
        with self._lock:
            self._waiting[recipe] = (priority, cost)
        try:
            while not (lent := self._take(recipe, cost)):
                if stopping.wait(0.2):
                    raise Stopped
        finally:
            with self._lock:
                del self._waiting[recipe]
        try:
            yield lent
        finally:
            self._busy.discard(lent)

    def _take(self, recipe: str, cost: Cost) -> Worker | None:
        with self._lock:
            present = self.present()
            for address in present.keys() - self._known.keys():
                self._known[address] = self._vet(address, present[address])
            fit = [each for address in present if (each := self._known[address])]
            if not present:
                self._emit(Notice("Waiting for a worker to join the cluster."))
            elif not any(each.memory_mb >= cost.memory_mb for each in fit):
                why = f"has the {cost.memory_mb} MB that one job needs" if fit else "would give this host's keys"
                raise BabsError(Reason.NO_WORKER, f"no worker {why}", "Add one that does, or build without --cluster.")
            for idle in sorted(set(fit) - self._busy, key=lambda each: (-each.cores, -each.memory_mb)):
                claims = {
                    name: priority for name, (priority, its) in self._waiting.items() if its.memory_mb <= idle.memory_mb
                }
                if max(claims, key=claims.__getitem__, default=None) == recipe:
                    self._busy.add(idle)
                    return idle
        return None

    def _vet(self, address: str, threads: int) -> Worker | None:
        name = str(self._client.scheduler_info(n_workers=-1)["workers"].get(address, {}).get("name", address))
        try:
            found, cores, memory = self._client.run(worker.describe, self._needs, workers=[address])[address]
            unlike = [
                f"its {what} is {found.get(what)}, not {ours}"
                for what, ours in self._expected.items()
                if found.get(what) != ours
            ]
        except Exception as error:  # no babs there, no such compiler, or it has just left
            unlike = [str(error)]
        if unlike:
            self._emit(Notice(f"The worker {name} is left out: {'; '.join(unlike)}."))
            return None
        return Worker(address, name, min(threads, cores), memory // 10**6)
