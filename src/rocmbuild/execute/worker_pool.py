"""Which of a cluster's workers may build, and which builds what.

Dask's `resources=` and `priority=` do not serve here. It binds such a task to a worker when it is submitted, and a
worker with many threads never looks busy, so a recipe would wait for hours behind another while workers stand idle.
"""

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass

from distributed import Client

from rocmbuild.errors import BabsError, Reason, Stopped
from rocmbuild.events import Emit, Notice
from rocmbuild.execute import worker
from rocmbuild.execute.encryption import require_private_worker
from rocmbuild.host.process import stopping
from rocmbuild.model.recipe import Cost


@dataclass(frozen=True)
class Worker:
    address: str
    name: str
    cores: int
    memory_mb: int


class WorkerPool:
    """Gives the largest idle worker to the recipe of highest priority that fits in its memory.

    A worker that no recipe waits for may be lent to help another, and is recalled when one does.
    """

    def __init__(self, client: Client, needs: worker.Needs, emit: Emit) -> None:
        self._client = client
        self._needs = needs
        self._expected = needs.host_facts()
        self._emit = emit
        self._known: dict[str, Worker | None] = {}
        self._busy: set[Worker] = set()
        self._waiting: dict[str, tuple[float, Cost]] = {}
        self._recallable: set[Worker] = set()
        self._lock = threading.Lock()

    def connected(self) -> dict[str, int]:
        """Returns the number of threads of each worker, by its address."""
        with contextlib.suppress(Exception):  # Dask has many kinds for a lost connection
            if self._client.status == "running":
                return dict(self._client.nthreads())
        advice = "Start it and its workers again. The same command then resumes, and keeps what was built."
        raise BabsError(Reason.CLUSTER_UNREACHABLE, "the connection to the Dask scheduler was lost", advice)

    @contextlib.contextmanager
    def acquire(self, recipe: str, cost: Cost, priority: float) -> Iterator[Worker]:
        with self._lock:
            self._waiting[recipe] = (priority, cost)
        try:
            has_recalled = False
            while not (chosen := self._try_acquire(recipe, cost)):
                has_recalled = has_recalled or self._recall(cost)
                if stopping.wait(0.2):
                    raise Stopped
        finally:
            with self._lock:
                del self._waiting[recipe]
        try:
            yield chosen
        finally:
            self.release(chosen)

    def lend(self, cost: Cost, excepted: set[Worker]) -> list[Worker]:
        with self._lock:
            lent = [
                idle
                for idle in set(self._usable(self.connected())) - self._busy - excepted
                if cost.memory_mb <= idle.memory_mb and not self._claims_on(idle)
            ]
            self._busy.update(lent)
            self._recallable.update(lent)
        return lent

    def is_recalled(self, lent: Worker) -> bool:
        return lent not in self._recallable

    def release(self, busy: Worker) -> None:
        with self._lock:
            self._busy.discard(busy)
            self._recallable.discard(busy)

    def _recall(self, cost: Cost) -> bool:
        with self._lock:
            fitting = [lent for lent in self._recallable if cost.memory_mb <= lent.memory_mb]
            self._recallable.difference_update(fitting[:1])
        return bool(fitting)

    def _usable(self, connected: dict[str, int]) -> list[Worker]:
        for address in connected.keys() - self._known.keys():
            self._known[address] = self._examine(address, connected[address])
        return [each for address in connected if (each := self._known[address])]

    def _claims_on(self, idle: Worker) -> dict[str, float]:
        return {name: priority for name, (priority, its) in self._waiting.items() if its.memory_mb <= idle.memory_mb}

    def _try_acquire(self, recipe: str, cost: Cost) -> Worker | None:
        with self._lock:
            usable = self._usable(connected := self.connected())
            if not connected:
                self._emit(Notice("Waiting for a worker to join the cluster."))
            elif not any(each.memory_mb >= cost.memory_mb for each in usable):
                why = f"has the {cost.memory_mb} MB that one job needs" if usable else "can be used"
                raise BabsError(Reason.NO_WORKER, f"no worker {why}", "Add one that does, or build without --cluster.")
            for idle in sorted(set(usable) - self._busy, key=lambda each: (-each.cores, -each.memory_mb)):
                claims = self._claims_on(idle)
                if max(claims, key=claims.__getitem__, default=None) == recipe:
                    self._busy.add(idle)
                    return idle
        return None

    def _examine(self, address: str, threads: int) -> Worker | None:
        name = str(self._client.scheduler_info(n_workers=-1)["workers"].get(address, {}).get("name", address))
        try:
            require_private_worker(self._client, address)
            found, cores, memory = self._client.run(worker.describe, self._needs, workers=[address])[address]
            differences = [
                f"its {what} is {found.get(what)}, not {ours}"
                for what, ours in self._expected.items()
                if found.get(what) != ours
            ]
        except Exception as error:  # no TLS, no babs there, no such compiler, or it has just left
            differences = [str(error)]
        if differences:
            self.connected()  # the fault may be the scheduler's
            self._emit(Notice(f"The worker {name} is left out: {'; '.join(differences)}."))
            return None
        return Worker(address, name, min(threads, cores), memory // 10**6)
