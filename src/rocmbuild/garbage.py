"""Frees what no workspace uses in the store."""

import contextlib
import re
from collections import Counter
from pathlib import Path

from rocmbuild import migrate
from rocmbuild.errors import BabsError, Reason
from rocmbuild.records import Record, digest, read_record
from rocmbuild.store.artifacts import SCRATCH_PREFIX
from rocmbuild.store.registry import registered, registration
from rocmbuild.store.tree import remove, size_of
from rocmbuild.workspace.paths import Workspace

# The store may be a link to a folder that people use too, so only names of these shapes are ever deleted.
_HASH, _COMMIT = "[0-9a-f]{32}", "[0-9a-f]{40}|[0-9a-f]{64}"
_RECORD, _LOCK, _SCRATCH = rf"{_HASH}\.json", rf"{_HASH}(\.holder)?", rf"{SCRATCH_PREFIX}\w+|{_HASH}"


def collect(root: Path, dry_run: bool) -> Counter[str]:
    """Returns the bytes freed in each of the store's folders."""
    freed = Counter[str]()
    for path in _unused(root):
        freed[path.parent.name] += size_of(path)
        if dry_run:
            continue
        # Renamed first, so that a kill leaves nothing half there.
        (trash := root / "tmp" / digest(str(path))).parent.mkdir(exist_ok=True)
        remove(path if path.parent.name == "tmp" else path.rename(trash))
    return freed


def space_of_workspaces(root: Path) -> list[Record]:
    """The bytes that each workspace keeps in the store, shared ones included, and those of its build folders."""
    rows = []
    for workspace, prefixes in registered(root).items():
        artifacts, commits = _used_by(root, workspace, prefixes)
        kept = [root / "artifacts" / name for name in filter(None, artifacts)]
        kept += [root / folder / name for folder in ("sources", "unpacked") for name in filter(None, commits)]
        sizes = {"store_bytes": sum(map(size_of, kept)), "builddir_bytes": size_of(workspace.builddir(""))}
        rows.append({"path": str(workspace.root), **sizes})
    return sorted(rows, key=lambda row: -row["store_bytes"])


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
                f"Make it readable. If that workspace is no longer in use, delete {registration(root, workspace)}.",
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
    """Returns the artifacts and the commits that a workspace needs."""
    artifacts = {record.get("artifact") for record in _records_in(workspace.state / "built")}
    sources = [*_records_in(workspace.state / "sources"), *_records_in(migrate.old_sources_folder(workspace))]
    commits = {record.get("commit") for record in sources}
    manifests = _records_in(workspace.state / "previous")
    for path in (prefix / ".babs" / name for prefix in prefixes for name in ("manifest.json", "journal.json")):
        record = read_record(path)
        manifests.append(manifest := record.get("manifest", record))
        if "parts" not in manifest and path.exists():  # the next build tells babs's files from people's by the store
            artifacts |= {folder.name for folder in _named(root / "artifacts", _HASH)}
    return artifacts | {part["artifact"] for each in manifests for part in each.get("parts", {}).values()}, commits


def _records_in(folder: Path) -> list[Record]:
    """Raises PermissionError for a folder that may not be read, where `glob` would find nothing."""
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        return [read_record(path) for path in folder.iterdir() if path.suffix == ".json"]
    return []


def _named(folder: Path, shape: str) -> list[Path]:
    return [path for path in folder.glob("*") if re.fullmatch(shape, path.name)]
