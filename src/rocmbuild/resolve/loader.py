"""Reads the bundled recipes and the workspace's own, and applies the overrides in the settings."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import networkx as nx

from rocmbuild.errors import Reason, UsageError
from rocmbuild.model.recipe import NAME, Recipe, normalize_name
from rocmbuild.model.release import Release
from rocmbuild.model.settings import Settings
from rocmbuild.model.source import left_by_override
from rocmbuild.records import read_record
from rocmbuild.resolve.catalog import Catalog, Entry
from rocmbuild.resolve.patch_files import Patches
from rocmbuild.workspace.paths import BUNDLED, BUNDLED_RECORDS, Workspace
from rocmbuild.yamlfile import Document, read_document

_BUNDLED_RELEASE = BUNDLED / "recipes/release.yaml"


def load_catalog(workspace: Workspace, settings: Settings) -> Catalog:
    files = dict(file for layer in workspace.layers("recipes") for file in _recipe_files(layer))
    release_document = _release_document(files.pop("release"))
    release = release_document.as_model(Release)
    if settings.release not in (None, release.release):
        message = f"{settings.where('release')}: release {settings.release} is not known"
        raise UsageError(Reason.UNKNOWN_RELEASE, message, f"These recipes are release {release.release}.")

    patches = Patches(workspace, [file.stem for file in files.values()])
    costs = _recorded_costs()
    entries = {}
    for spelling, file in files.items():
        document = read_document(file)
        if file.stem in costs:
            document.data.setdefault("cost", costs[file.stem])
        overrides = [key for key in settings.overrides if normalize_name(key) == spelling]
        for key in overrides:
            _override(document, settings, key, workspace)
        changes = {key for override in overrides for key in settings.overrides[override] or {}}
        entries[file.stem] = Entry(
            recipe=document.as_model(Recipe),
            file=file,
            document=document,
            patches=tuple(patches.of(file.stem)),
            is_bundled=file.is_relative_to(BUNDLED / "recipes"),
            changes=(*sorted(changes), *["patches"] * patches.are_customised(file.stem)),
            checkout=workspace.checkout(file.stem),
        )
    catalog = Catalog(release, entries, release_document)
    _check_names(catalog, settings)
    return catalog


def _recorded_costs() -> dict[str, Any]:
    """The latest of each recipe. A record that has lapsed is still the best estimate."""
    records = read_record(BUNDLED_RECORDS)
    runs = sorted(records.get("runs", []), key=lambda run: run["date"])
    return dict(records.get("estimates", {})) | {run["recipe"]: run["cost"] for run in runs if "cost" in run}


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


def _release_document(file: Path) -> Document:
    """A workspace's file replaces the version and profiles, and keeps whatever else it does not name."""
    document = read_document(file)
    if file != _BUNDLED_RELEASE:
        bundled = read_document(_BUNDLED_RELEASE).data
        kept = bundled.keys() - {"release", "version", "profiles"}
        document.data = {key: bundled[key] for key in kept} | document.data
    return document


def _override(recipe: Document, settings: Settings, key: str, workspace: Workspace) -> None:
    change = settings.overrides[key] or {}
    if not isinstance(change, dict):
        raise UsageError(Reason.INVALID_FILE, f"{settings.where('overrides', key)}: should be `key: value` pairs")
    source, new_source = recipe.data.get("source"), change.get("source")
    if isinstance(source, dict) and isinstance(new_source, dict):
        recipe.data["source"] = left_by_override(source, new_source)
    if "source" in change and _merged(source, new_source) != source:
        recipe.data.pop("evidence", None)  # it is of another source
    if change:
        recipe.data.pop("runs", None)  # the changed build may run more than the recipe's author knew
    if isinstance(change.get("files"), dict):
        files = {place: str(workspace.resolve(str(path))) for place, path in change["files"].items()}
        change = change | {"files": files}
    for test in change["tests"].values() if isinstance(change.get("tests"), dict) else ():
        if isinstance(test, dict) and isinstance(paths := test.get("files"), list | str):
            test["files"] = [
                str(workspace.resolve(str(path))) for path in ([paths] if isinstance(paths, str) else paths)
            ]
    recipe.data = _merged(recipe.data, change)
    lines = settings.document.lines
    recipe.lines |= {place[2:]: line for place, line in lines.items() if place[:2] == ("overrides", key) and place[2:]}


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new


def _check_names(catalog: Catalog, settings: Settings) -> None:
    for key in settings.overrides:
        catalog.name(key, settings.where("overrides", key))
    for name in catalog.order:
        entry = catalog.entries[name]
        for index, typed in enumerate(entry.recipe.runs):
            where = entry.document.where("runs", index)
            if catalog.name(typed, where) not in nx.descendants(catalog.dag, name):
                raise UsageError(Reason.INVALID_FILE, f"{where}: {name} runs {typed}, but does not depend on it")
