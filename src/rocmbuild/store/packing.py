"""Folders as tar files. The same files always give the same bytes."""

import contextlib
import gzip
import tarfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from rocmbuild.store.unpacking import BLOCK, UNREADABLE, zstd

EPOCH = 1735689600


def pack(members: Mapping[str, Path], output: IO[bytes], as_gzip: bool = False) -> None:
    """Writes a compressed tar file. `members` maps each name in it to a file, a link or an empty folder."""
    compressed: Any = gzip.GzipFile("", "wb", 6, output, mtime=0) if as_gzip else zstd.ZstdFile(output, "w")
    with compressed, tarfile.TarFile(fileobj=compressed, mode="w", copybufsize=BLOCK) as archive:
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
        contextlib.suppress(gzip.BadGzipFile, tarfile.TarError, *UNREADABLE),
        opener(file) as content,
        tarfile.open(fileobj=content, mode="r|") as members,
    ):
        first = members.next()
        return bool(first and first.name.startswith(below) and (first.mtime, first.uname) == (EPOCH, ""))
    return False
