"""Kills a run's processes once babs is gone. It runs as a script too, so it imports nothing of ours.

Processes are found by a variable that they inherit, because ninja gives each job a process group of its own.
"""

import contextlib
import os
import signal
import sys
import time
from pathlib import Path

MARK = "_BABS_RUN"


def kill_marked(mark: str) -> None:
    wanted = f"\0{MARK}={mark}".encode()
    for _ in range(100):
        found = False
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if wanted in b"\0" + (process / "environ").read_bytes():
                    os.kill(int(process.name), signal.SIGKILL)
                    found = True
        if not found:
            return
        time.sleep(0.02)


if __name__ == "__main__":
    sys.stdin.read()  # ends when babs does, however it ends
    kill_marked(sys.argv[1])
