"""What this process's descendants are using."""

import contextlib
import os
from collections import Counter
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Load:
    cpu_seconds: float  # since babs started, those that have ended included
    memory: int
    side_jobs: int  # the processes at work, beyond one for each command that babs started


def sample_children() -> Load:
    cpu_seconds, memory, children = sum(os.times()[:4]), 0, Counter[int]()
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error), child.oneshot():
            cpu_seconds += sum(child.cpu_times()[:4])
            memory += child.memory_info().rss
            children[child.ppid()] += 1
    return Load(cpu_seconds, memory, sum(count - 1 for parent, count in children.items() if parent != os.getpid()))
