"""A source folder's files as they are on disk. While nothing in it changes, none has to be listed or read."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from rocmbuild.records import digest, read_record, write_disposable
from rocmbuild.store.tree import FOLDER, SETTLED_NS, Tree, scan, walk


class SourceTree:
    def __init__(
        self,
        folder: Path | None,
        stat_cache: Path,
        listing: Callable[[Path], Iterable[str]] = walk,
        unused: Iterable[str] = (),
    ) -> None:
        self.folder = folder or Path(os.devnull)
        self._stat_cache = stat_cache
        self._listing = listing
        self._unused = tuple(f"{name}/" for name in unused)
        stamp, stamp_file = _stamp(folder, self._unused) if folder else None, stat_cache.with_suffix(".stamp")
        known = read_record(stamp_file) if stamp else {}
        self.id: str = known["id"] if known and known["stamp"] == stamp else digest(self.files)
        if stamp and known.get("stamp") != stamp:
            write_disposable(stamp_file, {"stamp": stamp, "id": self.id})

    @cached_property
    def files(self) -> Tree:
        """They may be newer than `id`; whoever copies them compares."""
        if not self.folder.is_dir():
            return {}
        paths = [path for path in self._listing(self.folder) if not path.startswith(self._unused)]
        found = scan(self.folder, paths, self._stat_cache)
        return {path: entry for path, entry in found.items() if entry != FOLDER}


def _stamp(folder: Path, unused: tuple[str, ...]) -> str | None:
    """Differs after any change under `folder`: nobody can set a change time back. None if one is too recent."""
    settled = time.time_ns() - SETTLED_NS
    try:
        times = [folder.stat().st_ctime_ns, *_change_times(str(folder), {f"{folder}/{name[:-1]}" for name in unused})]
    except OSError:
        return None
    return " ".join([f"{folder} {len(times)} {sum(times)}", *unused]) if max(times) < settled else None


def _change_times(folder: str, skipped: set[str]) -> Iterator[int]:
    unread = [folder]
    while unread:
        with os.scandir(unread.pop()) as entries:
            for entry in entries:
                if entry.name == ".git" and entry.is_dir():  # these two decide which files count
                    deciding = (Path(entry, name) for name in ("index", "info/exclude"))
                    yield from (file.stat().st_ctime_ns for file in deciding if file.exists())
                    continue
                yield entry.stat(follow_symlinks=False).st_ctime_ns
                if entry.is_dir(follow_symlinks=False) and entry.path not in skipped:
                    unread.append(entry.path)
