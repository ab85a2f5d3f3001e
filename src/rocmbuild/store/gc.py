"""Which workspaces use the store, and freeing what none of them does."""

import contextlib
import fcntl
import re
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.errors import BabsError, Reason
from rocmbuild.events import Emit, Notice
from rocmbuild.records import Record, digest, read_record, write_record
from rocmbuild.store.artifacts import SCRATCH_PREFIX, Store
from rocmbuild.store.tree import remove, size_of
from rocmbuild.workspace.paths import Workspace

# The store may be a link to a folder that people use too, so only names of these shapes are ever deleted.
_HASH, _COMMIT = "[0-9a-f]{32}", "[0-9a-f]{40}|[0-9a-f]{64}"
_RECORD, _LOCK, _SCRATCH = rf"{_HASH}\.json", rf"{_HASH}(\.holder)?", rf"{SCRATCH_PREFIX}\w+|{_HASH}"


@contextlib.contextmanager
def using_store(store: Store, emit: Emit, alone: bool = False) -> Iterator[None]:
    """Builds share the store; `gc` needs it alone."""
    store.root.mkdir(parents=True, exist_ok=True)
    mode = fcntl.LOCK_EX if alone else fcntl.LOCK_SH
    # NFS takes a shared lock only on a file that is open for reading, and an exclusive one only for writing.
    with (store.root / "in-use").open("a+") as lock:
        try:
            fcntl.flock(lock, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            emit(Notice("Waiting for another run of babs that is using the store."))
            fcntl.flock(lock, mode)
        yield


def register(store: Store, workspace: Workspace, prefix: Path) -> None:
    """Tells the store that this workspace and its prefix use it."""
    root = workspace.root
    entry = _registration(store.root, workspace)
    prefixes = read_record(entry).get("prefixes", [])
    if str(prefix) not in prefixes:
        write_record(entry, {"root": str(root), "prefixes": [*prefixes, str(prefix)]})
    if not (marker := workspace.state / "workspace.json").exists():
        write_record(marker, {})


def registered(root: Path) -> dict[Workspace, list[Path]]:
    """The workspaces that may still exist, with the prefixes that each has named."""
    records = filter(None, map(read_record, _named(root / "workspaces", _RECORD)))
    found = {Workspace(Path(record["root"])): list(map(Path, record["prefixes"])) for record in records}
    return {workspace: prefixes for workspace, prefixes in found.items() if not is_gone(workspace)}


def is_gone(workspace: Workspace) -> bool:
    """Whether the workspace was moved or deleted. One that we may not look at can still be there."""
    try:
        workspace.state.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def collect(root: Path, dry_run: bool) -> int:
    """Returns the bytes freed."""
    unused = _unused(root)
    freed = sum(map(size_of, unused))
    for path in [] if dry_run else unused:
        # Renamed first, so that a kill leaves nothing half there.
        (trash := root / "tmp" / digest(str(path))).parent.mkdir(exist_ok=True)
        remove(path if path.parent.name == "tmp" else path.rename(trash))
    return freed


def _unused(root: Path) -> list[Path]:
    workspaces = registered(root)
    artifacts, commits = set(), set()
    for workspace, prefixes in workspaces.items():
        try:
            its_artifacts, its_commits = _used_by(root, workspace, prefixes)
        except PermissionError as error:
            raise BabsError(
                Reason.SYSTEM_ERROR,
                f"nothing was freed, because {error.filename} cannot be read to see what {workspace.root} needs",
                f"Make it readable. If that workspace is no longer in use, delete {_registration(root, workspace)}.",
            ) from error
        artifacts |= its_artifacts
        commits |= its_commits
    live = {digest(str(workspace.root)) for workspace in workspaces}
    unused = [*_named(root / "tmp", _SCRATCH), *_named(root / "locks", _LOCK)]
    for folder, shape, used in (
        ("workspaces", _RECORD, live),
        ("artifacts", _HASH, artifacts),
        ("sources", _COMMIT, commits),
        ("unpacked", _COMMIT, commits),
    ):
        unused += [path for path in _named(root / folder, shape) if path.stem not in used]
    for folder, field, used in (
        ("keys", "artifact", artifacts),
        ("checked", "artifact", artifacts),
        ("pins", "commit", commits),
        ("trees", "commit", commits),
    ):
        unused += [path for path in _named(root / folder, _RECORD) if read_record(path).get(field) not in used]
    if not commits:
        unused += _named(root / "wheels", _HASH)
        unused += [path for path in _named(root / "apt", ".+-deb.*") if (path / "apt.conf").exists()]
    return unused


def _used_by(root: Path, workspace: Workspace, prefixes: list[Path]) -> tuple[set[str | None], set[str | None]]:
    """The artifacts and the commits that a workspace needs."""
    artifacts = {record.get("artifact") for record in _records_in(workspace.state / "built")}
    sources = [*_records_in(workspace.state / "sources"), *_records_in(workspace.state / "fetched")]  # new and old
    commits = {record.get("commit") for record in sources}
    manifests = _records_in(workspace.state / "previous")
    for path in (prefix / ".babs" / name for prefix in prefixes for name in ("manifest.json", "journal.json")):
        record = read_record(path)
        manifests.append(manifest := record.get("manifest", record))
        if "parts" not in manifest and path.exists():  # the next build tells babs's files from people's by the store
            artifacts |= {folder.name for folder in _named(root / "artifacts", _HASH)}
    return artifacts | {part["artifact"] for each in manifests for part in each.get("parts", {}).values()}, commits


def _records_in(folder: Path) -> list[Record]:
    """Not with `glob`, which finds nothing in a folder that it may not read."""
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        return [read_record(path) for path in folder.iterdir() if path.suffix == ".json"]
    return []


def _registration(root: Path, workspace: Workspace) -> Path:
    return root / "workspaces" / f"{digest(str(workspace.root))}.json"


def _named(folder: Path, shape: str) -> list[Path]:
    return [path for path in folder.glob("*") if re.fullmatch(shape, path.name)]
