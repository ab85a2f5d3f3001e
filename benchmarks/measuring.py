"""Runs babs and other commands, and says what they took."""

import contextlib
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

BABS = [sys.executable, "-Im", "rocmbuild"]
CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Took:
    wall: float
    cpu: float
    own_memory: int
    output: str


def measure(*command, cwd=None, env=None, status=0):
    with os.fdopen(os.memfd_create("output"), "w+") as output:
        start, own_memory = time.monotonic(), 0
        child = subprocess.Popen(list(map(str, command)), cwd=cwd, env=env, stdout=output, stderr=output)
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            with contextlib.suppress(psutil.Error):
                own_memory = max(own_memory, psutil.Process(child.pid).memory_info().rss)
            time.sleep(min(0.2, 0.002 + (time.monotonic() - start) / 200))
        wall, child.returncode = time.monotonic() - start, os.waitstatus_to_exitcode(ended[1])
        output.seek(0)
        output = output.read()
    if child.returncode != status:
        sys.exit(f"{command} ended with {child.returncode}:\n{output[-3000:]}")
    return Took(wall, ended[2].ru_utime + ended[2].ru_stime, own_memory, output)


def median_wall(run):
    return statistics.median(run().wall for _ in range(7))


class Workspace:
    """With a store of its own unless it is given one, and no ccache."""

    def __init__(self, folder, cache=None):
        self.root = folder
        self.cache = cache or folder.with_name(f"{folder.name}-cache")
        self.env = os.environ | {"XDG_CACHE_HOME": str(self.cache), "CCACHE_DISABLE": "1"}
        (folder / "recipes").mkdir(parents=True)

    def babs(self, *arguments, under=(), status=0):
        return measure(*under, *BABS, "-C", self.root, *arguments, env=self.env, status=status)

    def no_op(self):
        time.sleep(2)  # babs reads files again while their change times are this recent
        return median_wall(lambda: self.babs("build"))


@contextlib.contextmanager
def memory_limit(limit):
    """The words that start a command in a cgroup with that limit and no swap."""
    own = next((line for line in Path("/proc/self/cgroup").read_text().split() if ":memory:" in line), None)
    if not own:  # cgroup v2
        yield ["systemd-run", "--user", "--scope", "-p", f"MemoryMax={limit}", "-p", "MemorySwapMax=0"]
        return
    (group := Path(f"/sys/fs/cgroup/memory{own.rpartition(':')[2]}/babs-benchmark")).mkdir()
    try:
        (group / "memory.limit_in_bytes").write_text(str(limit))
        (group / "memory.swappiness").write_text("0")
        yield ["sh", "-ec", 'echo $$ >"$0/cgroup.procs"; exec "$@"', group]
    finally:
        group.rmdir()
