"""The host's distribution, cores and memory."""

import math
import os
import platform
import re
from functools import cache
from pathlib import Path

import psutil

GIB = 1 << 30
_OS_RELEASE_FILES = [Path("/etc/os-release"), Path("/usr/lib/os-release")]
_CGROUP_FILE = Path("/proc/self/cgroup")


@cache
def os_release() -> dict[str, str]:
    """Reads os-release. `platform.freedesktop_os_release` would fail on a file that is not UTF-8."""
    text = next((path.read_text("utf-8", "replace") for path in _OS_RELEASE_FILES if os.access(path, os.R_OK)), "")
    lines = re.findall(r"""(?m)^(\w+)=(["']?)(.*)\2$""", text)
    return {"ID": "linux"} | {name: re.sub(r"\\(\W)", r"\1", value) for name, _, value in lines}


def distribution() -> str:
    release = os_release()
    # Rolling distributions put a date in VERSION_ID, and a routine update must rebuild nothing.
    version = "" if release.get("BUILD_ID") == "rolling" else release.get("VERSION_ID", "")
    return f"{release['ID']} {version}".strip()


def glibc() -> str:
    return platform.libc_ver()[1] or "0"


@cache
def cores() -> int:
    """Returns the number of cores that this process may use, given its affinity and its cgroups' quotas."""
    quotas = [_words(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us") for group in _cgroups("cpu")]
    shares = [math.ceil(int(quota[0]) / int(quota[1])) for quota in quotas if quota and quota[0].isdigit()]
    return min([len(os.sched_getaffinity(0)), *shares])


@cache
def memory() -> int:
    """The bytes that this process may use, cgroup limits included."""
    return min([psutil.virtual_memory().total, *_memory_limits().values()])


def free_memory() -> int:
    """Returns the bytes that could be allocated now without swapping or reaching a cgroup's limit."""
    free = [psutil.virtual_memory().available]
    for group, limit in _memory_limits().items():
        words = _words(group, "memory.stat")
        # Cached files give way, so only these count: cgroup v2's names, then v1's.
        taken = (
            int(words[words.index(kind) + 1]) for kind in ("anon", "shmem", "total_rss", "total_shmem") if kind in words
        )
        free.append(limit - sum(taken))
    return min(free)


def swap() -> int:
    return psutil.swap_memory().total


def default_jobs() -> int:
    """Allows one job for each core and each GiB of memory. A recipe that is known to need more runs fewer."""
    return max(1, min(cores(), memory() // GIB))


@cache
def _memory_limits() -> dict[Path, int]:
    limits = {group: _words(group, "memory.max", "memory.limit_in_bytes") for group in _cgroups("memory")}
    return {group: int(limit[0]) for group, limit in limits.items() if limit and limit[0].isdigit()}


def _cgroups(controller: str) -> list[Path]:
    """This process's groups and those above them, in cgroup v1 and v2."""
    lines = (os.fsdecode(line).split(":", 2) for line in _CGROUP_FILE.read_bytes().splitlines())
    return [
        Path(f"/sys/fs/cgroup/{controller if controllers else ''}{folder}")
        for _, controllers, group in lines
        if not controllers or controller in controllers.split(",")
        for folder in (Path(group), *Path(group).parents)
    ]


def _words(group: Path, *files: str) -> list[str]:
    return [word for file in files if (group / file).exists() for word in (group / file).read_text().split()]
