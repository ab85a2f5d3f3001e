"""An archive gives the files that `tar` or `unzip` would, however it was packed."""

import bz2
import gzip
import hashlib
import io
import lzma
import tarfile
import zipfile

import pytest
from harness import files_in, write

from rocmbuild.errors import BabsError
from rocmbuild.sources.archives import unpacked_root
from rocmbuild.store.unpacking import zstd

EXPECTED = {f"file{number}": (b"text\n", False) for number in range(4)} | {"run": (b"#!/bin/sh\n", True)}
MAC_METADATA = b"\0\5\26\7\0\2\0\0Mac OS X"


def tar(*members):
    """A member is a name with its bytes, or a name with a type and a link's destination."""
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as archive:
        for name, *rest in members:
            member = tarfile.TarInfo(name)
            if len(rest) == 2:
                member.type, member.linkname = rest
            else:
                member.size, member.mode = len(rest[0]), 0o755 if name.endswith("run") else 0o644
            archive.addfile(member, io.BytesIO(rest[0]))
    return content.getvalue()


MEMBERS = [(f"top/{name}", content) for name, (content, _) in EXPECTED.items()]
PLAIN = tar(*MEMBERS)
HALVES = PLAIN[:2048], PLAIN[2048:]  # cut between two members, where an early end is hardest to notice


def zipped(*members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in members:
            member = zipfile.ZipInfo(name)
            member.external_attr = {"run": 0o100755, "link": 0o120777}.get(name.rpartition("/")[2], 0o100644) << 16
            archive.writestr(member, data)
    return content.getvalue()


ARCHIVES = {
    "plain": PLAIN,
    **{f"two {module.__name__}": b"".join(map(module.compress, HALVES)) for module in (gzip, bz2, lzma, zstd)},
    "listed twice": tar(("top/file0", b"old"), *MEMBERS, ("top/file1", tarfile.LNKTYPE, "top/file1")),
    "a link replaced": tar(("top/file0", tarfile.SYMTYPE, "/etc/hostname"), *MEMBERS),
    "a hard link's twin replaced": tar(*MEMBERS[:4], ("top/run", tarfile.LNKTYPE, "top/file0"), MEMBERS[4]),
    "a leading dot or slash": tar(*((f"{'./' if name < 'top/g' else '/'}{name}", data) for name, data in MEMBERS)),
    "from a Mac": tar(("._top", MAC_METADATA), ("top/._run", MAC_METADATA), *MEMBERS),
    "zip": zipped(*MEMBERS),
    "zip from a Mac": zipped(*MEMBERS, ("__MACOSX/top/._run", MAC_METADATA)),
}


@pytest.mark.parametrize("kind", ARCHIVES)
def test_every_form_gives_the_same_files(tmp_path, kind):
    assert files_in(unpacked_root(write(tmp_path / "archive", ARCHIVES[kind]))) == EXPECTED


def test_a_zip_archive_from_unix_keeps_the_bytes_of_its_names(tmp_path):
    unmarked = zipped(("top/cafXX", b"")).replace(b"XX", "é".encode())  # as Info-ZIP writes it
    assert files_in(unpacked_root(write(tmp_path / "archive", unmarked))).keys() == {"café"}


def test_a_zip_archive_keeps_its_links(tmp_path):
    root = unpacked_root(write(tmp_path / "archive", zipped(*MEMBERS, ("top/link", "run"))))
    assert (root / "link").readlink().name == "run"


@pytest.mark.parametrize(
    "content",
    [
        HALVES[0],
        HALVES[0] + b"damage" * 100 + HALVES[1],
        lzma.compress(HALVES[0]) + b"damage",
        gzip.compress(PLAIN)[:-60],
        b"<html>Please log in</html>",
        tar(("top/secret", tarfile.LNKTYPE, "/etc/hostname")),
        tar(("top/secret", tarfile.LNKTYPE, "../archive")),
        gzip.compress(PLAIN, 0).replace(b"text", b"test"),
        zipped(*MEMBERS).replace(b"PK\1\2\24\3\24\0\0", b"PK\1\2\24\3\24\0\1"),
    ],
    ids=["cut", "bad header", "bad stream", "cut gzip", "a page", "absolute link", "link outside", "CRC", "password"],
)
def test_a_damaged_archive_is_refused(tmp_path, content):
    with pytest.raises(BabsError, match="cannot be unpacked"):
        unpacked_root(write(tmp_path / "archive", content))


def test_an_archive_of_two_streams_is_built_whole(workspace):
    archive = write(workspace.folder / "demo.tar.xz", ARCHIVES["two lzma"])
    source = {"url": str(archive), "sha256": hashlib.sha256(archive.read_bytes()).hexdigest()}
    workspace.recipe("demo", source=source, script={"install": 'cp -r "$SOURCE_DIR" "$INSTALL_DIR/files"'})
    workspace.build("demo")
    assert files_in(workspace.sdk / "files") == EXPECTED
