"""The host's distribution, cores and memory."""

import os
import platform
from functools import cache
from pathlib import Path

import psutil

GIB = 1 << 30
MEMORY_PER_JOB = 2 * GIB


@cache
def os_release() -> dict[str, str]:
    try:
        return platform.freedesktop_os_release()
    except OSError:
        return {"ID": "linux"}


def distribution() -> str:
    release = os_release()
    # Rolling distributions put a date in VERSION_ID, and a routine update must rebuild nothing.
    version = "" if release.get("BUILD_ID") == "rolling" else release.get("VERSION_ID", "")
    return f"{release['ID']} {version}".strip()


def glibc() -> str:
    return platform.libc_ver()[1] or "0"


def cores() -> int:
    return len(os.sched_getaffinity(0))


def memory() -> int:
    """The bytes that this process may use, cgroup limits included."""
    limits = [psutil.virtual_memory().total]
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        root, name = ("memory", "memory.limit_in_bytes") if "memory" in controllers else ("", "memory.max")
        for folder in (Path(group), *Path(group).parents):
            limit = Path(f"/sys/fs/cgroup/{root}{folder}/{name}")
            if limit.exists() and (value := limit.read_text().strip()).isdigit():
                limits.append(int(value))
    return min(limits)


def swap() -> int:
    return psutil.swap_memory().total


def default_jobs() -> int:
    return max(1, min(cores(), memory() // MEMORY_PER_JOB))
