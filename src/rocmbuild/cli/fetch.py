"""fetch, checkout and apply-patches."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from rocmbuild import pipeline
from rocmbuild.cache.factory import open_mirror
from rocmbuild.cli.common import Force, FromSource, Names, Toolchain, lock_workspace, parse_names, projects
from rocmbuild.display.screen import say
from rocmbuild.errors import Reason, UsageError
from rocmbuild.execute.scheduler import for_each, require_none
from rocmbuild.sources.fetcher import PARALLEL_FETCHES
from rocmbuild.sources.history import add_history


def fetch(
    names: Names = None,
    from_source: FromSource = False,
    toolchain: Toolchain = None,
    mirror: Annotated[Path | None, typer.Option(file_okay=False, help="Also save it all in this folder.")] = None,
    history: Annotated[
        bool, typer.Option("--history", help="Give the named recipes' checkouts their git history, remote and tags.")
    ] = False,
) -> None:
    """Download sources. Branches are asked for again, and so are sources that a stand-in or untested git replaced."""
    if history and (mirror or not names):
        raise UsageError(Reason.WRONG_CALL, "--history takes the names of recipes, and no --mirror")
    with lock_workspace(toolchain=toolchain, may_create=True, from_source=from_source and not history) as context:
        if history:
            graph = pipeline.check_out(context, chosen := projects(context, names))
            require_none(
                for_each(
                    chosen, lambda name: add_history(context.checkouts, graph[name]), PARALLEL_FETCHES, context.emit
                )
            )
            return
        graph = pipeline.fetch(context, pipeline.Request(parse_names(context, names) or None))
        if mirror:
            cache = open_mirror(mirror.resolve(), context.store, context.emit)
            for node in graph.values():
                context.checkouts.push(cache, node, as_mirror=True)
            say(f"Saved. On a host with no network: babs build --mirror {shlex.quote(str(mirror))}")


def checkout(names: Names = None, force: Force = False, toolchain: Toolchain = None) -> None:
    """Put src_projects/NAME at its pinned ref, without the patches."""
    with lock_workspace(toolchain=toolchain, may_create=True) as context:
        pipeline.check_out(context, projects(context, names), patched=False, force=force)


def apply_patches(names: Names = None, force: Force = False, toolchain: Toolchain = None) -> None:
    """Put src_projects/NAME at its pinned ref plus the patches, and carry your own work along."""
    with lock_workspace(toolchain=toolchain, may_create=True) as context:
        pipeline.check_out(context, projects(context, names), force=force)
