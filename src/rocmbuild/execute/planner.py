"""What a build would do, and why. It changes nothing that a build reads."""

from dataclasses import dataclass
from typing import Literal

from rocmbuild.build.key import differences, inputs_of, key_of, with_files
from rocmbuild.build.source_dir import BuildSource
from rocmbuild.execute.lookup import Lookup
from rocmbuild.host.tools import Compiler, Toolchain
from rocmbuild.model.graph import Graph
from rocmbuild.model.node import Node
from rocmbuild.records import digest
from rocmbuild.sdk.prefix import Prefix
from rocmbuild.sources.checkouts import Checkouts
from rocmbuild.store.artifacts import Artifact, Result

# `maybe` waits on a dependency: if that gives the same files again, there is nothing to do.
Action = Literal["none", "install", "build", "maybe", "remove"]

NEVER_BUILT = ["it has not been built"]
IS_DUE = "is due to be built"


@dataclass(frozen=True)
class Planned:
    name: str
    action: Action
    reasons: list[str]
    origin: str | None


class Planner:
    def __init__(self, compiler: Compiler | None, checkouts: Checkouts, lookup: Lookup, prefix: Prefix) -> None:
        """With no compiler, which a new host may still lack, no key is known."""
        self._compiler = compiler
        self._checkouts = checkouts
        self._lookup = lookup
        self._manifest = prefix.manifest()
        self._damaged = prefix.differences(self._manifest)
        self._results: dict[str, Result] = {}

    def plan(self, graph: Graph, removes: bool = False) -> list[Planned]:
        steps = [Planned(name, *self._decide(node), self._checkouts.origin(node)) for name, node in graph.items()]
        unwanted = [(name, part) for name, part in self._manifest.recipes.items() if removes and name not in graph]
        return steps + [Planned(name, "remove", ["it is no longer wanted"], part["origin"]) for name, part in unwanted]

    def _decide(self, node: Node) -> tuple[Action, list[str]]:
        last = self._lookup.last_build(node.name)
        pending = self._checkouts.pending(node)
        tree_id = (self._checkouts.expected_tree_id(node) or self._lookup.last_packages(node)) if pending else None
        if not self._compiler or (node.spec.uses_python and not node.python) or (pending and not tree_id):
            return "build", (pending or ["the host lacks its compiler or Python"]) if last else NEVER_BUILT
        inputs = inputs_of(node, Toolchain(self._compiler, node.python), self._results)
        source = BuildSource(self._checkouts.tree(node, bool(pending)), node.files, self._checkouts.outputs)

        if unknown := [name for name in node.dependencies if name not in self._results]:
            if not last:
                return "build", NEVER_BUILT
            # Suppose that they give the same files, and see whether anything else changed.
            old = self._lookup.last_inputs(node.name)
            inputs |= {name: old.get(name, "#") for name in (f"dependency {each}" for each in unknown)}
            own = pending or differences(old, with_files(inputs, source.files))
            return "build" if own else "maybe", own + [f"dependency {each} {IS_DUE}" for each in unknown]

        key = key_of(digest(inputs), source.id_over(tree_id) if tree_id else source.id)
        changes = pending if last else []
        if last and last["key"] != key and not pending:
            changes = differences(self._lookup.last_inputs(node.name), with_files(inputs, source.files))
        found = self._lookup.find(node.name, key)
        if not found.result:
            if found.loss and not changes and (edits := self._edits(node)):
                return "build", [*edits, found.loss]
            return "build", changes or ([found.loss] if found.loss else NEVER_BUILT)
        self._results[node.name] = found.result
        if not found.artifact:
            is_lost = found.elsewhere == "the SDK"
            return "install", [
                *changes,
                "the store takes it back from the SDK" if is_lost else "it is in the shared cache",
            ]
        reasons = self._install_reasons(node, key, found.artifact)
        return ("install", changes + reasons) if reasons or pending else ("none", [])

    def _install_reasons(self, node: Node, key: str, artifact: Artifact) -> list[str]:
        installed = self._manifest.parts.get(node.name)
        if node.checks and not self._lookup.checks_record(node, key, self._results).exists():
            return ["it is built, but has not passed its checks"]
        if not installed or installed["artifact"] != artifact.id:
            return ["it is in the store, but not in the SDK"]
        if installed["files"] != ({} if node.build_only else artifact.files):
            return ["`build_only` changed"]
        return self._edits(node)

    def _edits(self, node: Node) -> list[str]:
        files = self._manifest.parts.get(node.name, {}).get("files", {})
        return [f"{path} is {self._damaged[path]} in the SDK" for path in files if path in self._damaged]
