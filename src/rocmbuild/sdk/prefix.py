"""The installed SDK: a manifest of who owns what, and installs that can be finished after a crash."""

import contextlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from rocmbuild.errors import BabsError, Reason, UsageError, truncate_list
from rocmbuild.model.graph import reachable, reverse
from rocmbuild.records import Record, read_record, write_record
from rocmbuild.store.artifacts import Store, owners
from rocmbuild.store.tree import FOLDER, Tree, copy_entry, mismatches, parents, remove, remove_and_prune, scan, walk
from rocmbuild.workspace.backups import new_backup_folder

GENERATED = "(babs)"  # owns the files that no recipe does
_GENERATED_FILE = ".info/gpu-targets"  # in every SDK


@dataclass(frozen=True)
class Manifest:
    targets: list[str] = field(default_factory=list)
    # By name: artifact, files, origin, version, depends, targets, host_needs, run_packages, license and source.
    parts: dict[str, Record] = field(default_factory=dict)

    @classmethod
    def parse(cls, record: object) -> "Manifest | None":
        """Returns None if the record is not a manifest. One without parts is valid: `uninstall --all` writes it."""
        match record:
            case {"targets": list(targets), "parts": dict(parts)} if all(
                isinstance(part, dict) and "artifact" in part and isinstance(part.get("files"), dict)
                for part in parts.values()
            ):
                return cls(targets, parts)
        return None

    @property
    def recipes(self) -> dict[str, Record]:
        return {name: part for name, part in self.parts.items() if name != GENERATED}

    @property
    def files(self) -> Tree:
        return {path: entry for part in self.parts.values() for path, entry in part["files"].items()}

    @property
    def artifacts(self) -> set[str]:
        return {part["artifact"] for part in self.parts.values()}

    def dependents(self, names: list[str]) -> list[str]:
        """The installed recipes that need any of `names`, directly or not."""
        dependents = reverse({name: part["depends"] for name, part in self.recipes.items()})
        return sorted(reachable(dependents, names) - set(names))


@dataclass
class Outcome:
    changed: int = 0
    left: list[str] = field(default_factory=list)  # no longer wanted, but kept because someone changed them
    saved_in: Path | None = None
    was_damaged: bool = False


