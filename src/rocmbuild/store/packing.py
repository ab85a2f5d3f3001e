"""Folders as tar files. The same files always give the same bytes."""

import contextlib
import gzip
import os
import sys
import tarfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import IO, Any

from rocmbuild.store.tree import remove

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

EPOCH = 1735689600
UNREADABLE = (tarfile.TarError, EOFError, zstd.ZstdError)


def pack(members: Mapping[str, Path], output: IO[bytes], as_gzip: bool = False) -> None:
    """`members` gives the file, link or empty folder for each name."""
    compressed: Any = gzip.GzipFile("", "wb", 6, output, mtime=0) if as_gzip else zstd.ZstdFile(output, "w")
    with compressed, tarfile.open(fileobj=compressed, mode="w|") as archive:
        for name, path in sorted(members.items()):
            member = tarfile.TarInfo(name)
            member.mtime, member.mode = EPOCH, 0o755 if path.lstat().st_mode & 0o100 else 0o644
            if path.is_symlink():
                member.type, member.linkname = tarfile.SYMTYPE, str(path.readlink())
                archive.addfile(member)
            elif path.is_dir():
                member.type = tarfile.DIRTYPE
                archive.addfile(member)
            else:
                member.size = path.stat().st_size
                with path.open("rb") as content:
                    archive.addfile(member, content)


def is_packed(file: Path, below: str) -> bool:
    """Whether `pack` wrote this file, with names that start with `below`. Only the first member is read."""
    opener: Any = zstd.ZstdFile if file.suffix == ".zst" else gzip.GzipFile
    with (
        contextlib.suppress(gzip.BadGzipFile, zlib.error, *UNREADABLE),
        opener(file) as content,
        tarfile.open(fileobj=content, mode="r|") as members,
    ):
        first = members.next()
        return bool(first and first.name.startswith(below) and (first.mtime, first.uname) == (EPOCH, ""))
    return False


def unpack_zstd(file: Path, folder: Path) -> None:
    with zstd.ZstdFile(file) as content, tarfile.open(fileobj=content, mode="r|") as members:
        unpack(members, folder)


def unpack(members: tarfile.TarFile, folder: Path) -> None:
    """tarfile's own filters are missing from Debian 12's Python."""
    folder.mkdir(exist_ok=True)
    links = {}
    for member in _contained(members):
        target = folder / member.name
        if member.issym():
            links[member.name] = member.linkname  # made last, so that nothing is written through one
        elif member.isdir():
            target.mkdir(parents=True, exist_ok=True)
        elif member.isfile() or member.islnk():
            target.parent.mkdir(parents=True, exist_ok=True)
            remove(target)
            if member.islnk():
                os.link(folder / member.linkname, target)
            else:
                members.makefile(member, str(target))
                target.chmod(0o755 if member.mode & 0o100 else 0o644)
    for name, destination in links.items():
        link = folder / name
        if link.parent.resolve() != folder.resolve() / PurePosixPath(name).parent or link.exists():
            raise tarfile.TarError(f"the member '{name}' leads through a link")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(destination)


def _contained(members: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    for member in members:
        for name in (member.name, member.linkname) if member.islnk() else (member.name,):
            if name.startswith("/") or ".." in name.split("/"):
                raise tarfile.TarError(f"the member '{name}' reaches outside its folder")
        yield member
        members.members.clear()  # type: ignore[attr-defined]  # or it remembers each of LLVM's files
