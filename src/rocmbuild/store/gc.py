"""Frees what no workspace uses."""

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.events import Notice
from rocmbuild.execute.session import Session
from rocmbuild.records import digest, read_record, write_record
from rocmbuild.store.tree import remove, size_of


@contextlib.contextmanager
def using_store(session: Session, alone: bool = False) -> Iterator[None]:
    """Builds share the store; `gc` needs it alone."""
    session.store.root.mkdir(parents=True, exist_ok=True)
    mode = fcntl.LOCK_EX if alone else fcntl.LOCK_SH
    with (session.store.root / "in-use").open("a") as lock:
        try:
            fcntl.flock(lock, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            session.emit(Notice("Waiting for another run of babs that is using the store."))
            fcntl.flock(lock, mode)
        yield


def register(session: Session) -> None:
    """Tells the store that this workspace and its prefix use it."""
    root = session.workspace.root
    entry = session.store.root / "workspaces" / f"{digest(str(root))}.json"
    prefixes = read_record(entry).get("prefixes", [])
    if str(session.prefix.root) not in prefixes:
        write_record(entry, {"root": str(root), "prefixes": [*prefixes, str(session.prefix.root)]})
    if not (marker := session.workspace.state / "workspace.json").exists():
        write_record(marker, {})


def collect(session: Session, dry_run: bool) -> int:
    """Returns the bytes freed."""
    store = session.store.root
    artifacts, commits, unused = set(), set(), []
    for entry in (store / "workspaces").glob("*.json"):
        workspace = read_record(entry)
        if not workspace or not (state := Path(workspace["root"]) / ".babs").exists():
            unused.append(entry)
            continue
        installed = [Path(prefix) / ".babs" for prefix in workspace["prefixes"]]
        manifests = [
            read_record(path) for path in (*state.glob("previous/*"), *(at / "manifest.json" for at in installed))
        ]
        manifests += [read_record(at / "journal.json").get("manifest", {}) for at in installed]
        artifacts |= {part["artifact"] for manifest in manifests for part in manifest.get("parts", {}).values()}
        artifacts |= {read_record(path).get("artifact") for path in state.glob("built/*.json")}
        commits |= {read_record(path).get("commit") for path in state.glob("fetched/*.json")}
    for folder, used in (("artifacts", artifacts), ("sources", commits), ("unpacked", commits), ("tmp", set())):
        unused += [path for path in (store / folder).glob("*") if path.name not in used]
    for folder, field, used in (
        ("keys", "artifact", artifacts),
        ("checked", "artifact", artifacts),
        ("pins", "commit", commits),
    ):
        unused += [path for path in (store / folder).glob("*") if read_record(path).get(field) not in used]
    unused += (store / "locks").glob("*")
    if not commits:
        unused += [path for path in (store / "apt", store / "wheels") if path.exists()]
    freed = sum(map(size_of, unused))
    for path in [] if dry_run else unused:
        # Out of its place first, so that a kill leaves nothing half there.
        (store / "tmp").mkdir(exist_ok=True)
        remove(path if path.parent.name == "tmp" else path.rename(store / "tmp" / f"gc-{digest(str(path))}"))
    return freed