class Prefix:
    def __init__(self, root: Path, stat_cache: Path | None) -> None:
        self.root = root
        self.state = root / ".babs"
        self._manifest_file, self._journal = self.state / "manifest.json", self.state / "journal.json"
        self._stat_cache = stat_cache
        self._last_read: tuple[object, Manifest | None] = None, None

    def manifest(self) -> Manifest:
        """Returns the manifest, which is empty if nothing is installed or the prefix `is_damaged`."""
        return self._read_manifest() or Manifest()

    def _read_manifest(self) -> Manifest | None:
        if (identity := _identity(self._manifest_file)) != self._last_read[0]:
            self._last_read = identity, Manifest.parse(read_record(self._manifest_file))
        return self._last_read[1]

    def is_damaged(self) -> bool:
        """Whether babs has installed here, but the list of the files that it installed is lost."""
        if self._journal.exists():
            return not self.unfinished()
        return not self._read_manifest() and (self._manifest_file.exists() or (self.root / _GENERATED_FILE).exists())

    def require_intact(self) -> None:
        if self.is_damaged():
            message = f"the list of the SDK's files in {self.state} is damaged or missing"
            raise BabsError(Reason.SDK_DIFFERS, message, "`babs build` restores it.")

    def unfinished(self) -> Manifest | None:
        """Returns the manifest that an interrupted install was installing, if there was one."""
        return Manifest.parse(read_record(self._journal).get("manifest"))

    def require_usable(self) -> None:
        if odd := re.search(r"[:;\n]", str(self.root)):
            message = f"the prefix {self.root} holds {odd[0]!r}, which PATH and other search paths cannot"
            raise UsageError(Reason.AWKWARD_PATH, message, "Choose another with --prefix or in babs.yaml.")
        existing = next(path for path in (self.state, *self.state.parents) if path.exists())
        for folder in (existing, self.root, self.root / "bin", self.root / "lib"):
            if folder.exists() and not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
                advice = "Choose another prefix with --prefix or in babs.yaml, or make that folder yours."
                raise BabsError(
                    Reason.PREFIX_NOT_WRITABLE, f"cannot install into {self.root}: {folder} is not writable", advice
                )

    def differences(self, manifest: Manifest, reread: bool = False) -> dict[str, str]:
        """Maps each of the manifest's files that differs on disk to `missing` or `changed`."""
        found = mismatches(self.root, manifest.files, None if reread else self._stat_cache)
        return {path: "changed" if found[path] else "missing" for path in sorted(found)}

    def unowned_files(self) -> list[str]:
        """Returns the files in the prefix that the manifest does not list."""
        files = self.manifest().files
        unowned = (path for path in walk(self.root) if path not in files)
        return sorted(path for path in unowned if not path.startswith(".babs/") and "__pycache__" not in path)

    def install(self, new: Manifest, store: Store, force: bool = False, only_remove: bool = False) -> Outcome:
        """Makes the prefix hold exactly `new`, beside whatever people put there."""
        old, is_damaged, journal = self.manifest(), self.is_damaged(), read_record(self._journal)
        differing = mismatches(self.root, listed := old.files, self._stat_cache)
        if old == new and not (differing or journal or is_damaged):
            return Outcome()
        owner, wanted = owners((name, part["files"]) for name, part in new.parts.items()), new.files
        # Beside the manifest's files, babs may have left those of an unfinished install or of a lost manifest.
        strays = {*map(tuple, journal.get("ours", [])), *(self.unfinished() or Manifest()).files.items()}
        guessed = self._files_from(store) - strays if is_damaged else set()
        strays |= guessed
        found = {path: entry for path in listed if (entry := differing.get(path, listed[path]))}
        found |= scan(self.root, {*wanted, *(path for path, _ in strays)} - listed.keys())
        due = [path for path, entry in wanted.items() if found.get(path) != entry and not only_remove]
        outdated = {
            path
            for path, entry in found.items()
            if wanted.get(path) != entry and (listed.get(path) == entry or (path, entry) in strays)
        }
        outcome = Outcome(len(outdated.union(due)), was_damaged=is_damaged)
        outcome.left = [] if is_damaged else sorted(found.keys() - wanted.keys() - outdated)
        obstacles = self._obstacles(due, outdated)
        if obstacles and not force:
            raise self.conflict(obstacles)
        sources = {name: store.get(new.parts[name]["artifact"]) for name in {owner[path] for path in due}}
        if gone := sorted(name for name, artifact in sources.items() if not artifact):
            raise BabsError(
                Reason.ARTIFACT_GONE, f"the store no longer holds {truncate_list(gone)}", "Run `babs build`."
            )

        # What was only recognised by its content may be someone's own copy, so it is moved and not deleted.
        doubtful = {path for path in outdated - wanted.keys() if (path, found[path]) in guessed}
        ours = sorted((path, found[path]) for path in outdated)
        write_record(self._journal, {"manifest": vars(new), "ours": ours})
        if obstacles or doubtful:
            outcome.saved_in = self._set_aside([*doubtful, *obstacles])
        for path in sorted(outdated, reverse=True):
            if path not in wanted or FOLDER in (wanted[path], found[path]):
                self._uninstall(path)
        for path in due:
            source = sources[owner[path]]
            assert source
            self._put(source.root / path, self.root / path, wanted[path])
        for path in (path for path, entry in wanted.items() if entry == FOLDER):
            (self.root / path).mkdir(parents=True, exist_ok=True)  # pruning may have taken it
        write_record(self._manifest_file, vars(new))
        self._last_read = _identity(self._manifest_file), new
        for leftover in self.state.glob(".*"):
            remove(leftover)
        self._journal.unlink()
        return outcome

    def conflict(self, paths: list[str]) -> BabsError:
        return BabsError(
            Reason.PREFIX_CONFLICT,
            f"the install would overwrite files in {self.root} that someone made or changed: {truncate_list(paths)}",
            "Move them away, or add --force, which keeps them in a folder that it names.",
        )

    def _files_from(self, store: Store) -> set[tuple[str, str]]:
        """The entries of every stored artifact whose paths exist here."""
        entries = (item for tree in store.all_trees() for item in tree.items() if item[1] != FOLDER)
        return {(path, entry) for path, entry in entries if os.path.lexists(self.root / path)}

    def _obstacles(self, due: list[str], outdated: set[str]) -> list[str]:
        """Returns the user's files that stand where a due file, or one of its folders, has to go."""
        folders = {parent for path in due for parent in parents(path)}
        blocked = [path for path, entry in scan(self.root, folders).items() if entry != FOLDER]
        for path, entry in scan(self.root, due).items():
            blocked += walk(self.root, f"{path}/") if entry == FOLDER else [path]
        return sorted(set(blocked) - outdated)

    def _set_aside(self, paths: list[str]) -> Path:
        folder = new_backup_folder(self.state / "saved")
        for path in paths:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).rename(folder / path)
        return folder

    def _uninstall(self, path: str) -> None:
        file = self.root / path
        if file.suffix == ".py":
            for compiled in (file.parent / "__pycache__").glob(f"{file.stem}.*.pyc"):
                remove_and_prune(self.root, str(compiled.relative_to(self.root)))
        remove_and_prune(self.root, path)

    def _put(self, source: Path, target: Path, entry: str) -> None:
        """Installs a file by renaming, so that it is never half written and running programs keep the old one."""
        temp = self.state / ".draft"
        copy_entry(source, temp, entry)
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.is_dir() and not target.is_symlink():
            remove(target)  # only empty folders are left in it
        temp.replace(target)


def _identity(file: Path) -> object:
    """Returns a value that changes whenever the file is replaced or written."""
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        status = file.stat()
        return status.st_ino, status.st_ctime_ns, status.st_size
    return None
