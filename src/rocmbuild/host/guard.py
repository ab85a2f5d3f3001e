"""Kills a run's processes once babs is gone. It runs as a script too, so it imports nothing of ours.

Processes are found by a variable that they inherit, because ninja gives each job a process group of its own. A daemon
may also clear its variables, so each step's processes inherit a tag too: a random limit on file locks, which Linux
stores but has not enforced since 2.4.
"""

import contextlib
import os
import resource
import signal
import sys
import time
from pathlib import Path

MARK = "_BABS_RUN"
_RLIMIT_LOCKS = 10
_TAGS = range(1 << 61, 1 << 62)  # no real limit is among them


def new_tag() -> int:
    return _TAGS[int.from_bytes(os.urandom(7), "big")]


def tagged(tag: int) -> list[str]:
    """A command prefix that tags the command, and all that it starts."""
    return ["bash", "-c", 'ulimit -S -x "$0"; exec "$@"', str(tag)]


def kill_tagged(tag: int) -> None:
    killed: set[int] = set()
    while found := {pid for pid in _processes() if _tag_of(pid) == tag} - killed:
        killed |= found
        for pid in found:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)


def kill_marked(mark: str) -> None:
    """Also kills whatever shares a tag with a marked process."""
    wanted = f"\0{MARK}={mark}".encode()
    for _ in range(100):
        found = False
        for pid in _processes():
            with contextlib.suppress(OSError):
                if wanted in b"\0" + Path(f"/proc/{pid}/environ").read_bytes():
                    found, tag = True, _tag_of(pid)
                    if tag in _TAGS and tag != _tag_of(os.getpid()):  # babs may itself run in another babs's step
                        kill_tagged(tag)
                    os.kill(pid, signal.SIGKILL)
        if not found:
            return
        time.sleep(0.02)


def _processes() -> list[int]:
    return [int(process.name) for process in Path("/proc").glob("[0-9]*")]


def _tag_of(pid: int) -> int:
    try:
        return resource.prlimit(pid, _RLIMIT_LOCKS)[0]
    except OSError:  # it has ended, or is another user's
        return 0


if __name__ == "__main__":
    sys.stdin.read()  # ends when babs does, however it ends
    kill_marked(sys.argv[1])
