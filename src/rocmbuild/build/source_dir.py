"""The files of SOURCE_DIR: a source tree, with the recipe's own `files` on top."""

from functools import cached_property
from pathlib import Path

from rocmbuild.errors import Reason, UsageError
from rocmbuild.records import digest
from rocmbuild.store.source_tree import SourceTree
from rocmbuild.store.tree import FOLDER, Tree, scan


class BuildSource:
    def __init__(self, tree: SourceTree, added: dict[str, Path]) -> None:
        self.tree = tree
        self._added: Tree = {}
        self._locations: dict[str, Path] = {}
        for place, path in added.items():
            if not path.exists():
                raise UsageError(Reason.NO_FILE, f"{path}, named under `files`, does not exist")
            path = path.resolve()
            found = scan(path) if path.is_dir() else {"": scan(path.parent, [path.name])[path.name]}
            for name, entry in found.items():
                if entry != FOLDER:
                    self._added[target := str(Path(place, name))] = entry
                    self._locations[target] = path / name

    @property
    def id(self) -> str:
        return self.id_over(self.tree.id)

    def id_over(self, tree_id: str) -> str:
        """The id that it would have over another tree."""
        return digest([tree_id, self._added])

    @cached_property
    def files(self) -> Tree:
        return self.tree.files | self._added

    def is_current(self) -> bool:
        """False if a file was edited between taking the id and listing `files`."""
        return digest(self.tree.files) == self.tree.id

    def locate(self, path: str) -> Path:
        """Where people edit the file."""
        return self._locations.get(path) or self.tree.locate(path)
