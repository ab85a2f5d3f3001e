"""Which workspace an installed SDK belongs to."""

import contextlib
import os
import platform
from pathlib import Path

from rocmbuild import migrate
from rocmbuild.records import Record, read_record, write_disposable
from rocmbuild.sdk.prefix import Prefix
from rocmbuild.store.artifacts import Store
from rocmbuild.store.registry import is_gone
from rocmbuild.workspace.paths import Workspace

_OWNER_FILE = "owner.json"


def claim(prefix: Prefix, workspace: Workspace) -> None:
    record = {"workspace": str(workspace.root), "prefix": str(prefix.root), "host": platform.node()}
    if read_record(prefix.state / _OWNER_FILE) != record:
        write_disposable(prefix.state / _OWNER_FILE, record)


def other_owner(prefix: Prefix, workspace: Workspace, store: Store) -> str | None:
    """Describes who else installed the SDK, for a message. Returns None if `workspace` may change it."""
    if not (prefix.manifest().parts or prefix.is_damaged()):
        return None
    if not (record := read_record(prefix.state / _OWNER_FILE)):
        if (owner := migrate.likely_owner(store, workspace, prefix.root, prefix.manifest().recipes)) != workspace:
            return f"the workspace {owner.root}"
        return "another user" if _was_installed_elsewhere(prefix, workspace, record) else None
    owner = Workspace(Path(record["workspace"]))
    with contextlib.suppress(OSError):
        if owner == workspace or owner.state.samefile(workspace.state):
            return None
    if _was_installed_elsewhere(prefix, workspace, record):
        return f"the workspace {owner.root} on {record.get('host', 'its host')}"
    is_copy = record["prefix"] != str(prefix.root)
    is_abandoned = is_gone(owner) and not owner.settings_file.exists()
    return None if is_copy or is_abandoned else f"the workspace {owner.root}"


def _was_installed_elsewhere(prefix: Prefix, workspace: Workspace, record: Record) -> bool:
    """Whether another user or another host installed it. Their paths may be in use although they do not exist here."""
    if prefix.root.is_relative_to(workspace.root) and record.get("prefix") != str(prefix.root):
        return False  # it came here inside the workspace
    written = next(filter(Path.exists, [prefix.state / _OWNER_FILE, prefix.state / "manifest.json"]), prefix.root)
    return written.stat().st_uid != os.geteuid() or record.get("host", platform.node()) != platform.node()
