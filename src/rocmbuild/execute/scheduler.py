"""Runs tasks, each as soon as those that it waits for have succeeded."""

import heapq
import queue
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from rocmbuild.errors import BabsError, Reason, Stopped, from_os_error
from rocmbuild.events import Emit, Failed, Finished
from rocmbuild.host.process import stopping

Failures = dict[str, BabsError]
# Seconds before the next task starts. Look-ups end sooner, and side by side they would only fight over the GIL.
_HEAD_START = 0.01


@dataclass(frozen=True, eq=False)
class Pool:
    """One kind of work on recipes, and how many of them it takes at once."""

    work: Callable[[str], object]
    width: int


@dataclass(frozen=True, eq=False)
class Task:
    recipe: str
    pool: Pool
    after: Sequence["Task"] = ()


def run_all(tasks: list[Task], keep_going: bool, emit: Emit) -> Failures:
    """`tasks` has the most urgent first. Without `keep_going`, the first failure stops the rest."""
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
    """Which task may start next."""

    def __init__(self, tasks: list[Task]) -> None:
        self.room = {task.pool: task.pool.width for task in tasks}
        self._tasks = tasks
        self._unmet = [len(task.after) for task in tasks]
        self._ready: dict[Pool, list[int]] = {pool: [] for pool in self.room}
        self._followers: dict[Task, list[int]] = defaultdict(list)
        for rank, task in enumerate(tasks):
            for earlier in task.after:
                self._followers[earlier].append(rank)
            if not task.after:
                self._ready[task.pool].append(rank)

    def take(self) -> Task | None:
        for pool, ready in self._ready.items():
            if ready and self.room[pool]:
                self.room[pool] -= 1
                return self._tasks[heapq.heappop(ready)]
        return None

    def end(self, task: Task, succeeded: bool) -> None:
        self.room[task.pool] += 1
        for rank in self._followers[task] if succeeded else ():
            self._unmet[rank] -= 1
            if not self._unmet[rank]:
                heapq.heappush(self._ready[self._tasks[rank].pool], rank)


def require_none(failures: Failures, consequence: str = "", advice: str = "") -> None:
    if failures:
        error = BabsError(Reason.FAILED, f"{', '.join(failures)} failed. {consequence}".strip(), advice)
        error.exit_status = max(failure.exit_status for failure in failures.values())
        raise error
