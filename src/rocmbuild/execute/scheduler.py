"""Runs tasks, each as soon as those that it waits for have succeeded."""

import heapq
import queue
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from graphlib import TopologicalSorter

from rocmbuild.errors import BabsError, Reason, Stopped, from_os_error
from rocmbuild.events import Emit, Failed, Finished
from rocmbuild.host.process import stopping

Failures = dict[str, BabsError]
# Seconds before the next task starts. Look-ups end sooner, and side by side they would only fight over the GIL.
_HEAD_START = 0.01


@dataclass(frozen=True, eq=False)
class Pool:
    """One kind of work, such as fetching. `width` is the number of recipes that it may work on at once."""

    work: Callable[[str], object]
    width: int


@dataclass(frozen=True, eq=False)
class Task:
    recipe: str
    pool: Pool
    after: Sequence["Task"] = ()


def run_all(tasks: list[Task], keep_going: bool, emit: Emit) -> Failures:
    """Runs `tasks`, which are sorted by urgency. Without `keep_going`, the first failure stops the rest."""
    ready = ReadyQueue(tasks)
    ended: queue.SimpleQueue[Future[object]] = queue.SimpleQueue()
    running: dict[Future[object], Task] = {}
    failures: Failures = {}
    with ThreadPoolExecutor(sum(ready.room.values()) or 1) as threads:
        try:
            while True:
                if due := None if stopping.is_set() else ready.take():
                    running[future := threads.submit(due.pool.work, due.recipe)] = due
                    future.add_done_callback(ended.put)
                if not running:
                    break
                try:
                    task = running.pop(future := ended.get(timeout=_HEAD_START if due else None))
                except queue.Empty:
                    continue
                ready.end(task, succeeded=not future.exception())
                try:
                    future.result()
                except Stopped:
                    emit(Finished(task.recipe, "stopped"))
                except (BabsError, OSError) as error:
                    failures[task.recipe] = error if isinstance(error, BabsError) else from_os_error(error)
                    emit(Failed(task.recipe, failures[task.recipe]))
                    if not keep_going:
                        stopping.set()
        except BaseException:
            stopping.set()
            raise
    stopping.clear()
    return failures


def for_each(names: Iterable[str], work: Callable[[str], object], width: int, emit: Emit) -> Failures:
    """Does independent work on each recipe, and goes on after a failure."""
    pool = Pool(work, width)
    return run_all([Task(name, pool) for name in names], keep_going=True, emit=emit)


class ReadyQueue:
    """Decides which task starts next. Of those that are ready in a pool, the earliest in `tasks` goes first."""

    def __init__(self, tasks: list[Task]) -> None:
        self.room = {task.pool: task.pool.width for task in tasks}
        self._ranks = {task: rank for rank, task in enumerate(tasks)}
        self._ready: dict[Pool, list[tuple[int, Task]]] = {pool: [] for pool in self.room}
        self._order = TopologicalSorter({task: task.after for task in tasks})
        self._order.prepare()

    def take(self) -> Task | None:
        for task in self._order.get_ready():
            heapq.heappush(self._ready[task.pool], (self._ranks[task], task))
        for pool, ready in self._ready.items():
            if ready and self.room[pool]:
                self.room[pool] -= 1
                return heapq.heappop(ready)[1]
        return None

    def end(self, task: Task, succeeded: bool) -> None:
        self.room[task.pool] += 1
        if succeeded:
            self._order.done(task)


def require_none(failures: Failures, consequence: str = "", advice: str = "") -> None:
    if failures:
        error = BabsError(Reason.FAILED, f"{', '.join(failures)} failed. {consequence}".strip(), advice)
        error.exit_status = max(failure.exit_status for failure in failures.values())
        raise error
