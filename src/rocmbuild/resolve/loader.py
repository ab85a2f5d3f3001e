"""Reads the bundled recipes and the workspace's own, and applies the overrides in the settings."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from rocmbuild.errors import Reason, UsageError
from rocmbuild.model.graph import reachable
from rocmbuild.model.recipe import NAME, Recipe, normalize_name
from rocmbuild.model.release import Release
from rocmbuild.model.settings import Settings
from rocmbuild.model.source import outdated_keys
from rocmbuild.records import read_record
from rocmbuild.resolve.catalog import Catalog, Entry
from rocmbuild.resolve.checksums import CHECKSUMS, changed_parts, checksums_of
from rocmbuild.resolve.patch_files import Patches
from rocmbuild.workspace.paths import BUNDLED, BUNDLED_RECORDS, Workspace
from rocmbuild.yamlfile import Document, read_document

_BUNDLED_RELEASE = BUNDLED / "recipes/release.yaml"


def load_catalog(workspace: Workspace, settings: Settings) -> Catalog:
    files = dict(file for layer in workspace.layers("recipes") for file in _recipe_files(layer))
    release_document = _release_document(release_file := files.pop("release"))
    release = release_document.as_model(Release)
    if settings.release not in (None, release.release):
        message = f"{settings.where('release')}: release {settings.release} is not known"
        raise UsageError(Reason.UNKNOWN_RELEASE, message, f"These recipes are release {release.release}.")

    patches = Patches(workspace, [file.stem for file in files.values()])
    costs, checksums = _recorded_costs(), read_record(CHECKSUMS)
    published = {normalize_name(name): parts for name, parts in checksums.items()}
    entries, notes = {}, []
    for spelling, file in files.items():
        document, own_patches, bundled = read_document(file), patches.of(file.stem), published.get(spelling, {})
        original = bundled or checksums_of(document.data)
        overrides = [key for key in settings.overrides if normalize_name(key) == spelling]
        overridden = {part for key in overrides for part in _override(document, settings, key, workspace)}
        changed = changed_parts(original, checksums_of(document.data, own_patches))
        _drop_outdated(document.data, changed, overridden)
        if file.stem in costs:
            document.data["cost"] = _merged(costs[file.stem], document.data.get("cost", {}))
        recipe, checkout = document.as_model(Recipe), workspace.checkout(file.stem)
        entries[file.stem] = Entry(recipe, file, document, own_patches, bundled, changed, checkout)
        if recipe.source and not recipe.source.subdir.startswith(("projects/", "shared/")):  # not a monorepo itself
            for patch in own_patches:
                patches.require_whole(file.stem, patch)
        idle = [each.path for each in own_patches if bundled and not each.content.strip()]
        notes += [f"{path} is empty, but no bundled patch has its name." for path in idle if not patches.replaces(path)]
    own = files.keys() - published.keys() if release_file == _BUNDLED_RELEASE else set()
    hidden = frozenset(profile for profile in release.profiles if normalize_name(profile) in own)
    notes += [f"`{profile}` means your recipe {files[normalize_name(profile)]}, not the profile." for profile in hidden]
    catalog = Catalog(release, entries, release_document, hidden, notes)
    _check_names(catalog, settings)
    return catalog


def _drop_outdated(recipe: dict[str, Any], changed: frozenset[str], overridden: set[str]) -> None:
    """Takes out what the recipe's author knew about it, and the user's changes have made untrue."""

    def under_source(parts: Iterable[str]) -> set[str]:
        return {part.removeprefix("source.") for part in parts if part.startswith("source.")}

    if isinstance(source := recipe.get("source"), dict):
        for key in outdated_keys(source, under_source(changed)) - under_source(overridden):
            source.pop(key, None)
    if any(part.startswith("source") for part in changed & overridden) and "evidence" not in overridden:
        recipe.pop("evidence", None)
    if overridden and "runs" not in overridden:
        recipe.pop("runs", None)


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


def _override(recipe: Document, settings: Settings, key: str, workspace: Workspace) -> set[str]:
    """Applies one override, and returns the parts that it names."""
    change = settings.overrides[key] or {}
    if not isinstance(change, dict):
        raise UsageError(Reason.INVALID_FILE, f"{settings.where('overrides', key)}: should be `key: value` pairs")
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
    return set(checksums_of(change))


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
            if catalog.name(typed, where) not in reachable(catalog.dag, catalog.dag[name]):
                raise UsageError(Reason.INVALID_FILE, f"{where}: {name} runs {typed}, but does not depend on it")
