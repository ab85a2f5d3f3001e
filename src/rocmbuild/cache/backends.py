"""Where a shelf is: a folder, or anything that fsspec can reach."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from rocmbuild.errors import BabsError, Reason, without_credentials
from rocmbuild.extras import extra_module, lacking_extra
from rocmbuild.records import replacing


class Unreachable(BabsError):
    def __init__(self, place: object, reason: object) -> None:
        super().__init__(Reason.CACHE_UNREACHABLE, without_credentials(f"{place} cannot be reached: {reason}"))


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def __str__(self) -> str:
        return str(self._root)

    def exists(self) -> bool:
        return os.path.isdir(self._root)  # noqa: PTH112 (pathlib's raises where it may not look)

    def get(self, name: str, local: Path) -> None:
        shutil.copyfile(self._root / name, local)

    def size(self, name: str) -> int:
        return (self._root / name).stat().st_size

    def put(self, local: Path, name: str) -> None:
        with replacing(self._root / name) as temp:
            shutil.copyfile(local, temp)


class Remote:
    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")

    def __str__(self) -> str:
        return without_credentials(self._url)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Remote, (self._url,)  # a connection does not travel to a worker

    def get(self, name: str, local: Path) -> None:
        with self._reaching(name) as (system, path):
            system.get_file(path, str(local))

    def size(self, name: str) -> int:
        with self._reaching(name) as (system, path):
            return int(system.size(path))

    def put(self, local: Path, name: str) -> None:
        with self._reaching(name) as (system, path):
            if self._url.startswith("http"):
                system.put_file(str(local), path, method="put")
            else:
                system.put_file(str(local), path)

    @cached_property
    def _connection(self) -> tuple[Any, str]:
        try:
            system, root = extra_module("fsspec", "cache").url_to_fs(self._url, use_listings_cache=False)
        except ImportError as error:
            raise lacking_extra("cache") from error
        return system, root

    @contextlib.contextmanager
    def _reaching(self, name: str) -> Iterator[tuple[Any, str]]:
        try:
            system, root = self._connection
            yield system, f"{root}/{name}"
        except (FileNotFoundError, BabsError):
            raise
        except Exception as error:  # each back end has its own kinds
            raise Unreachable(self, error) from error
