"""fetch, checkout and apply-patches."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from rocmbuild import pipeline
from rocmbuild.cache.factory import open_mirror
from rocmbuild.cli.common import Force, FromSource, Names, Toolchain, lock_workspace, parse_names, projects
from rocmbuild.context import Context
from rocmbuild.display.screen import say
from rocmbuild.errors import Reason, UsageError
from rocmbuild.execute.builder import BuildOptions
from rocmbuild.execute.scheduler import for_each, require_none
from rocmbuild.model.node import Node
from rocmbuild.sources.manager import PARALLEL_FETCHES


def fetch(
    names: Names = None,
    from_source: FromSource = False,
    toolchain: Toolchain = None,
    mirror: Annotated[Path | None, typer.Option(file_okay=False, help="Also save it all in this folder.")] = None,
    history: Annotated[
        bool, typer.Option("--history", help="Give the named recipes' checkouts their git history, remote and tags.")
    ] = False,
) -> None:
    """Download sources. Branches are asked for again, and so are the sources that stand-ins replaced."""
    if history and (mirror or not names):
        raise UsageError(Reason.WRONG_CALL, "--history takes the names of recipes, and no --mirror")
    with lock_workspace(toolchain=toolchain, may_create=True) as context:
        if history:
            check_out(context, chosen := projects(context, names))
            nodes = map(context.resolve([], chosen).__getitem__, chosen)
            require_none(for_each(nodes, context.sources.fetch_history, PARALLEL_FETCHES, context.emit))
            return
        context = context.with_from_source(from_source)
        request = pipeline.Request(parse_names(context, names) or None, options=BuildOptions(from_source=from_source))
        graph, failures = pipeline.lock_sources(context, request, context.resolve(request.names), refresh=True)
        sources, python = context.sources, context.python(graph)

        def fetch_rest(node: Node) -> None:
            if not context.catalog.recipes[node.name].stand_in:
                sources.fetch(node, refresh=True)
            sources.fetch_wheels(node.name, node.spec.wheels, python)

        require_none(failures | for_each(graph.values(), fetch_rest, PARALLEL_FETCHES, context.emit))
        pipeline.announce_stand_ins(context, graph.values())
        if mirror:
            cache = open_mirror(mirror.resolve(), context.store, context.emit)
            for node in graph.values():
                sources.push(cache, node, python, as_mirror=True)
            say(f"Saved. On a host with no network: babs build --mirror {shlex.quote(str(mirror))}")


def checkout(names: Names = None, force: Force = False, toolchain: Toolchain = None) -> None:
    """Put src_projects/NAME at its pinned ref, without the patches."""
    with lock_workspace(toolchain=toolchain, may_create=True) as context:
        check_out(context, projects(context, names), patched=False, force=force)


def apply_patches(names: Names = None, force: Force = False, toolchain: Toolchain = None) -> None:
    """Put src_projects/NAME at its pinned ref plus the patches, and carry your own work along."""
    with lock_workspace(toolchain=toolchain, may_create=True) as context:
        check_out(context, projects(context, names), force=force)


def check_out(
    context: Context, names: list[str], patched: bool = True, force: bool = False, refresh: bool = False
) -> None:
    sources, emit = context.sources, context.emit
    graph = context.resolve([], names)
    failures = for_each(
        map(graph.__getitem__, names), lambda node: sources.fetch(node, refresh), PARALLEL_FETCHES, emit
    )
    graph = context.resolve([], names)  # a fetch may have ended in a stand-in
    nodes = [graph[name] for name in names if name not in failures]
    pipeline.announce_stand_ins(context, nodes)
    require_none(
        failures | for_each(nodes, lambda node: sources.check_out(node, patched, force), PARALLEL_FETCHES, emit)
    )
