"""One pool of job tokens for all running recipes, in the form that make and ninja share.

Each token is in the pipe, taken by a tool, leased to a recipe for its first job, or held back here.

ninja 1.13 notices a free token only when one of its own jobs ends, so a file that takes minutes can leave cores idle.
ninja 1.11 would notice at once, but gives no token back while it has work.
"""

import contextlib
import fcntl
import os
import sys
import termios
import threading
from collections.abc import Iterator
from dataclasses import dataclass

from rocmbuild.errors import Stopped
from rocmbuild.host.process import stopping


@dataclass(frozen=True, eq=False)
class _Lease:
    priority: float
    most_jobs: int


class Jobserver:
    def __init__(self, size: int) -> None:
        self.size = self.ceiling = min(size, 4096)  # what a pipe is sure to hold
        self._held = self.size
        self._granted: list[_Lease] = []
        self._waiting: list[_Lease] = []
        self._closed = False
        self._changed = threading.Condition()
        # Inherited descriptors, because make 4.3 dies on the newer `fifo:` form.
        self.descriptors = os.pipe()
        self._collector = threading.Thread(target=self._collect, daemon=True)
        self._collector.start()

    @property
    def makeflags(self) -> str:
        return f" -j{self.size} --jobserver-auth={self.descriptors[0]},{self.descriptors[1]}"

    @contextlib.contextmanager
    def acquire(self, priority: float, most_jobs: int) -> Iterator[None]:
        """Waits for a token. While it is leased, the whole pool runs at most `most_jobs` jobs."""
        lease = _Lease(priority, most_jobs)
        try:
            with self._redistributing():
                self._waiting.append(lease)
            with self._changed:
                while lease not in self._granted:
                    if stopping.is_set():
                        raise Stopped
                    self._changed.wait(0.2)
            yield
        finally:
            with self._redistributing():
                self._held += lease in self._granted
                (self._granted if lease in self._granted else self._waiting).remove(lease)
                if not self._granted:  # no tool is left, so this is all of them
                    self._held = self.size - self._in_pipe()

    def in_use(self) -> int:
        with self._changed:
            return self.size - self._held - self._in_pipe()

    def with_tools(self) -> int:
        with self._changed:
            return self.in_use() - len(self._granted)

    def set_ceiling(self, jobs: int) -> None:
        with self._redistributing():
            self.ceiling = max(1, min(jobs, self.size))

    def replace_lost(self, count: int) -> None:
        """Adds tokens in place of those that a killed make or ninja never gave back."""
        with self._redistributing():
            self._held += max(0, min(count, self.with_tools()))

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            os.write(self.descriptors[1], b"+")
        self._collector.join(1)
        for descriptor in self.descriptors:
            os.close(descriptor)

    def _to_hold(self, *joining: _Lease) -> int:
        return self.size - min([self.ceiling, *(lease.most_jobs for lease in (*self._granted, *joining))])

    def _next(self) -> _Lease | None:
        """Returns the most urgent lease. While that must wait for a recipe to end, it returns None, so tools go on."""
        first = max(self._waiting, key=lambda lease: lease.priority, default=None)
        return first if first and len(self._granted) < self.size - self._to_hold(first) else None

    @contextlib.contextmanager
    def _redistributing(self) -> Iterator[None]:
        """Hands free job slots to the waiting builds, and the rest to the running tools."""
        with self._changed:
            yield
            while (lease := self._next()) and self._held > self._to_hold(lease):
                self._waiting.remove(lease)
                self._granted.append(lease)
                self._held -= 1
            if self._granted and not lease and (spare := self._held - self._to_hold()) > 0:
                self._held -= os.write(self.descriptors[1], b"+" * spare)
            self._changed.notify_all()

    def _collect(self) -> None:
        """Takes tokens back. ninja retakes its own at once, so only a read that is already waiting gets one."""
        # The pipe is opened again, because make 4.3 leaves the shared descriptor non-blocking.
        with open(f"/proc/self/fd/{self.descriptors[0]}", "rb", buffering=0) as pipe:  # noqa: PTH123
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._closed or self._next() or self._held < self._to_hold())
                pipe.read(1)
                if self._closed:
                    return
                with self._redistributing():
                    self._held += self.with_tools() > 0  # or else it was counted as lost meanwhile

    def _in_pipe(self) -> int:
        return int.from_bytes(fcntl.ioctl(self.descriptors[0], termios.FIONREAD, bytes(4)), sys.byteorder)
