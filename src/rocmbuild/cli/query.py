"""status, why, list and graph."""

from dataclasses import asdict
from enum import Enum
from typing import Annotated

import typer

from rocmbuild.cli.common import Gfx, Json, Name, Names, PrefixFlag, open_workspace, parse_names, project
from rocmbuild.cli.plans import STATES, notes_on, steps_for
from rocmbuild.cli.selection import preview
from rocmbuild.display import graph as drawing
from rocmbuild.display.screen import as_json, say, table
from rocmbuild.errors import truncate_list
from rocmbuild.execute.plan import plan


def status(names: Names = None, prefix: PrefixFlag = None, json: Json = False) -> None:
    """Show each recipe's state and origin."""
    session = open_workspace(prefix=prefix)
    selection = preview(session, parse_names(names))
    steps, notes = steps_for(session, selection, removes=not names), notes_on(session, selection)
    if json:
        recipes = [{**asdict(step), "state": STATES[step.action]} for step in steps]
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
        [(step.name, STATES[step.action], step.origin or "-", truncate_list(step.reasons, 1)) for step in steps],
    )
    for note in notes:
        say(f"\n{note}")


def why(name: Name, gfx: Gfx = None, prefix: PrefixFlag = None, json: Json = False) -> None:
    """Name the inputs of a recipe that changed since it was last built."""
    session = open_workspace(gfx, prefix)
    *dependencies, step = plan(session, session.catalog.with_dependencies([project(session, name)]))
    due = [other for other in dependencies if other.action == "build"]
    if json:
        as_json({**asdict(step), "dependencies": [asdict(other) for other in due]})
        return
    for each in (step, *due):
        say(f"{each.name}: {STATES[each.action]}")
        for reason in each.reasons:
            say(f"  {reason}")


def list_recipes(names: Names = None, json: Json = False) -> None:
    """List every recipe, with how far it has been proved."""
    session = open_workspace()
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
        for name in sorted(session.select(parse_names(names)) if names else catalog.recipes, key=str.lower)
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
    session = open_workspace()
    needs = {name: session.catalog.direct_dependencies(name) for name in preview(session, parse_names(names))}
    if json:
        as_json(needs)
        return
    draw = {Format.tree: drawing.as_tree, Format.dot: drawing.as_dot, Format.mermaid: drawing.as_mermaid}[style]
    say("\n".join(draw(needs)))
