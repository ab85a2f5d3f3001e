"""Frees what no workspace uses."""

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.events import Emit, Notice
from rocmbuild.records import digest, read_record, write_record
from rocmbuild.store.artifacts import Store
from rocmbuild.store.tree import remove, size_of
from rocmbuild.workspace.paths import Workspace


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


def collect(root: Path, dry_run: bool) -> int:
    """Returns the bytes freed."""
    artifacts, commits, unused = set(), set(), []
    for entry in (root / "workspaces").glob("*.json"):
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
        unused += [path for path in (root / folder).glob("*") if path.name not in used]
    for folder, field, used in (
        ("keys", "artifact", artifacts),
        ("checked", "artifact", artifacts),
        ("pins", "commit", commits),
        ("trees", "commit", commits),
    ):
        unused += [path for path in (root / folder).glob("*") if read_record(path).get(field) not in used]
    unused += (root / "locks").glob("*")
    if not commits:
        unused += [path for path in (root / "apt", root / "wheels") if path.exists()]
    freed = sum(map(size_of, unused))
    for path in [] if dry_run else unused:
        # Out of its place first, so that a kill leaves nothing half there.
        (root / "tmp").mkdir(exist_ok=True)
        remove(path if path.parent.name == "tmp" else path.rename(root / "tmp" / f"gc-{digest(str(path))}"))
    return freed
