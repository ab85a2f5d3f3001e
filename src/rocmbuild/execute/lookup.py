"""Finds the result of a key in the workspace, the store, the SDK or the shared cache, for builds and plans alike."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from rocmbuild.build.key import Inputs
from rocmbuild.cache.binary_cache import BinaryCache
from rocmbuild.cache.builds import find_result, has_passed, pull_result
from rocmbuild.events import Emit
from rocmbuild.model.node import Node
from rocmbuild.records import Record, digest, read_record, write_record
from rocmbuild.sdk.spares import Spares
from rocmbuild.store.artifacts import Artifact, Result, Store
from rocmbuild.workspace.paths import Workspace


@dataclass(frozen=True)
class Found:
    result: Result | None = None
    artifact: Artifact | None = None  # None while only the SDK or the shared cache has it
    elsewhere: str = ""  # which of those two has it
    loss: str = ""  # why a result that was built before no longer serves


class Lookup:
    def __init__(
        self, workspace: Workspace, store: Store, spares: Spares, cache: BinaryCache | None, emit: Emit
    ) -> None:
        self._workspace = workspace
        self._store = store
        self._spares = spares
        self._cache = cache
        self._emit = emit
        self._last_builds: dict[str, Record] = {}

    def find(self, name: str, key: str) -> Found:
        """Downloads and copies no artifact."""
        local = self._find_local(name, key)
        shared = find_result(self._cache, name, key) if self._cache else None
        if shared and (not local.result or shared.rebuilt > local.result.rebuilt):
            return Found(shared, self._store.get(shared.artifact), "the shared cache")
        return local

    def fetch(self, name: str, key: str, found: Found) -> Found:
        """`found` with its artifact in the store, or else what this host has."""
        if found.artifact or not found.result:
            return found
        artifact = self._spares.restore(found.result.artifact)
        if self._cache and not artifact:
            artifact = pull_result(self._cache, self._store, name, key, self._emit)
        if artifact and artifact.id == found.result.artifact:
            return replace(found, artifact=artifact)
        local = self._find_local(name, key)
        return replace(local, artifact=self._spares.restore(local.result.artifact)) if local.result else local

    def _find_local(self, name: str, key: str) -> Found:
        own = self.last_build(name)
        records = [own if own.get("key") == key else {}, self._store.result(key)]
        loss = ""
        for result in sorted(map(Result.of, filter(None, records)), key=lambda result: -result.rebuilt):
            if gone := [path for path in result.host_needs if not Path(path).exists()]:
                loss = f"the host no longer has {', '.join(gone)}"
            elif artifact := self._store.get(result.artifact):
                return Found(result, artifact)
            elif self._spares.find(result.artifact):
                return Found(result, elsewhere="the SDK")
            else:
                loss = "its artifact in the store is damaged or gone"
        return Found(loss=loss)

    def next_rebuild(self, name: str, key: str) -> int:
        """A time after that of every known result, whatever the clocks say."""
        known = self.find(name, key).result
        return max(int(time.time()), known.rebuilt + 1 if known else 0)

    def record(self, name: str, key: str, result: Result) -> bool:
        """Returns whether the result is new to this workspace."""
        if self._store.result(key) != vars(result):
            self._store.keep_result(key, vars(result))
        if is_new := self.last_build(name) != (record := {**vars(result), "key": key}):
            write_record(self._workspace.record("built", name), record)
            self._last_builds[name] = record
        return is_new

    def last_build(self, name: str) -> Record:
        """The key and result that this workspace last had for the recipe."""
        if name not in self._last_builds:
            self._last_builds[name] = read_record(self._workspace.record("built", name))
        return self._last_builds[name]

    def last_inputs(self, name: str) -> Inputs:
        return dict(read_record(self._workspace.record("inputs", name)).get("inputs", {}))

    def last_packages(self, node: Node) -> str | None:
        """The id of the tree that these ready-made packages gave, which is known even if they have left the store."""
        trees: dict[str, str] = read_record(self._workspace.record("inputs", node.name)).get("packages", {})
        return trees.get(node.pin.id) if node.pin else None

    def record_inputs(self, node: Node, inputs: Inputs, tree_id: str) -> None:
        packages = {node.pin.id: tree_id} if node.pin and not node.source else {}
        write_record(self._workspace.record("inputs", node.name), {"inputs": inputs, "packages": packages})

    def checks_record(self, node: Node, key: str, results: dict[str, Result]) -> Path:
        """Where the store notes that this artifact passed these checks, over these very dependencies."""
        artifacts = [results[name].artifact for name in (node.name, *node.dependencies)]
        return self._store.root / "checked" / f"{digest([key, artifacts, vars(node.checks)])}.json"

    def passed_elsewhere(self, name: str, checks_record: Path) -> bool:
        return bool(self._cache and has_passed(self._cache, name, checks_record))
