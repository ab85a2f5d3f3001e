"""The time, memory and disk that a build needs. A measurement on this host wins over the recipe's own `cost`."""

from pathlib import Path

from rocmbuild.host import machine
from rocmbuild.model.graph import Graph
from rocmbuild.model.node import Node
from rocmbuild.model.recipe import Cost
from rocmbuild.records import read_record, write_record
from rocmbuild.store.artifacts import Store


def cost_of(store: Store, node: Node) -> Cost:
    measured = read_record(_record(store, node))
    return _scaled(Cost(**measured) if measured else node.cost, _passes(node))


def record_cost(store: Store, node: Node, cost: Cost) -> Cost:
    """Returns the cost for one target. The store keeps the highest figures, so that estimates err on the long side."""
    old, new = read_record(_record(store, node)), _scaled(cost, 1 / _passes(node))
    write_record(_record(store, node), {name: max(figure, old.get(name, 0)) for name, figure in new})
    return new


def _passes(node: Node) -> int:
    """GPU code is compiled once for each target, and that is most of the time of a recipe that holds any."""
    return max(1, len(node.spec.targets)) if node.checks.kernels else 1


def _scaled(cost: Cost, factor: float) -> Cost:
    return cost if factor == 1 else cost.model_copy(update={"cpu_minutes": cost.cpu_minutes * factor})


def _record(store: Store, node: Node) -> Path:
    # A stand-in or the host's LLVM says nothing about a build from source.
    return store.root / "costs" / f"{node.name}{'.ready-made' if node.ready_made else ''}.json"


def jobs_that_fit(cost: Cost, jobs: int) -> int:
    return max(1, min(jobs, machine.memory() // 10**6 // max(1, cost.memory_mb)))


def seconds_for(cost: Cost, jobs: int) -> float:
    return cost.cpu_minutes * 60 / min(jobs_that_fit(cost, jobs), machine.cores())


def critical_paths(store: Store, graph: Graph) -> dict[str, float]:
    """Returns, for each recipe, the CPU minutes of the longest chain of builds that starts with it."""
    minutes = dict.fromkeys(graph, 0.0)
    for name in reversed(minutes):
        minutes[name] += cost_of(store, graph[name]).cpu_minutes + 0.001  # so that length counts before any is known
        for dependency in graph.direct_dependencies(name):
            minutes[dependency] = max(minutes[dependency], minutes[name])
    return minutes
