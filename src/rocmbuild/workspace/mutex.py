"""File locks, which let only one run at a time change a workspace."""

import contextlib
import os
import shlex
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path

import filelock

from rocmbuild.errors import Stopped, only_host
from rocmbuild.events import Emit, Notice
from rocmbuild.host.process import stopping, supervised
from rocmbuild.records import digest, read_record, write_record
from rocmbuild.workspace.paths import Workspace

_THIS_RUN = uuid.uuid4().hex  # two containers can give their runs the same process id


@contextlib.contextmanager
def locked(path: Path, what: str, emit: Emit) -> Iterator[None]:
    """Holds the lock at `path`. While another run has it, says which one and waits."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock, holder, announced = filelock.FileLock(path), path.with_name(f"{path.name}.holder"), False
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.3)
        except filelock.Timeout:
            if stopping.is_set():
                raise Stopped from None
            other = read_record(holder)
            if other and other.get("run") != _THIS_RUN and not announced:
                emit(Notice(f"Waiting for `{other['command']}` (pid {other['pid']}), which is using {what}."))
                announced = True
    try:
        # On a full disk, `clean` and `gc` must still get the lock.
        with contextlib.suppress(OSError):
            command = shlex.join(["babs", *map(only_host, sys.argv[1:])])
            write_record(holder, {"run": _THIS_RUN, "pid": os.getpid(), "command": command})
        yield
    finally:
        holder.unlink(missing_ok=True)
        lock.release()


@contextlib.contextmanager
def exclusive(workspace: Workspace, emit: Emit) -> Iterator[None]:
    with locked(workspace.state / "lock", "this workspace", emit), supervised(digest(str(workspace.root))):
        yield
