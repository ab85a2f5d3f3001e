"""The resolved build: a frozen DAG whose edges point from a recipe to its dependencies."""

from collections.abc import Iterable, Iterator, Mapping

import networkx as nx

from rocmbuild.model.node import Node


def reachable(dag: "nx.DiGraph[str]", names: Iterable[str]) -> set[str]:
    """`names` and all that their edges lead to."""
    return {name for layer in nx.bfs_layers(dag, list(names)) for name in layer}


class Graph(Mapping[str, Node]):
    """Nodes by name, dependencies first."""

    def __init__(self, nodes: Iterable[Node], dag: "nx.DiGraph[str]") -> None:
        self._nodes = {node.name: node for node in nodes}
        self._dag = nx.freeze(dag)

    def __getitem__(self, name: str) -> Node:
        return self._nodes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)

    def direct_dependencies(self, name: str) -> list[str]:
        return sorted(self._dag[name])

    def with_dependents(self, names: Iterable[str]) -> list[str]:
        found = reachable(self._dag.reverse(copy=False), names)
        return [name for name in self if name in found]

    def without(self, names: Iterable[str]) -> "Graph":
        """The graph less `names` and their dependents."""
        if not (gone := set(self.with_dependents(names))):
            return self
        kept = [node for node in self.values() if node.name not in gone]
        return Graph(kept, self._dag.subgraph(node.name for node in kept))
