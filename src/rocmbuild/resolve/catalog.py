"""All the recipes that a workspace can see, and the graph that they form."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from rocmbuild.errors import Reason, UsageError, nearest
from rocmbuild.model.recipe import NAME, Recipe, Release, normalize_name
from rocmbuild.resolve import graph
from rocmbuild.workspace.paths import BUNDLED, Workspace
from rocmbuild.yamlfile import Document, Place, read_document


class Catalog:
    def __init__(self, workspace: Workspace, settings: Document) -> None:
        self._workspace = workspace
        files: dict[str, Path] = {}
        for layer in workspace.layers("recipes"):
            files.update(_recipe_files(layer))
        self._release_document = read_document(files.pop("release"))
        self.release = self._release_document.as_model(Release)
        self.files = {path.stem: path for path in files.values()}
        self._spelling = {normalize_name(name): name for name in self.files}
        documents = {name: read_document(path) for name, path in self.files.items()}
        self.overridden = set()
        for key in settings.data.get("overrides") or {}:
            name = self.name(key, settings.where("overrides", key))
            _override(documents[name], settings, key)
            self.overridden.add(name)
        self.recipes = {name: document.as_model(Recipe) for name, document in documents.items()}
        self._needs = self._all_needs = self._link(documents)
        # Each optional dependency, as an edge of the graph, with what it costs to go without.
        self.optional = {
            (self.name(typed), name): cost
            for name, recipe in self.recipes.items()
            for typed, cost in recipe.optional.items()
        }
        self._position = {name: index for index, name in enumerate(graph.dependencies_first(self._needs))}
        self._patch_folders = [
            folder for layer in workspace.layers("patches") for folder in sorted(layer.glob("*")) if folder.is_dir()
        ]

    def leave_out(self, edges: Iterable[tuple[str, str]]) -> None:
        """From now on the graph is the whole one less these optional edges."""
        self._needs = {name: dict(needs) for name, needs in self._all_needs.items()}
        for dependency, dependent in edges:
            del self._needs[dependent][dependency]

    def name(self, typed: str, where: str = "") -> str:
        """The recipe's own spelling of a name."""
        if name := self._spelling.get(normalize_name(typed)):
            return name
        advice = nearest(typed, [*self.files, *self.release.profiles])
        if profile := self.profile(typed):
            advice = f"That is a profile; `babs list {profile}` shows its recipes."
        raise UsageError(Reason.UNKNOWN_NAME, f"{where + ': ' if where else ''}no recipe is named '{typed}'", advice)

    def has(self, typed: str) -> bool:
        return normalize_name(typed) in self._spelling

    def profile(self, typed: str) -> str | None:
        return next((name for name in self.release.profiles if normalize_name(name) == normalize_name(typed)), None)

    def expand(self, names: Iterable[str], where: str = "", within: tuple[str, ...] = ()) -> list[str]:
        """Recipes for names of profiles or recipes. Inside a profile, its own name means the recipe."""
        found = []
        for typed in names:
            if (profile := self.profile(typed)) and profile not in within:
                place = self._release_document.where("profiles", profile)
                found += self.expand(self.release.profiles[profile], place, (*within, profile))
            else:
                found.append(self.name(typed, where))
        return found

    def in_order(self, names: Iterable[str]) -> list[str]:
        return sorted(set(names), key=self._position.__getitem__)

    def with_dependencies(self, names: Iterable[str]) -> list[str]:
        return self.in_order(graph.with_dependencies(self._needs, names))

    def with_dependents(self, names: Iterable[str]) -> list[str]:
        return self.in_order(graph.with_dependents(self._needs, names))

    def dependencies(self, name: str) -> list[str]:
        """Direct and indirect."""
        return self.with_dependencies([name])[:-1]

    def direct_dependencies(self, name: str) -> list[str]:
        return sorted(self._needs[name])

    def patches(self, name: str) -> list[Path]:
        folders = [folder for folder in self._patch_folders if normalize_name(folder.name) == normalize_name(name)]
        by_name = {path.name: path for folder in folders for path in folder.glob("[!.]*.patch")}
        return [by_name[file] for file in sorted(by_name)]

    def is_bundled(self, name: str) -> bool:
        return self.files[name].is_relative_to(BUNDLED / "recipes")

    def is_customised(self, name: str) -> bool:
        own_patches = any(not path.is_relative_to(BUNDLED / "patches") for path in self.patches(name))
        return own_patches or name in self.overridden

    def _link(self, documents: dict[str, Document]) -> graph.Needs:
        needs: graph.Needs = {}
        for name, recipe in self.recipes.items():
            places: dict[str, Place] = {typed: ("optional", typed) for typed in recipe.optional}
            places |= {typed: ("depends", index) for index, typed in enumerate(recipe.depends)}
            lines = {typed: documents[name].where(*place) for typed, place in places.items()}
            needs[name] = {self.name(typed, where): where for typed, where in lines.items()}
        for name, recipe in self.recipes.items():
            for index, typed in enumerate(recipe.runs):
                where = documents[name].where("runs", index)
                if self.name(typed, where) not in graph.with_dependencies(needs, needs[name]):
                    raise UsageError(Reason.INVALID_FILE, f"{where}: {name} runs {typed}, but does not depend on it")
        return needs


def _recipe_files(layer: Path) -> Iterator[tuple[str, Path]]:
    seen: dict[str, Path] = {}
    for path in sorted(layer.rglob("[!.]*")):
        if path.suffix not in (".yaml", ".yml"):
            continue
        if not re.fullmatch(NAME, path.stem):
            raise UsageError(Reason.INVALID_FILE, f"{path}: a recipe's name holds only letters, digits and . _ + -")
        if (twin := seen.setdefault(normalize_name(path.stem), path)) != path:
            raise UsageError(Reason.INVALID_FILE, f"{path} and {twin} name the same recipe", "Rename or remove one.")
        yield normalize_name(path.stem), path


def _override(recipe: Document, settings: Document, key: str) -> None:
    change = settings.data["overrides"][key] or {}
    if not isinstance(change, dict):
        raise UsageError(Reason.INVALID_FILE, f"{settings.where('overrides', key)}: should be `key: value` pairs")
    source, new_source = recipe.data.get("source"), change.get("source")
    if (
        isinstance(source, dict)
        and isinstance(new_source, dict)
        and new_source.get("git", source.get("git")) != source.get("git")
    ):
        # Debian and PyPI have upstream's code, not a fork's.
        recipe.data["source"] = {name: value for name, value in source.items() if name not in ("debian", "pypi")}
    if "source" in change and _merged(source, new_source) != source:
        recipe.data.pop("evidence", None)  # it is of another source
    recipe.data = _merged(recipe.data, change)
    recipe.lines |= {
        place[2:]: line for place, line in settings.lines.items() if place[:2] == ("overrides", key) and place[2:]
    }


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new
