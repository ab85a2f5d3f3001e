"""The interface to a cache's or mirror's storage, and its implementation for a folder."""

import os
import shutil
from pathlib import Path
from typing import Protocol

from rocmbuild.errors import BabsError, Reason
from rocmbuild.records import replacing


class Backend(Protocol):
    """Files by relative name. A missing one raises FileNotFoundError, and `str` shows no credentials."""

    def get(self, name: str, local: Path) -> None: ...

    def size(self, name: str) -> int: ...

    def put(self, local: Path, name: str) -> None: ...


class Unreachable(BabsError):
    """The backend cannot be used, and is not tried again in this run."""

    def __init__(self, backend: Backend, reason: str) -> None:
        super().__init__(Reason.CACHE_UNREACHABLE, f"{backend} cannot be reached: {reason}")


class Forbidden(FileNotFoundError):
    """A 403, which is also how S3 reports a missing key to a reader who may not list the bucket."""


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root

    def __str__(self) -> str:
        return str(self.root)

    def exists(self) -> bool:
        return os.path.isdir(self.root)  # noqa: PTH112 (pathlib's raises where it may not look)

    def get(self, name: str, local: Path) -> None:
        shutil.copyfile(self.root / name, local)

    def size(self, name: str) -> int:
        return (self.root / name).stat().st_size

    def put(self, local: Path, name: str) -> None:
        with replacing(self.root / name) as temp:
            shutil.copyfile(local, temp)
