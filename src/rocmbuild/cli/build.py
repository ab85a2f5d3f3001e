"""fetch, checkout, apply-patches, build and rebuild."""

import contextlib
import shlex
from pathlib import Path
from typing import Annotated

import typer

from rocmbuild.cache import results as sharing
from rocmbuild.cache.opening import open_mirror
from rocmbuild.cli import selection as choices
from rocmbuild.cli.common import (
    DryRun,
    Force,
    FromSource,
    Gfx,
    Jobs,
    Json,
    Names,
    PrefixFlag,
    Toolchain,
    invocation,
    lock_workspace,
    open_workspace,
    parse_names,
    projects,
)
from rocmbuild.cli.config import require_packages
from rocmbuild.cli.diagnose import show_health
from rocmbuild.cli.plans import show_plan
from rocmbuild.display.screen import say
from rocmbuild.errors import Reason, UsageError, truncate_list
from rocmbuild.events import Notice
from rocmbuild.execute import preflight, sourcing
from rocmbuild.execute.building import Builder, BuildOptions
from rocmbuild.execute.local import LocalExecutor
from rocmbuild.execute.omissions import omissions
from rocmbuild.execute.results import note_failures
from rocmbuild.execute.scheduler import Failures, require_none
from rocmbuild.execute.session import LLVM, Session
from rocmbuild.extras import extra_module
from rocmbuild.host import machine, packages
from rocmbuild.records import write_whole
from rocmbuild.sdk import install as installing

KeepGoing = Annotated[
    bool, typer.Option("--keep-going", "-k", help="After a failure, build what does not depend on it.")
]
InstallDeps = Annotated[bool, typer.Option("--install-deps", help="Install the host packages that are missing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Accept stand-ins without asking.")]


def fetch(
    names: Names = None,
    from_source: FromSource = False,
    toolchain: Toolchain = None,
    mirror: Annotated[Path | None, typer.Option(file_okay=False, help="Also save it all in this folder.")] = None,
) -> None:
    """Download sources. Branches are asked for again, and so are the sources that stand-ins replaced."""
    with lock_workspace(toolchain=toolchain) as session:
        selection = _worth_fetching(session, session.select(parse_names(names)))
        require_none(sourcing.fetch(session, selection, refresh=True, from_source=from_source))
        selection, failures = sourcing.settle_stand_ins(session, selection, from_source=from_source)
        require_none(failures or sourcing.fetch(session, selection, from_source=from_source))
        choices.accept_stand_ins(session, selection, assume_yes=True)
        if mirror:
            cache = open_mirror(mirror.resolve(), session.store, session.emit)
            for name in selection:
                sharing.push_sources(session, cache, name)
            say(f"Saved. On a host with no network: babs build --mirror {shlex.quote(str(mirror))}")


def checkout(names: Names = None, force: Force = False, toolchain: Toolchain = None) -> None:
    """Put src_projects/NAME at its pinned ref, without the patches."""
    _check_out(names, force, toolchain, patched=False)


def apply_patches(names: Names = None, force: Force = False, toolchain: Toolchain = None) -> None:
    """Put src_projects/NAME at its pinned ref plus the patches, and carry your own work along."""
    _check_out(names, force, toolchain, patched=True)


def _check_out(names: list[str] | None, force: bool, toolchain: str | None, patched: bool) -> None:
    with lock_workspace(toolchain=toolchain) as session:
        selection = _worth_fetching(session, projects(session, names))
        failures = sourcing.fetch(session, selection)
        selection = [name for name in selection if name not in failures]
        choices.accept_stand_ins(session, selection, assume_yes=True)
        require_none(failures | sourcing.check_out(session, selection, patched=patched, force=force))


def _worth_fetching(session: Session, names: list[str]) -> list[str]:
    """Leaves out LLVM's 2 GB where a package is about to serve."""
    return [name for name in names if name != LLVM or packages.LLVM not in preflight.missing_packages(session, [name])]


