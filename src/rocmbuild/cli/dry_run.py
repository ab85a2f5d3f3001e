"""Prints a plan: what would be built, its time and disk space, and any warnings."""

from dataclasses import asdict

from rocmbuild import pipeline
from rocmbuild.context import Context
from rocmbuild.display.screen import as_json, duration, is_terminal, say, size, table
from rocmbuild.errors import truncate_list
from rocmbuild.execute.costs import cost_of, seconds_for
from rocmbuild.execute.planner import IS_DUE, NEVER_BUILT, Planned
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


def reasons_of(step: Planned, most: int) -> str:
    """A first build needs no reason, and dependencies are named only if nothing else has changed. `why` shows all."""
    own = [reason for reason in step.reasons if not reason.endswith(IS_DUE)]
    return "" if own == NEVER_BUILT else truncate_list(own, most) or truncate_list(step.reasons, 1)


def show_plan(context: Context, selection: Selection, removes: bool = True, json: bool = False) -> None:
    graph, steps = pipeline.plan(context, selection, removes)
    if json:
        as_json([asdict(step) for step in steps])
        return
    if not (due := [step for step in steps if step.action != "none"]):
        say("Nothing to do: the SDK is up to date.")
        return
    costs = {step.name: cost_of(context.store, graph[step.name]) for step in due if step.action in ("build", "maybe")}
    unmeasured = [name for name, cost in costs.items() if cost == Cost() and graph[name].source]
    seconds = {name: seconds_for(cost, context.jobs) for name, cost in costs.items() if name not in unmeasured}
    _show_steps(due, seconds)
    _show_estimate(context, costs, sum(seconds.values()), unmeasured)
    never_built = [name for name in costs if not context.lookup.last_build(name)]
    evidence = pipeline.evidence_for(context, selection)
    for note in notes_on(context, graph) + pipeline.cautions(context, graph, evidence, never_built):
        say(f"note: {note}")


def _show_steps(steps: list[Planned], seconds: dict[str, float]) -> None:
    quick = [step.name for step in steps if step.reasons == NEVER_BUILT and seconds.get(step.name, 60) < 60]
    rows = [
        (step.name, STATES[step.action], duration(time) if time else "-", reasons_of(step, 3))
        for step in sorted(steps, key=lambda step: -seconds.get(step.name, 0))
        for time in [round(seconds.get(step.name, 0))]
        if step.name not in quick
    ]
    if rows:
        table(["recipe", "state", "time", ""], rows, wrap_last=is_terminal())
        say()
    if quick:
        say(f"To build, in under a minute each: {', '.join(quick)}.")


def _show_estimate(context: Context, costs: dict[str, Cost], seconds: float, unmeasured: list[str]) -> None:
    if seconds < 1:
        return
    disk = size(sum(cost.disk_mb for cost in costs.values()) * 1e6)
    cores = min(context.jobs, machine.cores())
    on_cores = f"{cores} cores" if cores > 1 else "1 core"
    say(f"From scratch that is about {duration(seconds)} on {on_cores}, and {disk} of build folders.")
    if unmeasured:
        say(f"Not counted, because they have never been measured: {', '.join(unmeasured)}.")
    if unsized := [name for name, cost in costs.items() if cost.cpu_minutes >= 1 and not cost.disk_mb]:
        say(f"Counted in the time, but not in the disk: {', '.join(unsized)}.")
