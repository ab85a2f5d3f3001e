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
    cost = Cost(**measured) if measured else node.cost
    unmeasured = cost.cpu_minutes if node.checks.kernels else 0
    extra = _further_targets(node) * (unmeasured if cost.gpu_minutes is None else cost.gpu_minutes)
    return cost.model_copy(update={"cpu_minutes": cost.cpu_minutes + extra})


def record_cost(store: Store, node: Node, cost: Cost) -> Cost:
    """Returns the cost for one target. Of memory and disk the store keeps the highest figures, to be safe."""
    further = _further_targets(node)
    if not cost.gpu_minutes and node.checks.kernels:  # its passes were not timed apart
        cost = cost.model_copy(update={"gpu_minutes": cost.cpu_minutes})
    each = (cost.gpu_minutes or 0) / (further + 1)
    minutes = {"cpu_minutes": round(cost.cpu_minutes - further * each, 3), "gpu_minutes": round(each, 3)}
    old = read_record(_record(store, node))
    sizes = {name: max(getattr(cost, name), old.get(name, 0)) for name in ("memory_mb", "disk_mb")}
    write_record(_record(store, node), minutes | sizes)
    return cost.model_copy(update=minutes)


def _further_targets(node: Node) -> int:
    return len(node.spec.targets[1:])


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
