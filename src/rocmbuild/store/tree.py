"""Trees of files, described by content.

A tree maps each relative path to `file:SHA`, `program:SHA`, `link:TARGET`, or `folder` for an empty one.
"""

import contextlib
import functools
import hashlib
import os
import shutil
import stat
import time
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from rocmbuild.records import read_record, write_disposable

Tree = dict[str, str]
FOLDER = "folder"
# A file changed this recently may change again without its times moving on.
SETTLED_NS = 2_000_000_000


def walk(root: Path, below: str = "") -> Iterator[str]:
    with os.scandir(f"{root}/{below}") as listing:
        entries = list(listing)
    if below and not entries:
        yield below.removesuffix("/")
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from walk(root, f"{below}{entry.name}/")
        else:
            yield below + entry.name


def scan(root: Path, paths: Iterable[str] | None = None, stat_cache: Path | None = None) -> Tree:
    """Describes `paths`, or everything, under `root`. What is missing or lies behind a link is left out.

    `stat_cache` saves reading files again. It goes by inode and change time, which no editor can set back.
    """
    if not root.is_dir():
        return {}
    known = read_record(stat_cache).get("files", {}) if stat_cache else {}
    tree, seen, settled = {}, {}, time.time_ns() - SETTLED_NS
    for path, status in _statuses(root, walk(root) if paths is None else paths):
        old_stamp, entry = known.get(path, ("", ""))
        if status and (entry := entry if _stamp(status) == old_stamp else _describe(f"{root}/{path}", status)):
            tree[path] = entry
            if stat_cache and status.st_ctime_ns < settled:
                seen[path] = [_stamp(status), entry]
    if stat_cache and seen != known:
        write_disposable(stat_cache, {"files": seen})
    return tree


def mismatches(root: Path, expected: Tree, stat_cache: Path | None = None) -> dict[str, str | None]:
    """What is really at each path that is not as expected; None where nothing is.

    Much lighter than comparing a `scan`: this `stat_cache` holds only a number for each file that matched.
    """
    trusted = set(read_record(stat_cache).get("matched", ()) if stat_cache else ())
    found: dict[str, str | None] = {}
    matched, is_stale, settled = [], False, time.time_ns() - SETTLED_NS
    for path, status in _statuses(root, expected):
        if not status:
            found[path] = None
            continue
        # Python's hash of integers is the same in every run, and several times quicker than hashlib's.
        content = zlib.crc32(expected[path].encode(errors="surrogateescape"))
        fingerprint = hash((status.st_ino, status.st_ctime_ns, status.st_mtime_ns, status.st_size, content))
        if fingerprint in trusted:
            trusted.remove(fingerprint)
            matched.append(fingerprint)
        elif (entry := _describe(f"{root}/{path}", status)) != expected[path]:
            found[path] = entry
        elif status.st_ctime_ns < settled:
            matched.append(fingerprint)
            is_stale = True
    if stat_cache and is_stale:
        write_disposable(stat_cache, {"matched": matched})
    return found


def _statuses(root: Path, paths: Iterable[str]) -> Iterator[tuple[str, os.stat_result | None]]:
    """Each path's `lstat`; None if it is missing or lies behind a link."""
    top = f"{root}/"

    @functools.cache
    def is_real(folder: str) -> bool:
        return not folder or (is_real(folder.rpartition("/")[0]) and not (root / folder).is_symlink())

    for path in paths:
        try:
            yield path, os.lstat(top + path) if is_real(path.rpartition("/")[0]) else None
        except (FileNotFoundError, NotADirectoryError):
            yield path, None


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_ctime_ns} {status.st_mtime_ns} {status.st_size}"


def _describe(path: str, status: os.stat_result) -> str | None:
    """Returns the tree's entry for a path, or None if it has just been removed."""
    if stat.S_ISDIR(mode := status.st_mode):
        return FOLDER
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        if stat.S_ISLNK(mode):
            return f"link:{Path(path).readlink()}"
        if not stat.S_ISREG(mode):
            return "special"
        return f"{'program' if mode & stat.S_IXUSR else 'file'}:{sha256_of(path)}"
    return None


def sha256_of(path: Path | str) -> str:
    content = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (making a Path takes longer than reading a small file)
        while chunk := file.read(1 << 16):
            content.update(chunk)
    return content.hexdigest()


def copy_entry(source: Path, target: Path, entry: str) -> None:
    """Copies one entry, with the current time, over whatever is at `target`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    remove(target)
    kind, _, detail = entry.partition(":")
    if kind == FOLDER:
        target.mkdir()
    elif kind == "link":
        target.symlink_to(detail)
    else:
        shutil.copyfile(source, target)
        target.chmod(0o755 if kind == "program" else 0o644)


def copy_verified(source: Path, target: str, entry: str) -> bool:
    """Copies a file to a free name, reading it once. False if it is not what `entry` describes."""
    content = hashlib.sha256()
    with source.open("rb", buffering=0) as original, open(target, "xb") as copy:  # noqa: PTH123
        while chunk := original.read(1 << 16):
            content.update(chunk)
            copy.write(chunk)
        os.fchmod(copy.fileno(), 0o755 if entry.startswith("program") else 0o644)
    return content.hexdigest() == entry.partition(":")[2]


def write_script(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(os.fsencode(text))
    path.chmod(0o755)


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:  # builds may leave read-only folders
        for folder, _, _ in os.walk(path):
            Path(folder).chmod(0o700)
        shutil.rmtree(path)


def remove_and_prune(root: Path, path: str) -> None:
    """Removes a file or an empty folder, and the folders that this empties."""
    target = root / path
    if target.is_symlink() or not target.is_dir():
        target.unlink(missing_ok=True)
        target = target.parent
    with contextlib.suppress(OSError):
        while target != root:
            target.rmdir()
            target = target.parent


def parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def size_of(path: Path) -> int:
    """Leaves out what cannot be read, and what a running build removes meanwhile."""
    total, inside = 0, (f"{folder}/{name}" for folder, _, names in os.walk(path) for name in names)
    for file in inside if path.is_dir() else [str(path)]:
        with contextlib.suppress(FileNotFoundError, PermissionError):
            total += os.lstat(file).st_size
    return total
