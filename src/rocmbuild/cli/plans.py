"""A plan as people read it: what is due, what that costs, and what to know beforehand."""

from dataclasses import asdict

from rocmbuild.display.screen import as_json, duration, say, size
from rocmbuild.errors import truncate_list
from rocmbuild.execute import preflight
from rocmbuild.execute.costs import cost_of, llvm_copies_mb, seconds_for
from rocmbuild.execute.omissions import omissions
from rocmbuild.execute.plan import Planned, plan
from rocmbuild.execute.session import LLVM, Session
from rocmbuild.host import machine
from rocmbuild.model.recipe import Cost

STATES = {
    "none": "up to date",
    "install": "to install",
    "build": "to build",
    "maybe": "may rebuild",
    "remove": "to remove",
}


def steps_for(session: Session, names: list[str], removes: bool) -> list[Planned]:
    installed = session.prefix.manifest().recipes if removes else {}
    unwanted = [
        Planned(name, "remove", ["it is no longer wanted"], part["origin"])
        for name, part in installed.items()
        if name not in names
    ]
    return plan(session, names) + unwanted


def notes_on(session: Session, names: list[str]) -> list[str]:
    host_llvm = session.host_llvm if LLVM in names else None
    notes = [f"The SDK uses the host's LLVM in {host_llvm.root}, and needs it to run."] if host_llvm else []
    return notes + omissions(session, names)


def show_plan(session: Session, names: list[str], removes: bool = True, json: bool = False) -> None:
    steps = steps_for(session, names, removes)
    if json:
        as_json([asdict(step) for step in steps])
        return
    if not (due := [step for step in steps if step.action != "none"]):
        say("Nothing to do: the SDK is up to date.")
        return
    for step in due:
        say(f"{step.name}: {STATES[step.action]}: {truncate_list(step.reasons, 3)}")
    _show_estimate(session, [step.name for step in due if step.action in ("build", "maybe")])
    for note in notes_on(session, names) + preflight.cautions(session, names):
        say(note)


def _show_estimate(session: Session, names: list[str]) -> None:
    names = [name for name in names if name != LLVM or not session.awaits_llvm_package]
    costs = {name: cost_of(session, name) for name in names}
    if (seconds := sum(seconds_for(cost, session.jobs) for cost in costs.values())) < 1:
        return
    disk = size((sum(cost.disk_mb for cost in costs.values()) + llvm_copies_mb(session, names)) * 1e6)
    cores = min(session.jobs, machine.cores())
    say(f"From scratch that is about {duration(seconds)} on {cores} core{'s' * (cores > 1)}, and {disk} of disk.")
    if unmeasured := [name for name in names if costs[name] == Cost() and session.recipe(name).source]:
        say(f"Not counted, because they have never been measured: {', '.join(unmeasured)}.")
    if unsized := [name for name in names if costs[name].cpu_minutes >= 1 and not costs[name].disk_mb]:
        say(f"Counted in the time, but not in the disk: {', '.join(unsized)}.")
