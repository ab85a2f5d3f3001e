"""The installed SDK: a manifest of who owns what, and installs that can be finished after a crash."""

import os
import time
from dataclasses import dataclass, field
from pathlib import Path

from rocmbuild.errors import BabsError, Reason, truncate_list
from rocmbuild.records import Record, read_record, write_record
from rocmbuild.store.artifacts import Store, owners
from rocmbuild.store.tree import FOLDER, Tree, parents, place, remove, remove_and_prune, scan, walk

GENERATED = "(babs)"  # owns the files that no recipe does


@dataclass(frozen=True)
class Manifest:
    targets: list[str] = field(default_factory=list)
    # By name: artifact, files, origin, version, depends, targets, host_needs, run_packages, license and source.
    parts: dict[str, Record] = field(default_factory=dict)

    @property
    def recipes(self) -> dict[str, Record]:
        return {name: part for name, part in self.parts.items() if name != GENERATED}

    @property
    def files(self) -> Tree:
        return {path: entry for part in self.parts.values() for path, entry in part["files"].items()}

    def dependents(self, names: list[str]) -> list[str]:
        """The installed recipes that need any of `names`, directly or not."""
        found = set(names)
        while more := {name for name, part in self.recipes.items() if found.intersection(part["depends"])} - found:
            found |= more
        return sorted(found - set(names))


@dataclass
class Outcome:
    changed: int = 0
    left: list[str] = field(default_factory=list)  # ours no longer, but changed by someone
    saved_in: Path | None = None


class Prefix:
    def __init__(self, root: Path, stat_cache: Path) -> None:
        self.root = root
        self.state = root / ".babs"
        self._stat_cache = stat_cache

    def manifest(self) -> Manifest:
        return Manifest(**read_record(self.state / "manifest.json"))

    def unfinished(self) -> Manifest | None:
        """What an install that was cut short was about to install."""
        journal = read_record(self.state / "journal.json")
        return Manifest(**journal["manifest"]) if journal else None

    def require_writable(self) -> None:
        existing = next(path for path in (self.state, *self.state.parents) if path.exists())
        for folder in (existing, self.root, self.root / "bin", self.root / "lib"):
            if folder.exists() and not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
                advice = "Choose another prefix with --prefix or in babs.yaml, or make that folder yours."
                raise BabsError(
                    Reason.PREFIX_NOT_WRITABLE, f"cannot install into {self.root}: {folder} is not writable", advice
                )

    def differences(self, manifest: Manifest, reread: bool = False) -> dict[str, str]:
        """Each of the manifest's files that is `missing` or `changed`."""
        files = manifest.files
        found = scan(self.root, files, None if reread else self._stat_cache)
        return {
            path: "changed" if path in found else "missing" for path in sorted(files) if found.get(path) != files[path]
        }

    def unowned_files(self) -> list[str]:
        """Files that have no owner."""
        files = self.manifest().files
        unowned = (path for path in walk(self.root) if path not in files)
        return sorted(path for path in unowned if not path.startswith(".babs/") and "__pycache__" not in path)

    def install(self, new: Manifest, store: Store, force: bool = False, only_remove: bool = False) -> Outcome:
        """Makes the prefix hold exactly `new`, beside whatever people put there."""
        owner = owners((name, part["files"]) for name, part in new.parts.items())
        old, wanted = self.manifest(), new.files
        journal = read_record(self.state / "journal.json")
        ours = {*old.files.items(), *map(tuple, journal.get("ours", []))}
        found = scan(self.root, {*wanted, *(path for path, _ in ours)}, self._stat_cache)
        due = [path for path, entry in wanted.items() if found.get(path) != entry and not only_remove]
        outdated = {path for path, entry in found.items() if (path, entry) in ours and wanted.get(path) != entry}
        outcome = Outcome(len(outdated.union(due)))
        if not outcome.changed and old == new and not journal:
            return outcome
        outcome.left = sorted(found.keys() - wanted.keys() - outdated)
        obstacles = self._obstacles(due, outdated)
        if obstacles and not force:
            raise BabsError(
                Reason.PREFIX_CONFLICT,
                f"the install would overwrite files in {self.root} that someone made or changed: "
                + truncate_list(obstacles),
                "Move them away, or add --force, which keeps them in a folder that it names.",
            )
        sources = {name: store.get(new.parts[name]["artifact"]) for name in {owner[path] for path in due}}
        if gone := sorted(name for name, artifact in sources.items() if not artifact):
            raise BabsError(
                Reason.ARTIFACT_GONE, f"the store no longer holds {truncate_list(gone)}", "Run `babs build`."
            )

        write_record(self.state / "journal.json", {"manifest": vars(new), "ours": sorted({*ours, *wanted.items()})})
        if obstacles:
            outcome.saved_in = self._set_aside(obstacles)
        for path in sorted(outdated, reverse=True):
            if path not in wanted or FOLDER in (wanted[path], found[path]):
                self._uninstall(path)
        for path in due:
            source = sources[owner[path]]
            assert source
            self._put(source.root / path, self.root / path, wanted[path])
        for path in (path for path, entry in wanted.items() if entry == FOLDER):
            (self.root / path).mkdir(parents=True, exist_ok=True)  # pruning may have taken it
        write_record(self.state / "manifest.json", vars(new))
        for leftover in self.state.glob(".*"):
            remove(leftover)
        (self.state / "journal.json").unlink()
        return outcome

    def _obstacles(self, due: list[str], outdated: set[str]) -> list[str]:
        """What is not ours and stands where a due file, or one of its folders, has to go."""
        folders = {parent for path in due for parent in parents(path)}
        blocked = [path for path, entry in scan(self.root, folders).items() if entry != FOLDER]
        for path, entry in scan(self.root, due).items():
            blocked += walk(self.root, f"{path}/") if entry == FOLDER else [path]
        return sorted(set(blocked) - outdated)

    def _set_aside(self, paths: list[str]) -> Path:
        folder = self.state / "saved" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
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
        """By renaming, so that no file is ever half there and running programs keep their old one."""
        temp = self.state / ".draft"
        place(source, temp, entry)
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.is_dir() and not target.is_symlink():
            remove(target)  # only empty folders are left in it
        temp.replace(target)
