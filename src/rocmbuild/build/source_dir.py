"""The files of SOURCE_DIR: a source tree, with the recipe's own `files` on top."""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from functools import cached_property, partial
from pathlib import Path

from rocmbuild.errors import Reason, UsageError
from rocmbuild.records import digest
from rocmbuild.store.source_tree import SourceTree
from rocmbuild.store.tree import Tree, scan
from rocmbuild.workspace.paths import cache_folder

_NEVER_SOURCE = (".git", "__pycache__", "*~", ".*.sw?", ".#*", "#*#")
_WORKSPACE_OUTPUTS = (".babs", ".venv", "builddir", "logs", "src_projects")


class BuildSource:
    """`outputs` are folders that babs writes and that bear no mark of it, such as a shared cache."""

    def __init__(self, tree: SourceTree, added: dict[str, Path], outputs: Iterable[Path] = ()) -> None:
        self.tree = tree
        self._tree_id = tree.id
        self.entries: Tree = {}  # of the `files` alone
        self.added: dict[str, Path] = {}  # where each of the `files` is
        for place, path in added.items():
            if not path.exists():
                raise UsageError(Reason.NO_FILE, f"{path}, named under `files`, does not exist")
            for name, entry, original in _files_at(path.resolve(), tree.stat_cache, [cache_folder(), *outputs]):
                self.entries[target := str(Path(place, name))] = entry
                self.added[target] = original

    @property
    def id(self) -> str:
        return self.id_over(self._tree_id)

    def id_over(self, tree_id: str) -> str:
        """Returns the id that this source would have if its tree had the id `tree_id`."""
        return digest([tree_id, self.entries])

    @cached_property
    def files(self) -> Tree:
        return self.tree.files | self.entries

    def is_current(self) -> bool:
        """False if a file was edited between taking the id and listing `files`."""
        return digest(self.tree.files) == self._tree_id

    def locate(self, path: str) -> Path:
        """Returns the original of a file, which is where the user should edit it."""
        return self.added.get(path) or self.tree.locate(path)

    def name_originals(self, message: str, copy: Path, checkouts: Path) -> str:
        """Replaces each path under `copy` with the user's own file, if that is among the `files` or in a checkout."""

        def original(path: re.Match[str]) -> str:
            if added := self.added.get(path[1]):
                return f" {added}"
            return f" {self.tree.folder}/{path[1]}" if self.tree.folder.parent == checkouts else path[0]

        return re.sub(rf" (?:{re.escape(str(copy))}|\.\./source)/([^\s:]*)", original, message)


def _files_at(path: Path, stat_cache: Path, outputs: list[Path]) -> list[tuple[str, str, Path]]:
    """Each file's name under `path`, its entry, and where it really is. Links count as they do in a checkout."""
    if not path.is_dir():
        return [("", entry, path) for entry in scan(path.parent, [path.name]).values()]
    listing = partial(_source_files, outputs={str(folder.resolve()) for folder in outputs})
    tree = SourceTree(path, stat_cache.with_suffix(f".{digest(str(path))}.json"), listing, opaque=outputs)
    return [(name, entry, tree.locate(name)) for name, entry in tree.files.items()]


def _source_files(root: Path, outputs: set[str], below: str = "") -> Iterator[str]:
    """Leaves out git's and editors' files, and all that babs writes: the folder may hold a workspace, or be one."""
    with os.scandir(root / below) as listing:
        entries = [entry for entry in listing if not any(fnmatch(entry.name, pattern) for pattern in _NEVER_SOURCE)]
    is_workspace = (root / below / ".babs/lock").exists() or (root / below / "babs.yaml").exists()
    for entry in entries:
        if (is_workspace and entry.name in _WORKSPACE_OUTPUTS) or (entry.is_dir() and _is_output(Path(entry), outputs)):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _source_files(root, outputs, f"{below}{entry.name}/")
        else:
            yield below + entry.name


def _is_output(folder: Path, outputs: set[str]) -> bool:
    marks = (".babs/owner.json", ".babs/manifest.json", "CACHEDIR.TAG")  # of an SDK, and of ccache's folders
    return str(folder.resolve()) in outputs or any((folder / mark).exists() for mark in marks)
