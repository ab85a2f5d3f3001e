"""A source folder's files as they are on disk. While nothing in it changes, none has to be listed or read."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from rocmbuild.records import digest, read_record, write_disposable
from rocmbuild.store.tree import FOLDER, SETTLED_NS, Tree, scan, walk

_RULES = 3  # raise it when the same folder gives other files, so that no stored stamp is trusted
_HOST_FOLDERS = ("/usr", "/etc", "/dev", "/proc", "/sys", "/run", "/opt/rocm")


def is_within(path: str, only: Sequence[str]) -> bool:
    """Whether a file counts for a recipe with these `only` paths."""
    return not only or any(each == "." or f"{path}/".startswith(f"{each}/") for each in only)


class SourceTree:
    """`overlay` is a folder, and the paths that it replaces or, where it lacks them, removes.

    A link that leaves the folder counts as what it leads to, unless that is the host's or lies under `opaque`.
    """

    def __init__(
        self,
        folder: Path | None,
        stat_cache: Path,
        listing: Callable[[Path], Iterable[str]] = walk,
        unused: Iterable[str] = (),
        only: Sequence[str] = (),
        overlay: tuple[Path, list[str]] | None = None,
        opaque: Iterable[Path] = (),
    ) -> None:
        self.folder = folder or Path(os.devnull)
        self.stat_cache = stat_cache
        self._listing = listing
        self._unused = tuple(f"{name}/" for name in unused)
        self._only = only
        self._overlay = overlay
        self._opaque = opaque
        self._links: list[str] = []  # those that leave the folder
        self._elsewhere: dict[str, Path] = {}  # the files that do not lie in the folder

    @cached_property
    def files(self) -> Tree:
        if not self.folder.is_dir():
            return {}
        files = scan(self.folder, filter(self._counts, self._listing(self.folder)), self.stat_cache)
        self._follow_links(files, "", [self.folder.resolve()])
        if self._overlay:
            folder, paths = self._overlay
            for path in paths:
                files.pop(path, None)
            replaced = scan(folder, filter(self._counts, paths))
            files |= replaced
            self._elsewhere |= {path: folder / path for path in replaced}
        return {path: entry for path, entry in files.items() if entry not in (FOLDER, "special")}

    def locate(self, path: str) -> Path:
        """Returns the real location of one of `files`, which may be in the overlay or behind a link."""
        return self._elsewhere.get(path) or self.folder / path

    def _counts(self, path: str) -> bool:
        return not path.startswith(self._unused) and is_within(path, self._only)

    def _follow_links(self, files: Tree, below: str, within: list[Path]) -> None:
        """`files` lie `below` the root, in the last of the real folders `within`."""
        for path in [path for path, entry in files.items() if entry.startswith("link:")]:
            text = os.path.normpath(Path(path.removeprefix(below)).parent / files[path].removeprefix("link:"))
            target = Path(os.path.realpath(self.folder / path))
            if not f"{text}/".startswith(("/", "../")) or not self._is_source(target, within):
                continue
            self._links.append(path)
            if target.is_dir():
                stat_cache = self.stat_cache.with_suffix(f".{digest(path)}")
                inner = scan(target, self._listing(target), stat_cache)
                found = {f"{path}/{name}": entry for name, entry in inner.items()}
                self._elsewhere |= {f"{path}/{name}": target / name for name in inner}
                self._follow_links(found, f"{path}/", [*within, target])
                del files[path]
                files |= found
            elif target.is_file():
                self._elsewhere[path] = target
                files[path] = scan(target.parent, [target.name]).get(target.name, files[path])

    def _is_source(self, target: Path, within: list[Path]) -> bool:
        host = [Path(folder) for folder in _HOST_FOLDERS if not within[0].is_relative_to(folder)]
        is_loop = any(folder.is_relative_to(target) for folder in within)
        opaque = [*host, *(folder.resolve() for folder in self._opaque)]
        return not is_loop and not any(target.is_relative_to(folder) for folder in opaque)

    @cached_property
    def id(self) -> str:
        """The hash of `files` when this is first asked for. They may be newer; whoever copies them compares.

        It is looked up by a stamp that differs after any change, since nobody can set a change time back.
        """
        if not self.folder.is_dir():
            return digest({})
        stamp_file, settled = self.stat_cache.with_suffix(".stamp"), time.time_ns() - SETTLED_NS
        known = read_record(stamp_file)
        own = _stamp([self.folder], {f"{self.folder}/{name[:-1]}" for name in self._unused}, settled)
        stamp = digest([_RULES, str(self.folder), self._unused, self._only, self._overlay and str(self._overlay), own])

        def behind(links: list[str]) -> str | None:
            return _stamp([self.folder / link for link in links], set(), settled)

        if own and known.get("stamp") == stamp and known["behind"] == behind(known["links"]):
            return str(known["id"])
        found = digest(self.files)
        if own and (linked := behind(self._links)):
            write_disposable(stamp_file, {"stamp": stamp, "id": found, "links": self._links, "behind": linked})
        return found


def _stamp(paths: list[Path], skipped: set[str], settled: int) -> str | None:
    """Returns a value that differs after any change, or None if a change is too recent to tell from the next."""
    numbers = [0]
    try:
        for path in filter(Path.exists, paths):
            status = path.stat()
            numbers += [
                status.st_ino,
                status.st_ctime_ns,
                *(_change_times(str(path), skipped) if path.is_dir() else []),
            ]
    except OSError:
        return None
    return f"{len(numbers)} {sum(numbers)}" if max(numbers) < settled else None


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
