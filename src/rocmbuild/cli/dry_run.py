"""Prints a plan: what would be built, its time and disk space, and any warnings."""

from dataclasses import asdict

from rocmbuild import pipeline
from rocmbuild.context import Context
from rocmbuild.display.screen import as_json, duration, say, size
from rocmbuild.errors import truncate_list
from rocmbuild.execute.costs import cost_of, seconds_for
from rocmbuild.execute.preflight import cautions
from rocmbuild.host import machine
from rocmbuild.model.graph import Graph
from rocmbuild.model.node import LLVM
from rocmbuild.model.recipe import Cost
from rocmbuild.resolve.selection import Selection

STATES = {
    "none": "up to date",
    "install": "to install",
    "build": "to build",
    "maybe": "may rebuild",
    "remove": "to remove",
}


def notes_on(context: Context, graph: Graph) -> list[str]:
    root = graph[LLVM].spec.variables.get("LLVM_ROOT") if LLVM in graph else None
    notes = [f"The SDK uses the host's LLVM in {root}, and needs it to run."] if root else []
    return notes + pipeline.warnings(context, graph)


def show_plan(context: Context, selection: Selection, removes: bool = True, json: bool = False) -> None:
    graph, steps = pipeline.plan(context, selection, removes)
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
    evidence = pipeline.evidence_for(context, selection)
    for note in notes_on(context, graph) + cautions(context.catalog, graph, evidence, never_built, context.jobs):
        say(note)


def _show_estimate(context: Context, graph: Graph, names: list[str]) -> None:
    costs = {name: cost_of(context.store, graph[name]) for name in names}
    if (seconds := sum(seconds_for(cost, context.jobs) for cost in costs.values())) < 1:
        return
    disk = size(sum(cost.disk_mb for cost in costs.values()) * 1e6)
    cores = min(context.jobs, machine.cores())
    on_cores = f"{cores} cores" if cores > 1 else "1 core"
    say(f"From scratch that is about {duration(seconds)} on {on_cores}, and {disk} of disk.")
    if unmeasured := [name for name in names if costs[name] == Cost() and graph[name].source]:
        say(f"Not counted, because they have never been measured: {', '.join(unmeasured)}.")
    if unsized := [name for name in names if costs[name].cpu_minutes >= 1 and not costs[name].disk_mb]:
        say(f"Counted in the time, but not in the disk: {', '.join(unsized)}.")
