"""How far each recipe has got, by the runs of it as it is now."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rocmbuild.evidence.runs import GpuKind, Run, read_runs
from rocmbuild.model.graph import Graph
from rocmbuild.model.node import RECIPE, STAND_IN
from rocmbuild.model.recipe import BuildType
from rocmbuild.records import digest
from rocmbuild.resolve.catalog import Catalog
from rocmbuild.resolve.patch_files import fingerprint as patch_fingerprint
from rocmbuild.store.tree import scan
from rocmbuild.workspace.paths import BUNDLED_RECORDS, Workspace

_LEVELS = ("untested", "configured", "built")
_SOURCES = ("git", "url", "debian", "pypi")
_NOT_BUILT = {"summary", "license", "aliases", "advised_for", "evidence", "cost", "tests", "build_type"}


@dataclass(frozen=True)
class Status:
    runs: list[Run]  # those that have not lapsed
    by_origin: dict[str, str]
    tested_on: GpuKind | None

    @property
    def level(self) -> str:
        """A ready-made package proves nothing about the recipe's own build."""
        own = (level for origin, level in self.by_origin.items() if origin in (*_SOURCES, RECIPE))
        return max(own, key=_LEVELS.index, default="untested")


class Evidence:
    def __init__(self, workspace: Workspace | None, catalog: Catalog, graph: Graph, build_type: BuildType) -> None:
        """With no workspace, only the bundled records count."""
        self._workspace = workspace
        self._catalog = catalog
        self.graph = graph
        self._build_type = build_type
        self._bundled = cache(lambda: read_runs(BUNDLED_RECORDS))
        self._recipe_digest = cache(self._digest_recipe)

    def changes(self, name: str) -> list[str]:
        """The kinds of the user's changes to the recipe and its dependencies."""
        return sorted({kind for each in (name, *self.graph[name].dependencies) for kind in self._own_changes(each)})

    def fingerprint(self, name: str, test: str = "") -> str:
        """A changed dependency counts too, so that a run over it never speaks for the default."""
        changed = [each for each in self.graph[name].dependencies if self._own_changes(each)]
        built = digest([self._recipe_digest(each) for each in (name, *changed)])
        if not test:
            return built
        entry = self._catalog.entries[name]
        declared = entry.recipe.tests[test]
        return digest([built, declared.model_dump(exclude_defaults=True), _contents(entry.file, declared.files)])

    def status(self, name: str) -> Status:
        recipe = self._catalog.recipes[name]
        own = read_runs(self._workspace.record("runs", name)) if self._workspace else []
        known = [run for run in (*self._bundled(), *own) if run.recipe == name]
        now = {test: self.fingerprint(name, test) for test in ("", *recipe.tests)} if known else {}
        runs = list({run.setting: run for run in known if run.fingerprint == now.get(run.test)}.values())

        offered = [origin for origin in _SOURCES if getattr(recipe.source, origin, None)] or [RECIPE]
        by_origin: dict[str, str] = dict.fromkeys([*offered, *[STAND_IN] * bool(recipe.stand_in)], "untested")
        by_origin |= recipe.evidence.items()
        by_origin |= {run.origin: "built" for run in runs if run.outcome == "built"}
        from_source = [run for run in runs if run.origin in offered]
        return Status(runs, by_origin, _tested_on(from_source, {key for key, t in recipe.tests.items() if t.gpu}))

    def _own_changes(self, name: str) -> set[str]:
        is_release = self._catalog.build_type(name, self._build_type) == "release"
        return set(self._catalog.entries[name].changes) - _NOT_BUILT | (set() if is_release else {"build_type"})

    def _digest_recipe(self, name: str) -> str:
        entry = self._catalog.entries[name]
        recipe, stand_in = entry.recipe, entry.recipe.stand_in
        files = _contents(entry.file, [*recipe.files.values(), *(stand_in.files.values() if stand_in else ())])
        keys = recipe.model_dump(exclude=_NOT_BUILT, exclude_defaults=True)
        patches = list(map(patch_fingerprint, entry.patches))
        return digest([keys, files, patches, self._catalog.build_type(name, self._build_type)])


def _contents(recipe_file: Path, paths: Iterable[str]) -> list[dict[str, str]]:
    found = [(recipe_file.parent / path).resolve() for path in paths]
    trees = [scan(path) if path.is_dir() else scan(path.parent, [path.name]) for path in found]
    # A wheel or an archive may not keep a file's mode.
    return [{name: entry.rpartition(":")[2] for name, entry in tree.items()} for tree in trees]


def _tested_on(runs: list[Run], gpu_tests: set[str]) -> GpuKind | None:
    """The better kind of GPU on which every one of these tests passed, for one target at least."""
    kinds: tuple[GpuKind, ...] = ("hardware", "emulator")
    for kind in kinds:
        passed = [run for run in runs if run.gpu == kind and run.outcome == "passed"]
        if any(gpu_tests <= {run.test for run in passed if run.targets == one.targets} for one in passed):
            return kind
    return None
