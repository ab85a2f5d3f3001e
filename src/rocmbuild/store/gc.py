"""Which workspaces use the store, and freeing what none of them does."""

import contextlib
import fcntl
import re
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.events import Emit, Notice
from rocmbuild.records import digest, read_record, write_record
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
    with (store.root / "in-use").open("a") as lock:
        try:
            fcntl.flock(lock, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            emit(Notice("Waiting for another run of babs that is using the store."))
            fcntl.flock(lock, mode)
        yield


def register(store: Store, workspace: Workspace, prefix: Path) -> None:
    """Tells the store that this workspace and its prefix use it."""
    root = workspace.root
    entry = store.root / "workspaces" / f"{digest(str(root))}.json"
    prefixes = read_record(entry).get("prefixes", [])
    if str(prefix) not in prefixes:
        write_record(entry, {"root": str(root), "prefixes": [*prefixes, str(prefix)]})
    if not (marker := workspace.state / "workspace.json").exists():
        write_record(marker, {})


def registered(root: Path) -> dict[Workspace, list[Path]]:
    """The workspaces that still exist, with the prefixes that each has named."""
    records = filter(None, map(read_record, _named(root / "workspaces", _RECORD)))
    found = {Workspace(Path(record["root"])): list(map(Path, record["prefixes"])) for record in records}
    return {workspace: prefixes for workspace, prefixes in found.items() if workspace.state.exists()}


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
        artifacts |= {read_record(path).get("artifact") for path in workspace.state.glob("built/*.json")}
        commits |= {read_record(path).get("commit") for path in workspace.state.glob("fetched/*.json")}
        installed = [prefix / ".babs" / name for prefix in prefixes for name in ("manifest.json", "journal.json")]
        for path in filter(Path.exists, [*installed, *workspace.state.glob("previous/*.json")]):
            record = read_record(path)
            parts = record.get("manifest", record).get("parts", {})
            artifacts |= {part["artifact"] for part in parts.values()}
            if not parts and path in installed:  # the next build tells babs's files from people's by the store
                artifacts |= {folder.name for folder in _named(root / "artifacts", _HASH)}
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


def _named(folder: Path, shape: str) -> list[Path]:
    return [path for path in folder.glob("*") if re.fullmatch(shape, path.name)]
