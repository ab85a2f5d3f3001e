"""The recipes' dependency graph. networkx takes a third of a no-op build to import, so only rare questions use it."""

import graphlib
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rocmbuild.errors import Reason, UsageError

if TYPE_CHECKING:
    import networkx as nx

# For each recipe, its direct dependencies and the `file:line` that names each.
Needs = dict[str, dict[str, str]]


def dependencies_first(needs: Needs) -> list[str]:
    try:
        return list(graphlib.TopologicalSorter({name: sorted(needs[name]) for name in sorted(needs)}).static_order())
    except graphlib.CycleError as error:
        raise _cycle_in(needs) from error


def with_dependencies(needs: Needs, names: Iterable[str]) -> set[str]:
    found = set(names)
    unread = list(found)
    while unread:
        more = needs[unread.pop()].keys() - found
        found |= more
        unread += more
    return found


def with_dependents(needs: Needs, names: Iterable[str]) -> set[str]:
    if not (found := set(names)):
        return found
    import networkx as nx

    return {name for layer in nx.bfs_layers(_as_dag(needs).reverse(copy=False), list(found)) for name in layer}


def _cycle_in(needs: Needs) -> UsageError:
    import networkx as nx

    edges = nx.find_cycle(_as_dag(needs))
    circle = " -> ".join([edges[0][0], *(edge[1] for edge in edges)])
    where = needs[edges[0][0]][edges[0][1]]
    return UsageError(Reason.CYCLE, f"{where}: the dependencies form a cycle: {circle}", "Remove one of them.")


def _as_dag(needs: Needs) -> "nx.DiGraph[str]":
    import networkx as nx

    lists: dict[str, Iterable[str]] = {name: sorted(needs[name]) for name in sorted(needs)}
    return nx.DiGraph(lists)
