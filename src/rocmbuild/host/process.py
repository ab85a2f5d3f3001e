"""Child processes, none of which may outlive the run that started it."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NoReturn

from rocmbuild.errors import Stopped
from rocmbuild.host import guard

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
# With these, a program starts and ends well although only a library of it was built with AddressSanitizer.
# LLVM, which HIP loads, replaces the signal stack that the sanitizer would try to free.
TOLERANT_ASAN = {"ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0:use_sigaltstack=0"}
# ninja's `[3/40]`, make's `[ 7%]` and git's `Receiving objects:  7%`
_PROGRESS = re.compile(rb"^\[(\d+)/(\d+)\]|^\[ *(\d+)%\]|Receiving objects: +(\d+)%", re.MULTILINE)

stopping = threading.Event()

OnProgress = Callable[[int, int], None]


@dataclass(frozen=True)
class Ended:
    status: int
    cpu_seconds: float
    largest_process: int  # bytes


def output_of(*command: str | Path, env: Mapping[str, str] | None = None) -> str:
    """Returns a quick command's output, which is empty if it fails or the program is missing."""
    try:
        answer = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", env=env, check=False
        )
    except OSError:
        return ""
    return answer.stdout.strip() if answer.returncode == 0 else ""


def run_logged(
    command: Sequence[str | Path],
    log: Path,
    cwd: Path,
    env: Mapping[str, str],
    on_progress: OnProgress = lambda done, total: None,
    pass_fds: Sequence[int] = (),
    on_end: Callable[[Ended], None] = lambda ended: None,
    has_done_enough: Callable[[], bool] = lambda: False,
) -> Ended:
    """Runs a command with its output appended to `log`. `on_end` is also called for one that was stopped."""
    if stopping.is_set():
        raise Stopped
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as output:
        child = subprocess.Popen(
            command,
            cwd=cwd,
            env={**env, guard.MARK: os.environ.get(guard.MARK, "")},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=pass_fds,
            start_new_session=True,
            umask=0o022,
        )
    _pass_on_niceness(child.pid)
    ended: list[Ended] = []

    def wait() -> None:
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        ended.append(Ended(child.returncode, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024))

    waiter = threading.Thread(target=wait, daemon=True)
    waiter.start()
    seen = 0
    while not ended:
        waiter.join(0.25)
        seen = _report_progress(log, seen, on_progress)
        if stopping.is_set():
            _signal_group(child.pid, signal.SIGTERM)  # make and ninja then remove half-written files
            waiter.join(3)
            break
        if not ended and has_done_enough():
            _signal_group(child.pid, signal.SIGKILL)
    _signal_group(child.pid, signal.SIGKILL)
    waiter.join(1)
    if ended:
        on_end(ended[0])
    if stopping.is_set():
        raise Stopped
    return ended[0]


@contextlib.contextmanager
def without_survivors() -> Iterator[list[str]]:
    """Yields a command prefix. At the end, all that such a command left running is killed, daemons included."""
    tag = guard.new_tag()
    try:
        yield guard.tagged(tag)
    finally:
        guard.kill_tagged(tag)


def _pass_on_niceness(leader: int) -> None:
    """Makes a child's session nice too. With Linux's autogroups, it would otherwise escape `nice babs build`."""
    if niceness := os.nice(0):
        with contextlib.suppress(OSError):
            Path(f"/proc/{leader}/autogroup").write_text(str(niceness))


def exec_(command: Sequence[str], env: Mapping[str, str]) -> NoReturn:
    """Replaces babs with a command."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that would be inherited
    os.execvpe(command[0], list(command), env)


def tail(log: Path, size: int = 4096) -> bytes:
    with log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - size))
        return file.read()


def _report_progress(log: Path, seen: int, on_progress: OnProgress) -> int:
    """Reads what is new since the log had `seen` bytes, because one file's warnings can bury the count."""
    with contextlib.suppress(FileNotFoundError):
        if (size := log.stat().st_size) > seen:
            for done, total, made, received in _PROGRESS.findall(tail(log, min(size - seen + 200, 1 << 20)))[-1:]:
                on_progress(int(done or made or received), int(total or 100))
        return size
    return 0


def _signal_group(leader: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)


@cache
def without_network() -> list[str]:
    """A command prefix that denies the network; empty where the kernel has neither namespaces nor seccomp."""
    for words in (
        ["unshare", "--net"],
        ["unshare", "--user", "--map-current-user", "--net"],
        # Ubuntu's AppArmor and most containers refuse namespaces.
        [sys.executable, "-IS", str(Path(__file__).with_name("seccomp.py"))],
    ):
        if output_of(*words, "echo", "ok", env={"PATH": SYSTEM_PATH}):
            return words
    return []


@contextlib.contextmanager
def supervised(owner: str) -> Iterator[None]:
    """Marks every process started inside, and has them killed if this one dies or fails."""
    guard.kill_marked(f"{owner}:")
    mark = f"{owner}:{uuid.uuid4().hex}"
    command = [sys.executable, "-IS", guard.__file__, mark]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as watcher:
        os.environ[guard.MARK] = mark
        try:
            yield
            watcher.kill()
        finally:
            del os.environ[guard.MARK]
