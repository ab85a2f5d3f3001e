"""A plan as people read it: what is due, what that costs, and what to know beforehand."""

import contextlib
from dataclasses import asdict

from rocmbuild.context import Context
from rocmbuild.display.screen import as_json, duration, say, size
from rocmbuild.errors import BabsError, truncate_list
from rocmbuild.execute.costs import cost_of, seconds_for
from rocmbuild.execute.planner import Planned, Planner
from rocmbuild.execute.preflight import cautions
from rocmbuild.host import machine
from rocmbuild.model.graph import Graph
from rocmbuild.model.node import LLVM
from rocmbuild.model.recipe import Cost
from rocmbuild.resolve.warnings import omission_warnings

STATES = {
    "none": "up to date",
    "install": "to install",
    "build": "to build",
    "maybe": "may rebuild",
    "remove": "to remove",
}


def plan(context: Context, graph: Graph, removes: bool = False) -> list[Planned]:
    toolchain = None
    if context.compiler():
        with contextlib.suppress(BabsError):  # --install-deps may yet bring a Python
            toolchain = context.toolchain(graph)
    return Planner(toolchain, context.sources, context.lookup, context.prefix).plan(graph, removes)


def notes_on(context: Context, graph: Graph) -> list[str]:
    root = graph[LLVM].spec.variables.get("LLVM_ROOT") if LLVM in graph else None
    notes = [f"The SDK uses the host's LLVM in {root}, and needs it to run."] if root else []
    return notes + omission_warnings(graph, context.catalog, context.settings)


def show_plan(context: Context, graph: Graph, removes: bool = True, json: bool = False) -> None:
    steps = plan(context, graph, removes)
    if json:
        as_json([asdict(step) for step in steps])
        return
    if not (due := [step for step in steps if step.action != "none"]):
        say("Nothing to do: the SDK is up to date.")
        return
    for step in due:
        say(f"{step.name}: {STATES[step.action]}: {truncate_list(step.reasons, 3)}")
    to_build = [step.name for step in due if step.action in ("build", "maybe")]
    _show_estimate(context, graph, to_build)
    never_built = [name for name in to_build if not context.lookup.last_build(name)]
    for note in notes_on(context, graph) + cautions(
        context.catalog, context.evidence(graph), never_built, context.jobs
    ):
        say(note)


def _show_estimate(context: Context, graph: Graph, names: list[str]) -> None:
    costs = {name: cost_of(context.store, graph[name]) for name in names}
    if (seconds := sum(seconds_for(cost, context.jobs) for cost in costs.values())) < 1:
        return
    disk = size(sum(cost.disk_mb for cost in costs.values()) * 1e6)
    cores = min(context.jobs, machine.cores())
    say(f"From scratch that is about {duration(seconds)} on {cores} core{'s' * (cores > 1)}, and {disk} of disk.")
    if unmeasured := [name for name in names if costs[name] == Cost() and graph[name].recipe.source]:
        say(f"Not counted, because they have never been measured: {', '.join(unmeasured)}.")
    if unsized := [name for name in names if costs[name].cpu_minutes >= 1 and not costs[name].disk_mb]:
        say(f"Counted in the time, but not in the disk: {', '.join(unsized)}.")
