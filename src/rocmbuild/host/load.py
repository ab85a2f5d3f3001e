"""What this process's descendants are using."""

import contextlib
import os
from dataclasses import dataclass

import psutil

from rocmbuild.host import guard


@dataclass(frozen=True)
class Load:
    cpu_seconds: float  # since babs started, those that have ended included
    memory: int
    jobs: int  # processes that have no child of their own


def sample_children() -> Load:
    cpu_seconds, memory, alive, parents = sum(os.times()[:4]), 0, set(), set()
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error), child.oneshot():
            cpu_seconds += sum(child.cpu_times()[:4])
            memory += child.memory_info().rss
            parents.add(child.ppid())
            if child.ppid() != os.getpid() or guard.__file__ not in child.cmdline():
                alive.add(child.pid)
    return Load(cpu_seconds, memory, len(alive - parents))
