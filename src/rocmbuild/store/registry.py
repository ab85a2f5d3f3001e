"""Which workspaces use the store."""

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.events import Emit, Notice
from rocmbuild.records import digest, read_record, write_record
from rocmbuild.store.artifacts import Store
from rocmbuild.workspace.paths import Workspace


@contextlib.contextmanager
def using_store(store: Store, emit: Emit, alone: bool = False) -> Iterator[None]:
    """Locks the store. Builds share the lock, and `gc` takes it `alone`."""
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
    entry = registration(store.root, workspace)
    prefixes = read_record(entry).get("prefixes", [])
    if str(prefix) not in prefixes:
        write_record(entry, {"root": str(root), "prefixes": [*prefixes, str(prefix)]})
    if not (marker := workspace.state / "workspace.json").exists():
        write_record(marker, {})


def registered(root: Path) -> dict[Workspace, list[Path]]:
    """Returns the workspaces that may still exist, each with the prefixes that it has used."""
    records = filter(None, map(read_record, (root / "workspaces").glob("[0-9a-f]" * 32 + ".json")))
    found = {Workspace(Path(record["root"])): list(map(Path, record["prefixes"])) for record in records}
    return {workspace: prefixes for workspace, prefixes in found.items() if not is_gone(workspace)}


def is_gone(workspace: Workspace) -> bool:
    """Whether the workspace was moved or deleted. One that we are not allowed to read may still exist."""
    try:
        workspace.state.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def registration(root: Path, workspace: Workspace) -> Path:
    return root / "workspaces" / f"{digest(str(workspace.root))}.json"
