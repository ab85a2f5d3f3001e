"""Watches a build's processes: fits the pool to the memory that is left, and replaces lost tokens."""

import contextlib
import os
import threading
from collections import Counter, deque

import psutil

from rocmbuild.events import Emit, Notice, Sampled
from rocmbuild.execute.jobserver import Jobserver
from rocmbuild.host import machine

_SECONDS = 0.5
_SAMPLES_TO_BE_SURE = 4


class Monitor(threading.Thread):
    def __init__(self, pool: Jobserver, emit: Emit) -> None:
        super().__init__(daemon=True)
        self.finished = threading.Event()
        self._pool = pool
        self._emit = emit
        self._idle_tokens: deque[int] = deque([0], _SAMPLES_TO_BE_SURE)
        self._reserve = min(machine.memory() // 6, 2 * machine.GIB)

    def run(self) -> None:
        while not self.finished.wait(_SECONDS):
            sample, side_jobs = _sample_children()
            self._emit(sample)
            self._fit_to_memory(machine.free_memory())
            self._find_lost_tokens(side_jobs)

    def _fit_to_memory(self, free: int) -> None:
        pool = self._pool
        if free < self._reserve and pool.ceiling > 1:
            self._emit(Notice("Memory is running low, so fewer jobs run until there is more."))
            pool.set_ceiling(min(pool.ceiling, pool.in_use()) - 1)
        elif free > 2 * self._reserve and pool.ceiling < pool.size:
            pool.set_ceiling(pool.ceiling + 1)

    def _find_lost_tokens(self, side_jobs: int) -> None:
        """Replaces the tokens that tools have taken, but for which no process has been running lately."""
        self._idle_tokens.append(self._pool.with_tools() - side_jobs)
        if (lost := min(self._idle_tokens)) > 0:
            self._pool.replace_lost(lost)
            self._idle_tokens.append(0)


def _sample_children() -> tuple[Sampled, int]:
    """Returns what babs's descendants use, and how many of them work beyond one for each command that it started."""
    cpu_seconds, memory, children = sum(os.times()[:4]), 0, Counter[int]()
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error), child.oneshot():
            cpu_seconds += sum(child.cpu_times()[:4])
            memory += child.memory_info().rss
            children[child.ppid()] += 1
    return Sampled(cpu_seconds, memory), sum(count - 1 for parent, count in children.items() if parent != os.getpid())
