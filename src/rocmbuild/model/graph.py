"""The resolved build: a DAG whose edges point from a recipe to its dependencies."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from rocmbuild.model.node import Node

# The direct dependencies of each recipe. Importing a graph library would take a tenth of a build with nothing to do.
Dag = Mapping[str, Collection[str]]


def reachable(dag: Dag, names: Iterable[str]) -> set[str]:
    """`names` and all that their edges lead to."""
    found, layer = set[str](), set(names)
    while layer:
        found |= layer
        layer = {other for name in layer for other in dag.get(name, ())} - found
    return found


def reverse(dag: Dag) -> Dag:
    """Returns the direct dependents of each recipe that has any."""
    dependents: dict[str, list[str]] = {}
    for name, dependencies in dag.items():
        for other in dependencies:
            dependents.setdefault(other, []).append(name)
    return dependents


class Graph(Mapping[str, Node]):
    """Nodes by name, dependencies first."""

    def __init__(self, nodes: Iterable[Node], dag: Dag) -> None:
        self._nodes = {node.name: node for node in nodes}
        self._dag = dag

    def __getitem__(self, name: str) -> Node:
        return self._nodes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)

    def direct_dependencies(self, name: str) -> list[str]:
        return sorted(self._dag[name])

    def with_dependents(self, names: Iterable[str]) -> list[str]:
        found = reachable(reverse(self._dag), names)
        return [name for name in self if name in found]

    def without(self, names: Iterable[str]) -> "Graph":
        """The graph less `names` and their dependents."""
        if not (gone := set(self.with_dependents(names))):
            return self
        return Graph([node for node in self.values() if node.name not in gone], self._dag)
