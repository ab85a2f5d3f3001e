"""One pool of job tokens for all running recipes, in the form that make and ninja share."""

import contextlib
import os
import select
import threading
from collections.abc import Iterator

from rocmbuild.errors import Stopped
from rocmbuild.host.process import stopping


class JobPool:
    def __init__(self, size: int) -> None:
        self._size = size
        self._holders = 0
        self._lock = threading.Lock()
        # Inherited descriptors, because make 4.3 dies on the newer `fifo:` form.
        self.descriptors = os.pipe()
        # An opening of our own, so that not blocking here changes nothing for the tools.
        self._reader = os.open(f"/proc/self/fd/{self.descriptors[0]}", os.O_RDONLY | os.O_NONBLOCK)
        self._refill()

    @property
    def makeflags(self) -> str:
        return f" -j{self._size} --jobserver-auth={self.descriptors[0]},{self.descriptors[1]}"

    @contextlib.contextmanager
    def token(self) -> Iterator[None]:
        """Holds the token that a recipe's first job runs on."""
        while not self._take():
            if stopping.is_set():
                raise Stopped
            select.select([self._reader], [], [], 0.2)
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if self._holders:
                    os.write(self.descriptors[1], b"+")
                else:
                    self._refill()  # killed jobs leak their tokens

    def close(self) -> None:
        for descriptor in (*self.descriptors, self._reader):
            os.close(descriptor)

    def _take(self) -> bool:
        with self._lock, contextlib.suppress(BlockingIOError):
            os.read(self._reader, 1)
            self._holders += 1
            return True
        return False

    def _refill(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.read(self._reader, 1 << 16)
        os.write(self.descriptors[1], b"+" * min(self._size, 4096))
