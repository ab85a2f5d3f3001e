"""How far each recipe has got, by the runs of it as it is now."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rocmbuild.build.source_dir import BuildSource
from rocmbuild.evidence.runs import GpuKind, Run, read_runs
from rocmbuild.gpu.targets import family_of
from rocmbuild.model.node import RECIPE, STAND_IN
from rocmbuild.model.settings import ORIGINS, Settings
from rocmbuild.records import digest
from rocmbuild.resolve.catalog import NOT_BUILT, Catalog
from rocmbuild.resolve.checksums import FILE_CONTENTS, checksum
from rocmbuild.resolve.selection import Selection
from rocmbuild.store.source_tree import SourceTree
from rocmbuild.store.tree import Tree
from rocmbuild.workspace.paths import BUNDLED_RECORDS, Workspace

_LEVELS = ("untested", "configured", "built")


@dataclass(frozen=True)
class Status:
    runs: list[Run]  # those that have not lapsed
    by_origin: dict[str, str]
    level: str  # of the recipe's own build, about which a ready-made package proves nothing
    tested_on: GpuKind | None
    gpu_tests: set[str]

    def runs_on(self, family: str) -> list[Run]:
        """The tests that ran on a GPU of that generation, a stand-in's included."""
        return [run for run in self.runs if run.gpu and family_of(run.targets[0]) == family]

    def passed_on(self, family: str) -> GpuKind | None:
        return _tested_on(self.runs_on(family), self.gpu_tests)


class Evidence:
    def __init__(self, workspace: Workspace | None, catalog: Catalog, selection: Selection, settings: Settings) -> None:
        """With no workspace, only the bundled records count."""
        self._workspace = workspace
        self._catalog = catalog
        self._selection = selection
        self._build_type = settings.build_type
        self._outputs = workspace.outputs(settings) if workspace else []
        self._bundled = cache(lambda: read_runs(BUNDLED_RECORDS))
        self.built_files: dict[str, Tree] = {}  # each recipe's `files` as its build read them, since they may change

    def changes(self, name: str) -> set[str]:
        """The kinds of the user's changes to the recipe and its dependencies."""
        return {kind for each in (name, *self._selection.dependencies[name]) for kind in self._own_changes(each)}

    def fingerprint(self, name: str, test: str = "") -> str:
        """A changed dependency counts too, so that a run over it never speaks for the default."""
        changed = [each for each in self._selection.dependencies[name] if self._own_changes(each)]
        built = digest([self._recipe_digest(each) for each in (name, *changed)])
        if not test:
            return built
        declared = self._catalog.entries[name].recipe.tests[test]
        files = self._contents(name, {Path(path).name: path for path in declared.files})
        return digest([built, declared.model_dump(exclude={"files"}, exclude_defaults=True), files])

    def status(self, name: str) -> Status:
        recipe = self._catalog.entries[name].recipe
        own = read_runs(self._workspace.record("runs", name)) if self._workspace else []
        known = [run for run in (*self._bundled(), *own) if run.recipe == name]
        now = {test: self.fingerprint(name, test) for test in ("", *recipe.tests)} if known else {}
        runs = list({run.setting: run for run in known if run.fingerprint == now.get(run.test)}.values())
        offered = [origin for origin in ORIGINS if origin in recipe.source.origins] if recipe.source else [RECIPE]
        by_origin = dict.fromkeys([*offered, STAND_IN] if recipe.stand_in else offered, "untested")
        by_origin |= recipe.evidence.items()
        by_origin |= {run.origin: "built" for run in runs if run.outcome == "built"}
        level = max(
            (by_origin[origin] for origin in by_origin.keys() & {*ORIGINS, RECIPE} - {STAND_IN}), key=_LEVELS.index
        )
        if recipe.source:
            by_origin |= dict.fromkeys(recipe.source.checked_origins, level)
        gpu_tests = {title for title, test in recipe.tests.items() if test.gpu}
        tested_on = _tested_on([run for run in runs if run.origin in offered], gpu_tests)
        return Status(runs, by_origin, level, tested_on, gpu_tests)

    def file_contents(self, name: str) -> list[Tree]:
        """Of what `files` names, in the recipe and in its stand-in."""
        recipe, built = self._catalog.entries[name].recipe, self._selection.recipes[name].files
        listed = [recipe.files, recipe.stand_in.files if recipe.stand_in else {}]
        return [self._contents(name, files, self.built_files.get(name) if files == built else None) for files in listed]

    def _own_changes(self, name: str) -> set[str]:
        entry = self._catalog.entries[name]
        changes = entry.changes - {"build_type"}
        if entry.published and entry.published.get(FILE_CONTENTS) != checksum(self.file_contents(name)):
            changes.add("files")
        if self._catalog.build_type(name, self._build_type) != "release":
            changes.add("build_type")
        return changes

    def _recipe_digest(self, name: str) -> str:
        entry = self._catalog.entries[name]
        keys = entry.recipe.model_dump(exclude={*NOT_BUILT, "build_type", "files"}, exclude_defaults=True)
        if (source := entry.recipe.source) and source.tree:  # then it does not matter where the files come from
            keys["source"] = source.model_dump(include={"tree", "subdir", "only", "unused"})
        patches = [patch.diff_digest for patch in entry.patches]
        return digest([keys, self.file_contents(name), patches, self._catalog.build_type(name, self._build_type)])

    def _contents(self, name: str, files: dict[str, str], tree: Tree | None = None) -> Tree:
        if tree is None:
            paths = {place: self._catalog.entries[name].file.parent / path for place, path in files.items()}
            existing = {place: path for place, path in paths.items() if path.exists()}
            tree = BuildSource(SourceTree(None, Path(os.devnull, "none")), existing, self._outputs).entries
        return {path: entry.rpartition(":")[2] for path, entry in tree.items()}  # a wheel may not keep a file's mode


def _tested_on(runs: list[Run], gpu_tests: set[str]) -> GpuKind | None:
    """The better kind of GPU on which every one of these tests passed, for one target at least."""
    kinds: tuple[GpuKind, ...] = ("hardware", "emulator")
    for kind in kinds:
        passed = [run for run in runs if run.gpu == kind and run.outcome == "passed"]
        if any(gpu_tests <= {run.test for run in passed if run.targets == one.targets} for one in passed):
            return kind
    return None
