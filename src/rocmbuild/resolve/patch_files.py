"""Finds each recipe's patch files. A patch that would be left out is an error."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from rocmbuild.errors import Reason, UsageError, nearest
from rocmbuild.migrate import RENAMED_PATCHES
from rocmbuild.model.patch import Patch
from rocmbuild.model.recipe import normalize_name
from rocmbuild.resolve.monorepos import project_of
from rocmbuild.workspace.paths import BUNDLED, Workspace

_PATCH = re.compile(r"\.(patch|diff)(\.txt)?$", re.IGNORECASE)  # browsers add .txt
_SET_ASIDE = re.compile(r"^[.#]|~$|\.(replaced|orig|rej|bak|old|off|disabled|md)$|:Zone\.Identifier$", re.IGNORECASE)
_BABS_SH_FOLDER = re.compile(r"rocm-\d+(\.\d+)+")  # its patches are for its own pins
_IN_MONOREPO = re.compile(rb'^(?:diff --git|\+\+\+) "?(?:\w/)?((?:projects|shared)/[a-z-]+)/', re.MULTILINE)
_TO_KEEP_OUT = "To keep it out of the build, start its name with a dot."


class Patches:
    def __init__(self, workspace: Workspace, recipe_names: Iterable[str]) -> None:
        self._layers = workspace.layers("patches")
        self._recipes = {normalize_name(name): name for name in recipe_names}

    def of(self, name: str) -> list[Patch]:
        """In the order of applying. A workspace's file replaces the bundled one of its name."""
        folders = self._folders.get(normalize_name(name), [])
        by_name = {self._current_name(path): path for folder in folders for path in _patches_in(folder)}
        return [Patch.read(by_name[file]) for file in sorted(by_name)]

    def require_whole(self, name: str, patch: Patch) -> None:
        """Refuses a patch from a monorepo that also changes a recipe which has no patch of the same name."""
        for folder in sorted({found.decode() for found in _IN_MONOREPO.findall(patch.content)}):
            owners = self._owners(folder)
            names = {each.path.name for owner in owners for each in self.of(owner)}
            if owners and project_of(name) and patch.path.name not in names:
                advice = (
                    f"Put it in patches/{min(owners)}/ under the same name, and keep it here if it changes {name} too. "
                    "An empty file of that name there goes without that part."
                )
                raise _left_out(patch.path, f"changes {folder}, which is the recipe {min(owners)}", advice)

    def replaces(self, path: Path) -> bool:
        """Whether a bundled patch has this one's name, or a patch from a monorepo for another recipe."""
        namesakes = [other for other in path.parents[1].glob("*/*") if other.name == path.name and other.is_file()]
        if any(_IN_MONOREPO.search(other.read_bytes()) for other in namesakes):
            return True
        return (BUNDLED / "patches" / self._recipe_of(path) / self._current_name(path)).exists()

    def _owners(self, folder: str) -> list[str]:
        """The recipes that build this folder of a monorepo."""
        return sorted(own for key, own in self._recipes.items() if (at := project_of(key)) and at.folder == folder)

    def _current_name(self, path: Path) -> str:
        return RENAMED_PATCHES.get(f"{self._recipe_of(path)}/{path.name}", path.name)

    def _recipe_of(self, path: Path) -> str:
        return self._recipes[normalize_name(path.parent.name)]

    @cached_property
    def _folders(self) -> dict[str, list[Path]]:
        folders: dict[str, list[Path]] = {}
        for path in (path for layer in self._layers for path in _entries(layer)):
            if (name := normalize_name(path.name)) in self._recipes and path.is_dir():
                folders.setdefault(name, []).append(path)
            elif not _BABS_SH_FOLDER.fullmatch(path.name) and _holds_patch(path):
                hint = nearest(path.name, self._recipes.values()) if path.is_dir() else "Move it into patches/NAME/."
                if owners := self._owners(f"projects/{name}"):
                    hint = f"Name the folder after the recipe that builds it: {' or '.join(owners)}."
                raise _left_out(path, "is not the folder of a recipe", hint)
        return folders


def _entries(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not _SET_ASIDE.search(path.name)) if folder.is_dir() else []


def _patches_in(folder: Path) -> list[Path]:
    entries = _entries(folder)
    patches = [path for path in entries if _PATCH.search(path.name) and not path.is_dir()]
    for path in entries:
        if path.name == "series" and path.is_file():
            listed = re.findall(r"^[^#\s]+", path.read_text("utf-8-sig", "replace"), re.MULTILINE)
            if listed != [patch.name for patch in patches]:
                raise _left_out(path, "is not read: all patches apply, in name order", "Number them, and delete it.")
        elif path not in patches and _holds_patch(path):
            if path.is_dir():
                raise _left_out(path, "is a subfolder, whose patches are not applied", f"Move them up into {folder}.")
            raise _left_out(path, "looks like a patch, but is not named as one", "Save it as plain text, NAME.patch.")
    return patches


def _holds_patch(path: Path) -> bool:
    if path.is_dir():
        return any(map(_holds_patch, _entries(path)))
    if re.search(r"\.(patch|diff)\b", path.name, re.IGNORECASE):
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.search(rb"^(diff --git |@@ -\d)", file.read(1 << 20).replace(b"\0", b""), re.MULTILINE))


def _left_out(path: Path, why: str, advice: str) -> UsageError:
    return UsageError(Reason.INVALID_FILE, f"{path} {why}", f"{advice} {_TO_KEEP_OUT}")
