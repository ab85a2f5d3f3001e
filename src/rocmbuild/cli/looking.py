"""status, why, list and graph."""

from dataclasses import asdict
from enum import Enum
from typing import Annotated

import typer

from rocmbuild.catalog.recipe import Cost
from rocmbuild.cli.common import Gfx, Json, Name, Names, PrefixFlag, project, reading, typed
from rocmbuild.display import graph as drawing
from rocmbuild.display.screen import as_json, duration, say, size, table
from rocmbuild.engine.costs import cost_of, llvm_copies_mb, seconds_for
from rocmbuild.engine.plan import Planned, plan
from rocmbuild.engine.session import HOST, LLVM, Session
from rocmbuild.errors import some

_STATES = {
    "none": "up to date",
    "install": "to install",
    "build": "to build",
    "maybe": "may rebuild",
    "remove": "to remove",
}


def _plan(session: Session, names: list[str], removes: bool) -> list[Planned]:
    installed = session.prefix.manifest().recipes if removes else {}
    unwanted = [
        Planned(name, "remove", ["it is no longer wanted"], part["origin"])
        for name, part in installed.items()
        if name not in names
    ]
    return plan(session, names) + unwanted


def show_plan(session: Session, names: list[str], removes: bool = True, json: bool = False) -> None:
    steps = _plan(session, names, removes)
    if json:
        as_json([asdict(step) for step in steps])
        return
    due = [step for step in steps if step.action != "none"]
    for step in due:
        say(f"{step.name}: {_STATES[step.action]}: {some(step.reasons, 3)}")
    _show_estimate(session, [step.name for step in due if step.action in ("build", "maybe")])
    if not due:
        say("Nothing to do: the SDK is up to date.")


def _show_estimate(session: Session, names: list[str]) -> None:
    names = [name for name in names if name != LLVM or not session.awaits_llvm_package]
    costs = {name: cost_of(session, name) for name in names}
    if (seconds := sum(seconds_for(cost, session.jobs) for cost in costs.values())) < 1:
        return
    disk = size((sum(cost.disk_mb for cost in costs.values()) + llvm_copies_mb(session, names)) * 1e6)
    say(f"From scratch that is about {duration(seconds)} with {session.jobs} jobs, and {disk} of disk.")
    if unmeasured := [name for name in names if costs[name] == Cost() and session.recipe(name).source]:
        say(f"Not counted, because they have never been measured: {', '.join(unmeasured)}.")


def omissions(session: Session, names: list[str]) -> list[str]:
    """The targets and optional dependencies that recipes go without."""
    return [
        f"{name} is built without {what}: {why}."
        for name in names
        for what, why in (session.targets_left_out(name) | session.left_out(name)).items()
    ]


def status(names: Names = None, prefix: PrefixFlag = None, json: Json = False) -> None:
    """Show each recipe's state and origin."""
    session = reading(prefix=prefix)
    selection = session.select(typed(names))
    steps = _plan(session, selection, removes=not names)
    host_llvm = session.host_llvm if LLVM in selection and session.origin(LLVM) == HOST else None
    notes = [f"The SDK uses the host's LLVM in {host_llvm.root}, and needs it to run."] if host_llvm else []
    notes += omissions(session, selection)
    if json:
        recipes = [{**asdict(step), "state": _STATES[step.action]} for step in steps]
        as_json(
            {
                "workspace": session.workspace.root,
                "prefix": session.prefix.root,
                "targets": session.targets,
                "recipes": recipes,
                "notes": notes,
            }
        )
        return
    say(f"SDK: {session.prefix.root}\nTargets: {', '.join(session.targets) or 'none chosen'}\n")
    table(
        ["recipe", "state", "origin", ""],
        [(step.name, _STATES[step.action], step.origin or "-", some(step.reasons, 1)) for step in steps],
    )
    for note in notes:
        say(f"\n{note}")


def why(name: Name, gfx: Gfx = None, prefix: PrefixFlag = None, json: Json = False) -> None:
    """Name the inputs of a recipe that changed since it was last built."""
    session = reading(gfx, prefix)
    *dependencies, step = plan(session, session.catalog.with_dependencies([project(session, name)]))
    due = [other for other in dependencies if other.action == "build"]
    if json:
        as_json({**asdict(step), "dependencies": [asdict(other) for other in due]})
        return
    for each in (step, *due):
        say(f"{each.name}: {_STATES[each.action]}")
        for reason in each.reasons:
            say(f"  {reason}")


def list_recipes(names: Names = None, json: Json = False) -> None:
    """List every recipe, with how far it has been proved."""
    session = reading()
    catalog, wanted, installed = session.catalog, set(session.wanted()), session.prefix.manifest().recipes
    rows = [
        {
            "name": name,
            "version": recipe.source.version if recipe.source else session.rocm_version,
            "summary": recipe.summary,
            "license": recipe.license,
            "depends": catalog.direct_dependencies(name),
            "gpu": recipe.gpu,
            "evidence": recipe.best_evidence,
            "evidence_by_origin": recipe.evidence,
            "origin": session.origin(name),
            "wanted": name in wanted,
            "installed": name in installed,
            "file": catalog.files[name],
        }
        for name in sorted(session.select(typed(names)) if names else catalog.recipes, key=str.lower)
        for recipe in [catalog.recipes[name]]
    ]
    if json:
        as_json(rows)
        return
    columns = ["name", "version", "evidence", "origin", "installed", "summary"]
    table(columns, [["yes" if row[column] is True else str(row[column] or "-") for column in columns] for row in rows])
    say(f"\nProfiles: {', '.join(catalog.release.profiles)}")


class Format(str, Enum):
    tree = "tree"
    dot = "dot"
    mermaid = "mermaid"


def graph(
    names: Names = None,
    style: Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to draw it.")] = Format.tree,
    json: Json = False,
) -> None:
    """Show what depends on what."""
    session = reading()
    needs = {name: session.catalog.direct_dependencies(name) for name in session.select(typed(names))}
    if json:
        as_json(needs)
        return
    draw = {Format.tree: drawing.as_tree, Format.dot: drawing.as_dot, Format.mermaid: drawing.as_mermaid}[style]
    say("\n".join(draw(needs)))
