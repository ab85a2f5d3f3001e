"""status, why, list and graph."""

from dataclasses import asdict
from typing import Annotated, Literal

import typer

from rocmbuild import pipeline
from rocmbuild.cli.choices import with_wanted
from rocmbuild.cli.common import Gfx, Json, Name, Names, PrefixFlag, open_sdk, open_workspace, parse_names, project
from rocmbuild.cli.dry_run import STATES, notes_on, reasons_of
from rocmbuild.display import drawing
from rocmbuild.display.screen import as_json, is_terminal, say, table, verbatim
from rocmbuild.resolve.resolver import resolve

_VERSION_WIDTH = 16  # a commit's hash is longer
_TESTED = {"emulator": "emulated", "hardware": "hardware"}
_LEGEND = """
`built`: a record shows it built from source. `untested`: no record does.
`emulated` and `hardware`: its tests also pass on at least one such GPU.
`stand-in`: it is taken ready-made.
`babs build --dry-run` warns of what is untested on your card's generation."""


def status(names: Names = None, prefix: PrefixFlag = None, json: Json = False) -> None:
    """Show each recipe's state and origin."""
    context = open_workspace(prefix=prefix)
    context = with_wanted(context, named := parse_names(context, names), save=False)
    graph, steps = pipeline.plan(context, context.locker.lock(named or None), removes=not names)
    notes = notes_on(context, graph)
    if json:
        recipes = [{**asdict(step), "state": STATES[step.action]} for step in steps]
        as_json(
            {
                "workspace": context.workspace.root,
                "prefix": context.prefix.root,
                "targets": context.settings.targets,
                "recipes": recipes,
                "notes": notes,
            }
        )
        return
    say(f"SDK: {context.prefix.root}\nTargets: {', '.join(context.settings.targets) or 'none chosen'}\n")
    table(
        ["recipe", "state", "origin", ""],
        [(step.name, STATES[step.action], step.origin or "-", reasons_of(step, 1)) for step in steps],
        wrap_last=is_terminal(),
    )
    for note in notes:
        say(f"\n{note}")


def why(name: Name, gfx: Gfx = None, prefix: PrefixFlag = None, json: Json = False) -> None:
    """Name the inputs of a recipe that changed since it was last built."""
    context = open_workspace(gfx, prefix)
    _, (*dependencies, step) = pipeline.plan(context, context.locker.lock([], [project(context, name)]))
    due = [other for other in dependencies if other.action == "build"]
    if json:
        as_json({**asdict(step), "dependencies": [asdict(other) for other in due]})
        return
    for each in (step, *due):
        say(f"{each.name}: {STATES[each.action]}")
        for reason in each.reasons:
            say(f"  {reason}")


def list_recipes(names: Names = None, json: Json = False) -> None:
    """List every recipe, and how far it has been tested."""
    context = open_sdk()
    catalog, wanted, installed = context.catalog, context.locker.lock().recipes, context.prefix.manifest().recipes
    selection = context.locker.lock(parse_names(context, names), () if names else catalog.entries)
    graph, evidence = resolve(catalog, context.settings, selection), pipeline.evidence_for(context, selection)
    rows = [
        {
            "name": name,
            "version": graph[name].description["version"],
            "summary": recipe.summary,
            "license": recipe.license,
            "depends": graph.direct_dependencies(name),
            "gpu": recipe.gpu,
            "evidence": proof.level,
            "evidence_by_origin": proof.by_origin,
            "tested_on": proof.tested_on,
            "origin": context.checkouts.origin(graph[name]),
            "wanted": name in wanted,
            "installed": name in installed,
            "file": catalog.entries[name].file,
        }
        for name in sorted(graph, key=str.lower)
        for recipe, proof in [(catalog.entries[name].recipe, evidence.status(name))]
    ]
    if json:
        as_json(rows)
        return
    cells = [
        [
            f"{row['name']}{'*' if row['installed'] else ''}",
            str(row["version"])[:_VERSION_WIDTH],
            str("stand-in" if row["origin"] == "stand-in" else _TESTED.get(str(row["tested_on"]), row["evidence"])),
            str(row["summary"]),
        ]
        for row in rows
    ]
    table(["name", "version", "evidence", "summary"], cells, wrap_last=True)
    say(_LEGEND)
    say(f"* installed. Profiles: {', '.join(catalog.release.profiles)}")


def graph(
    names: Names = None,
    style: Annotated[
        Literal["tree", "dot", "mermaid"],
        typer.Option("--format", metavar="tree|dot|mermaid", case_sensitive=False, help="How to draw it."),
    ] = "tree",
    json: Json = False,
) -> None:
    """Show what depends on what."""
    context = open_workspace()
    named = parse_names(context, names)
    selection = with_wanted(context, named, save=False).locker.lock(named or None)
    needs = {name: sorted(selection.dag[name]) for name in selection.recipes}
    if json:
        as_json(needs)
        return
    draw = {"tree": drawing.as_tree, "dot": drawing.as_dot, "mermaid": drawing.as_mermaid}[style]
    verbatim("\n".join(draw(needs)))
