"""build and rebuild."""

import contextlib
import shlex
from pathlib import Path
from typing import Annotated

import typer

from rocmbuild import pipeline
from rocmbuild.cache.factory import require_pushable, warn_of_missing_folder
from rocmbuild.cli.choices import save_flags, stand_in_prompt, with_targets, with_wanted
from rocmbuild.cli.common import (
    AddGfx,
    DryRun,
    Force,
    FromSource,
    Gfx,
    Jobs,
    Json,
    Names,
    PrefixFlag,
    Recipes,
    Toolchain,
    invocation,
    lock_workspace,
    open_workspace,
    parse_names,
    projects,
)
from rocmbuild.cli.dry_run import show_plan
from rocmbuild.cli.health import show_health
from rocmbuild.context import Context
from rocmbuild.display.screen import counted, say
from rocmbuild.errors import Reason, UsageError, truncate_list
from rocmbuild.execute.builder import BuildOptions
from rocmbuild.execute.host_packages import missing_packages
from rocmbuild.execute.preflight import require_served
from rocmbuild.host import machine
from rocmbuild.model.graph import reachable
from rocmbuild.records import write_whole

KeepGoing = Annotated[
    bool, typer.Option("--keep-going", "-k", help="After a failure, build what does not depend on it.")
]
InstallDeps = Annotated[bool, typer.Option("--install-deps", help="Install the host packages that are missing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Accept stand-ins without asking.")]


def build(
    names: Names = None,
    gfx: Gfx = None,
    add_gfx: AddGfx = None,
    jobs: Jobs = None,
    prefix: PrefixFlag = None,
    toolchain: Toolchain = None,
    keep_going: KeepGoing = False,
    install_deps: InstallDeps = False,
    from_source: FromSource = False,
    yes: Yes = False,
    force: Force = False,
    mirror: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="Take sources from what `fetch --mirror` saved.")
    ] = None,
    cache: Annotated[str | None, typer.Option(help="A shared cache: a folder or a URL.")] = None,
    push: Annotated[bool, typer.Option("--push", help="Add what the shared cache lacks.")] = False,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Build on a Dask cluster's workers.")] = None,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Do everything that is due, from fetching to the install and the health check."""
    if json and not dry_run:
        advice = "After a build, `babs status --json` reports."
        raise UsageError(Reason.WRONG_CALL, "--json goes with --dry-run", advice)
    cache = str(Path(cache).absolute()) if cache and "://" not in cache else cache
    flags = {"jobs": jobs, "toolchain": toolchain, "cache": cache, "mirror": mirror and str(mirror.absolute())}
    if dry_run:
        context = open_workspace(gfx, prefix, may_create=True, add_gfx=add_gfx, from_source=from_source, **flags)
        _dry_run(context, parse_names(context, names), force, json)
        return
    with lock_workspace(gfx, prefix, may_create=True, add_gfx=add_gfx, from_source=from_source, **flags) as context:
        if push:
            require_pushable(context.settings, context.cache)
        else:
            warn_of_missing_folder(context.cache, context.emit)
        named = parse_names(context, names)
        context.catalog.expand(named)  # a wrong name saves nothing
        installed = _installed(context) if named else []
        context = with_targets(context, named or None, installed)
        save_flags(context, targets=gfx or add_gfx, prefix=prefix, toolchain=toolchain)
        context = with_wanted(context, named)
        options = BuildOptions(keep_going, force, push_to=context.cache if push else None)
        _run(context, pipeline.Request(named or None, installed, options, install_deps, cluster, stand_in_prompt(yes)))
        if options.push_to:
            options.push_to.require_pushed()


def _dry_run(context: Context, named: list[str], force: bool, json: bool) -> None:
    installed = _installed(context) if named else []
    context = with_targets(with_wanted(context, named, save=False), named or None, installed, save=False)
    selection = context.locker.lock(named or None, installed)
    require_served(selection, context.settings.targets)
    context.installer.require_own(force, dry_run=True)
    show_plan(context, selection, removes=not named, json=json)
    if not (json or force) and (edited := pipeline.edits_in_the_way(context, named or None)):
        say(f"note: The build will stop, because files in the SDK were edited: {truncate_list(edited)}.")
        say("Move them away, or add --force, which sets them aside.")
    if not json and (missing := missing_packages(selection, context.settings)):
        say(f"note: The host lacks {', '.join(missing)}; --install-deps installs what is missing.")


def rebuild(
    names: Recipes = None,
    everything: Annotated[bool, typer.Option("--all", help="Every wanted recipe.")] = False,
    gfx: Gfx = None,
    jobs: Jobs = None,
    prefix: PrefixFlag = None,
    keep_going: KeepGoing = False,
    yes: Yes = False,
    force: Force = False,
) -> None:
    """Compile recipes again from an empty build folder, and install them."""
    if bool(names) == everything:
        raise UsageError(Reason.WRONG_CALL, "`rebuild` takes the names of recipes, or --all")
    with lock_workspace(gfx, prefix, may_create=True, jobs=jobs) as context:
        clean = projects(context, names)
        recipes = [*clean, *_installed(context)]
        context = with_targets(context, [], recipes)
        save_flags(context, targets=gfx, prefix=prefix)
        context = with_wanted(context, sorted(clean - context.locker.lock().recipes.keys()))
        options = BuildOptions(keep_going, force=force, clean=frozenset(clean))
        _run(context, pipeline.Request([], recipes, options, confirm_stand_ins=stand_in_prompt(yes)))


def _installed(context: Context) -> list[str]:
    return [name for name in context.prefix.manifest().recipes if name in context.catalog.entries]


def _run(context: Context, request: pipeline.Request) -> None:
    try:
        summary = pipeline.build(context, request)
    finally:
        _draw_timeline(context)
    if summary.removed:
        say(f"Removed, because they are no longer wanted: {', '.join(summary.removed)}.")
    is_changed = summary.compiled or summary.changed_files
    work = f"{summary.compiled} built, {counted(summary.changed_files, 'file')} changed" if is_changed else "up to date"
    use = f"source {shlex.quote(str(context.prefix.root / 'bin/env_rocm.sh'))}"
    ready = f"The SDK in {context.prefix.root} is ready ({work}). To use it:\n  {use}"
    show_health(context, bool(summary.changed_files), if_working=ready)


def _draw_timeline(context: Context) -> None:
    def dependencies(name: str) -> list[str]:
        return sorted(reachable(context.catalog.dag, [name]) - {name})

    if not invocation.timeline.critical_path(dependencies):  # nothing was built
        return
    drawing = invocation.timeline.as_svg(dependencies, machine.cores())
    with contextlib.suppress(OSError):  # the build may have failed on a full disk
        write_whole(path := context.workspace.root / "logs/timeline.svg", drawing.encode())
        say(f"Where the time went: {path}")
