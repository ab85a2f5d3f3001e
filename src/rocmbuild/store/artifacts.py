"""The artifact store, shared by all workspaces. Artifacts are named by content; keys point to them."""

import contextlib
import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import cast

from rocmbuild.errors import BabsError, Reason
from rocmbuild.host.elf import exports
from rocmbuild.records import Record, digest, read_record, write_record
from rocmbuild.store.tree import FOLDER, Tree, copy_entry, mismatches, parents, remove, scan

SCRATCH_PREFIX = "babs-"
_SHARED_LIBRARY = re.compile(r"\.so(\.[\d.]+)?$")


@dataclass(frozen=True)
class Artifact:
    id: str
    root: Path
    files: Tree

    @cached_property
    def interface(self) -> str:
        """A hash like `id`, in which a shared library counts only by its exported symbols.

        A part of the SDK's compiler counts in full, since its libraries and plugins run in every compile.
        """
        libraries = [
            path
            for path, entry in self.files.items()
            if _SHARED_LIBRARY.search(path) and entry.startswith(("file", "program"))
        ]
        if not libraries or any(path.startswith(("llvm/", "lib/llvm")) for path in self.files):
            return self.id
        if not (record := read_record(file := self.root.parent / "interface.json")):
            seen = {path: found for path in libraries if (found := exports(self.root / path)) is not None}
            write_record(file, record := {"interface": digest({**self.files, **seen})})
        return str(record["interface"])


@dataclass(frozen=True)
class Result:
    """What the workspace, the store and the shared cache keep under a build's key."""

    artifact: str
    interface: str
    host_needs: list[str]
    rebuilt: int = 0  # when `babs rebuild` made it; of two results for one key, the later rebuild wins

    @classmethod
    def of(cls, record: Record) -> "Result":
        return cls(**{field.name: record[field.name] for field in fields(cls)})


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._trees: dict[str, Tree] = {}  # by artifact; an id stands for one tree for ever

    def get(self, artifact_id: str) -> Artifact | None:
        """Returns the artifact, or None if it is missing or damaged."""
        folder = self.root / "artifacts" / artifact_id
        if artifact_id not in self._trees or not (folder / "manifest.json").exists():
            if digest(files := read_record(folder / "manifest.json").get("files")) != artifact_id:
                return None
            self._trees[artifact_id] = cast(Tree, files)
        if mismatches(folder / "files", self._trees[artifact_id], folder / "memo.json"):
            return None
        return Artifact(artifact_id, folder / "files", self._trees[artifact_id])

    def all_trees(self) -> Iterator[Tree]:
        for manifest in self.root.glob("artifacts/*/manifest.json"):
            yield read_record(manifest).get("files", {})

    def repository(self, commit: str) -> Path:
        """The bare git repository of a fetched source."""
        return self.root / "sources" / commit

    def add(self, staged: Path, files: Tree | None = None) -> Artifact:
        """Copies `files`, or else everything in `staged`."""
        files = scan(staged) if files is None else files
        if known := self.get(artifact_id := digest(files)):
            return known
        folder = self.root / "artifacts" / artifact_id
        with self.temp_for(folder) as temp:
            (temp / "files").mkdir()
            for path, entry in files.items():
                copy_entry(staged / path, temp / "files" / path, entry)
            write_record(temp / "manifest.json", {"files": files})
            if folder.exists() and not self.get(artifact_id):
                remove(folder)
        self._trees[artifact_id] = files
        return Artifact(artifact_id, folder / "files", files)

    def result(self, key: str) -> Record:
        return read_record(self.root / "keys" / f"{key}.json")

    def keep_result(self, key: str, result: Record) -> None:
        write_record(self.root / "keys" / f"{key}.json", result)

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        (self.root / "tmp").mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(None, SCRATCH_PREFIX, self.root / "tmp", ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    @contextlib.contextmanager
    def temp_for(self, folder: Path) -> Iterator[Path]:
        """Yields an empty folder, which is renamed to `folder` at the end unless another run has made that."""
        with self.scratch() as scratch:
            (temp := scratch / "draft").mkdir()
            yield temp
            publish(temp, folder)


def publish(temp: Path, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        temp.rename(folder)
    except OSError:
        if not folder.exists():
            raise


def owners(trees: Iterable[tuple[str, Tree]]) -> dict[str, str]:
    """Maps each path to the recipe that installs it. Raises an error if two recipes' files collide."""
    files: dict[str, str] = {}
    empty_folders: dict[str, str] = {}
    folders: dict[str, str] = {}
    for name, tree in trees:
        for path, entry in tree.items():
            if entry == FOLDER:
                empty_folders.setdefault(path, name)
                folders.setdefault(path, name)
            elif files.setdefault(path, name) != name:
                raise _collision(path, files[path], name)
            for parent in parents(path):
                if parent in folders:
                    break
                folders[parent] = name
    for path in files.keys() & folders.keys():
        raise _collision(path, files[path], folders[path])
    return empty_folders | files


def _collision(path: str, first: str, second: str) -> BabsError:
    advice = "Every file has one owner. Have one of them leave it out, for example with `rm` under `finish:`."
    return BabsError(Reason.FILE_COLLISION, f"{first} and {second} both install {path}", advice)