def build(
    names: Names = None,
    gfx: Gfx = None,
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
    named = parse_names(names)
    if json and not dry_run:
        raise UsageError(
            Reason.WRONG_CALL, "--json goes with --dry-run", "After a build, `babs status --json` reports."
        )
    cache = str(Path(cache).absolute()) if cache and "://" not in cache else cache
    flags = {"jobs": jobs, "toolchain": toolchain, "cache": cache, "mirror": mirror and str(mirror.absolute())}
    if dry_run:
        _dry_run(open_workspace(gfx, prefix, **flags), named, json)
        return
    with lock_workspace(gfx, prefix, **flags) as session:
        if push:
            sharing.require_pushable(session)
        else:
            sharing.note_missing_folder(session)
        choices.settle_targets(session, _covered(session, named), bool(gfx))
        if named:
            choices.want(session, named)
        how = BuildOptions(keep_going, install_deps, from_source, yes, push=push, cluster=cluster)
        _build_and_install(session, _covered(session, named), how, not named, force)


def _dry_run(session: Session, named: list[str], json: bool) -> None:
    choices.preview(session, named)
    choices.settle_targets(session, _covered(session, named), from_flag=False, dry_run=True)
    selection = _covered(session, named)
    preflight.require_served(session, selection)
    show_plan(session, selection, removes=not named, json=json)
    if not json and (missing := preflight.missing_packages(session, selection)):
        say(f"The host lacks {', '.join(missing)}; --install-deps installs what is missing.")


def rebuild(
    names: Annotated[list[str] | None, typer.Argument(help="Recipes.", show_default=False)] = None,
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
    with lock_workspace(gfx, prefix, jobs=jobs) as session:
        clean = projects(session, names)
        covered = [*clean, *_installed(session)]
        choices.settle_targets(session, session.catalog.with_dependencies(covered), bool(gfx))
        if unwanted := sorted(set(clean) - set(session.wanted())):
            choices.want(session, unwanted)
        selection = session.catalog.with_dependencies(covered)
        _build_and_install(session, selection, BuildOptions(keep_going, yes=yes, clean=frozenset(clean)), False, force)


def _installed(session: Session) -> list[str]:
    return [name for name in session.prefix.manifest().recipes if name in session.catalog.recipes]


def _covered(session: Session, named: list[str]) -> list[str]:
    return session.catalog.with_dependencies([*session.select(named), *(_installed(session) if named else [])])


def prepare(session: Session, selection: list[str], how: BuildOptions) -> tuple[list[str], Failures]:
    """Stops what is bound to fail, and settles the stand-ins, which may add to the selection."""
    preflight.require_buildable(session, selection)
    require_packages(session, selection, how.install_deps)
    preflight.require_fit_host(session, selection)
    needed = preflight.needed_packages(session, selection)
    grown, failures = sourcing.settle_stand_ins(
        session, selection, from_source=how.from_source, keep_going=how.keep_going
    )
    if grown != selection or set(preflight.needed_packages(session, selection)) - set(needed):
        return prepare(session, grown, how)
    if how.keep_going or not failures:
        choices.accept_stand_ins(session, [name for name in selection if name not in failures], how.yes)
        for note in omissions(session, selection):
            session.emit(Notice(note))
    return selection, failures


def _build_and_install(session: Session, selection: list[str], how: BuildOptions, removes: bool, force: bool) -> None:
    selection, failures = prepare(session, selection, how)
    blocked = set(session.catalog.with_dependents(failures))
    builder = Builder(session, how, _on_cluster(session, how.cluster, selection) if how.cluster else None)
    if how.keep_going or not failures:
        failures |= builder.run([name for name in selection if name not in blocked])
    note_failures(session, selection, failures)
    if builder.compiled:
        _draw_timeline(session)
    unbuilt = set(selection) - builder.results.keys() - failures.keys()
    skipped = [name for name in session.catalog.with_dependents(failures) if name in unbuilt]
    require_none(failures, (f"Not built: {truncate_list(skipped)}. " if skipped else "") + "The SDK was not changed.")

    before = session.prefix.manifest().recipes
    parts = {name: installing.part_of(session, builder.jobs[name], builder.results[name]) for name in selection}
    changed = installing.install(session, installing.manifest_of(session, parts if removes else before | parts), force)
    if removes and (dropped := sorted(before.keys() - parts.keys())):
        say(f"Removed, because they are no longer wanted: {', '.join(dropped)}.")
    work = f"{len(builder.compiled)} built, {changed} files changed" if builder.compiled or changed else "up to date"
    say(f"The SDK in {session.prefix.root} is ready ({work}). To use it:")
    say(f"  source {shlex.quote(str(session.prefix.root / 'bin/env_rocm.sh'))}")
    show_health(session, thorough=bool(changed))


def _on_cluster(session: Session, address: str, selection: list[str]) -> LocalExecutor:
    extra_module("distributed", "cluster")
    from rocmbuild.execute.cluster import ClusterExecutor

    return ClusterExecutor(session, address, selection)


def _draw_timeline(session: Session) -> None:
    drawing = invocation.timeline.as_svg(session.catalog.dependencies, machine.cores())
    with contextlib.suppress(OSError):  # the build may have failed on a full disk
        write_whole(path := session.workspace.root / "logs/timeline.svg", drawing.encode())
        say(f"Where the time went: {path}")
