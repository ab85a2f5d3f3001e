"""Release archives, checked by SHA-256 and read straight into a git commit."""

from pathlib import Path

from rocmbuild.errors import BabsError, Reason
from rocmbuild.host.git import Git, nul_separated
from rocmbuild.model.source import Archive
from rocmbuild.store.tree import remove, scan, sha256_of, walk

# git compares each new object with all that the pack holds so far, and LLVM has 170,000 files.
FILES_PER_PACK = 10_000
_APPLE_DOUBLE = bytes([0, 5, 22, 7])


def find_by_hash(folder: Path, sha256: str) -> Path | None:
    return next((folder / path for path, entry in scan(folder).items() if entry.endswith(f":{sha256}")), None)


def require_sha256(file: Path, expected: str, shown_as: str) -> Path:
    if (found := sha256_of(file)) != expected:
        raise hash_mismatch(f"{shown_as} has the SHA-256 {found}, not the pinned {expected}")
    return file


def hash_mismatch(message: str) -> BabsError:
    advice = "If the recipe's `sha256` is right, then the file was changed on the server or by a proxy."
    return BabsError(Reason.DOWNLOAD_HASH_MISMATCH, message, advice)


def wrong_archive(archive: Archive) -> BabsError:
    return hash_mismatch(f"its {archive.package} {archive.version} does not have the pinned SHA-256, {archive.sha256}")


def unpacked_root(archive: Path, subdir: str = ".") -> Path:
    """Unpacks the archive beside itself, and looks past its one top folder, into `subdir`."""
    from rocmbuild.store.unpacking import UNREADABLE, unpack

    try:
        unpack(archive, unpacked := archive.with_name("unpacked"))
    except (*UNREADABLE, FileExistsError, NotADirectoryError) as error:
        advice = "babs reads zip archives, and tar archives that are plain or compressed by gzip, bzip2, xz or zstd."
        raise BabsError(Reason.BAD_ARCHIVE, f"{archive.name} cannot be unpacked: {error}", advice) from error
    _remove_mac_metadata(unpacked)
    entries = list(unpacked.iterdir())
    top = (entries[0] if len(entries) == 1 and _is_folder(entries[0]) else unpacked).resolve()
    root = (top / subdir).resolve()
    if not (root.is_dir() and root.is_relative_to(top)):
        raise BabsError(Reason.BAD_ARCHIVE, f"{archive.name} has no folder {subdir}")
    return root


def _remove_mac_metadata(root: Path) -> None:
    """macOS packs a file's attributes as `._NAME`, in a zip archive under `__MACOSX`."""
    remove(root / "__MACOSX")
    for path in (root / path for path in list(walk(root)) if "/._" in f"/{path}"):
        if path.is_file() and not path.is_symlink() and path.read_bytes().startswith(_APPLE_DOUBLE):
            path.unlink()


def fill(root: Path, folder: str, archive: Path, subdir: str) -> None:
    """Puts the archive's `subdir` in the place of `folder`."""
    content, place = unpacked_root(archive, subdir), root / folder
    if root.resolve() not in place.resolve().parents:
        raise BabsError(Reason.BAD_ARCHIVE, f"'{folder}', named under `fill`, is not a folder inside the source")
    remove(place)
    place.parent.mkdir(parents=True, exist_ok=True)
    content.rename(place)


def commit_folder(root: Path, repository: Path, message: str) -> str:
    """Makes `repository` with one commit of the files under `root`."""
    git = Git.init(repository)
    paths = [path for path in walk(root) if ".git" not in path.split("/") and not _is_folder(root / path)]
    inside = Git(root, {"GIT_DIR": str(git.folder / ".git"), "GIT_WORK_TREE": str(root)})
    packed = ("-c", "core.bigFileThreshold=0", "-c", "pack.compression=1")  # a pack instead of a file per object
    for start in range(0, len(paths), FILES_PER_PACK):
        batch = nul_separated(paths[start : start + FILES_PER_PACK])
        inside(*packed, "update-index", "--add", "-z", "--stdin", stdin=batch)
    return git.commit(git("write-tree"), [], message)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
