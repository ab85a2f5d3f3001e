"""Unpacks tar and zip archives as `tar` and `unzip` would, and lets none write outside its folder."""

import gzip
import lzma
import os
import stat
import sys
import zlib
from pathlib import Path

from rocmbuild.records import starts_with
from rocmbuild.store.tree import remove

# The backport also has tarfile's filters, which Debian 12's Python lacks.
if sys.version_info >= (3, 14):
    import tarfile
    import zipfile

    from compression import zstd
else:
    from backports import zstd
    from backports.zstd import tarfile, zipfile

__all__ = ["BLOCK", "UNREADABLE", "unpack", "zstd"]

# zipfile raises RuntimeError for a password or an unknown method, and a file's time can overflow.
UNREADABLE = (
    *(tarfile.TarError, zipfile.BadZipFile, RuntimeError, OverflowError),
    *(EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error, zstd.ZstdError),
)
BLOCK = 1 << 20  # bytes to copy at a time
_HAS_UTF8_NAME, _MADE_ON_UNIX = 0x800, 3


def unpack(archive: Path, folder: Path) -> None:
    """Raises one of UNREADABLE for a damaged archive."""
    folder.mkdir(exist_ok=True)
    if starts_with(archive, b"PK\3\4"):
        _unzip(archive, folder)
    else:
        with tarfile.open(archive, tarinfo=_StrictMember) as members:
            members.copybufsize = BLOCK  # type: ignore[attr-defined]
            members.extractall(folder.resolve(), filter=_checked)
            while members.fileobj.read(BLOCK):  # a compressed stream's checksum is at its end
                pass


class _StrictMember(tarfile.TarInfo):
    """Reports a damaged or missing header, which tarfile would take for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> "_StrictMember":
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            raise tarfile.ReadError(f"it is damaged or cut short ({error})") from None


def _checked(member: tarfile.TarInfo, folder: Path | str) -> tarfile.TarInfo | None:
    """Filters a member. A symbolic link may point anywhere, but nothing is written outside the folder through one."""
    target = Path(folder, member.name.lstrip("/"))
    if member.isdev() or (member.islnk() and member.linkname == member.name):  # tar writes a repeated file so
        return None
    is_taken = not member.isdir() and os.path.lexists(target)
    if is_taken and target.name != ".." and target.parent.resolve().is_relative_to(folder):
        remove(target)  # a later member replaces an earlier one, and leaves its other links alone
    if member.issym():
        member.uid, member.gid, member.uname, member.gname = os.getuid(), os.getgid(), "", ""
        return tarfile.tar_filter(member, str(folder))
    return tarfile.data_filter(member, str(folder))


def _unzip(archive: Path, folder: Path) -> None:
    """Extracts a zip file with its modes and links, which zipfile does not restore."""
    with zipfile.ZipFile(archive) as members:
        for member in members.infolist():
            if member.create_system != _MADE_ON_UNIX:
                member.filename = member.filename.replace("\\", "/")
            elif not member.flag_bits & _HAS_UTF8_NAME:  # the name is the bytes that it had on disk
                member.filename = os.fsdecode(member.filename.encode("cp437"))
        modes = {Path(members.extract(each, folder)): each.external_attr >> 16 for each in members.infolist()}
    for path, mode in modes.items():
        if stat.S_ISLNK(mode):
            destination = os.fsdecode(path.read_bytes())
            path.unlink()
            path.symlink_to(destination)
        elif mode & stat.S_IXUSR:
            path.chmod(0o755)
