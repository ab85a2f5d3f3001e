"""shell, save-patches, log, clean and import."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from rocmbuild.babs_sh.binfo import import_binfo
from rocmbuild.build import folders, steps
from rocmbuild.build.environment import environment
from rocmbuild.build.job import Job
from rocmbuild.build.key import configure_key, inputs_of
from rocmbuild.cli import selection as choices
from rocmbuild.cli.build import prepare
from rocmbuild.cli.common import Force, Name, Names, lock_workspace, open_session, project, projects
from rocmbuild.display.screen import is_terminal, say, size
from rocmbuild.errors import BabsError, Reason, UsageError, nearest
from rocmbuild.execute import results, sourcing
from rocmbuild.execute.building import Builder, BuildOptions
from rocmbuild.execute.local import PHASES, provide
from rocmbuild.execute.scheduler import require_none
from rocmbuild.host.process import exec_, without_network
from rocmbuild.records import write_whole
from rocmbuild.sources import saving
from rocmbuild.store.tree import remove, size_of
from rocmbuild.workspace.lock import exclusive


def shell(
    name: Name,
    command: Annotated[
        list[str] | None, typer.Argument(help="After `--`: a command to run instead of a shell.")
    ] = None,
) -> None:
    """Open a shell in a recipe's build folder, with its build environment."""
    with lock_workspace() as session:
        name = project(session, name)
        selection = session.catalog.with_dependencies([name])
        choices.settle_targets(session, selection, from_flag=False)
        require_none(prepare(session, selection, BuildOptions())[1])
        builder = Builder(session, BuildOptions())
        require_none(builder.run(session.catalog.dependencies(name)))
        sourcing.make_ready(session, name, from_source=False)
        job = results.job_for(session, name, builder.results)
        with folders.prepared(job, configure_key(inputs_of(job))):
            provide(job)
        folders.mark_dirty(job)
    if is_terminal() and not command:
        say(f"This is the build environment of {name}. $SOURCE_DIR is a copy: edit {job.sources.folder} instead.")
        say("`babs_steps` prints what a build runs here, and `babs_configure` runs the part that configures.")
    _provide_steps(job)
    env = environment(job) | {"PS1": f"(babs {name}) \\W \\$ ", "TERM": os.environ.get("TERM", "dumb")}
    words = ["env", *([] if job.recipe.network else without_network()), *(command or ["bash", "--norc"])]
    os.chdir(job.build_dir)
    exec_(words, env)


def _provide_steps(job: Job) -> None:
    every_step = [*steps.prepare_steps(job), *steps.build_steps(job)]

    def lines(*phases: str) -> str:
        return "\n".join(shlex.join(map(str, step.command)) for step in every_step if step.phase in phases)

    scripts = {"babs_steps": f"printf '%s\\n' {shlex.quote(lines(*PHASES))}", "babs_configure": lines("configure")}
    for name, script in scripts.items():
        (job.tools / name).write_text(f"#!/bin/sh\nset -e\ncd {shlex.quote(str(job.build_dir))}\n{script}\n")
        (job.tools / name).chmod(0o755)


def save_patches(name: Name) -> None:
    """Turn your commits and edits in src_projects/NAME into files in patches/NAME."""
    with lock_workspace() as session:
        name = project(session, name)
        if not session.checkout(name).applied():
            raise BabsError(Reason.NO_CHECKOUT, f"{name} is not checked out", f"`babs apply-patches {name}` does that.")
        require_none(sourcing.fetch(session, [name]))
        require_none(sourcing.check_out(session, [name]))
        written = saving.save_patches(session.checkout(name), session.workspace.root / "patches" / name)
    for path in written:
        say(f"Wrote {path}" + ("" if path.stat().st_size else ", empty, which switches that patch off"))
    if not written:
        say(f"Nothing to save: src_projects/{name} holds only the patches.")


def log(name: Name, phase: Annotated[str | None, typer.Option(help=f"One of {', '.join(PHASES)}.")] = None) -> None:
    """Print a recipe's logs, the latest phase last."""
    session = open_session()
    name = project(session, name)
    if phase and phase not in PHASES:
        raise UsageError(Reason.UNKNOWN_NAME, f"unknown phase '{phase}'", nearest(phase, PHASES))
    logs = [path for each in ([phase] if phase else PHASES) if (path := session.workspace.log(name, each)).exists()]
    if not logs:
        raise BabsError(
            Reason.NO_LOG, f"{name} has no {phase + ' ' if phase else ''}log in this workspace", "A build writes them."
        )
    for path in logs:
        if not phase:
            say(f"==> {path}")
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)


def clean(names: Names = None) -> None:
    """Delete build folders; with no names, all of them. Sources, artifacts and the SDK stay."""
    session = open_session()
    workspace = session.workspace
    doomed = (
        [workspace.builddir(name) for name in projects(session, names)]
        if names
        else [*workspace.builddir("").glob("*")]
    )
    with exclusive(workspace, session.emit):
        freed = sum(size_of(folder) for folder in doomed if folder.exists())
        for folder in doomed:
            if folder.is_dir():
                remove(folder / "state.json")  # first, so that a half-deleted folder is never trusted
            remove(folder)
    say(f"Freed {size(freed)}.")


def import_recipe(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A .binfo file.")], force: Force = False
) -> None:
    """Write a recipe from a babs.sh .binfo file, and say what could not be carried over."""
    session = open_session()
    imported = import_binfo(file.resolve(), session.rocm_version, session.emit)
    catalog = session.catalog
    own = catalog.has(imported.name) and catalog.files[catalog.name(imported.name)]
    is_own = own and own.is_relative_to(session.workspace.root / "recipes")
    target = own if own and is_own else session.workspace.root / "recipes" / f"{imported.name}.yaml"
    if target.exists():
        if not force:
            raise BabsError(Reason.RECIPE_EXISTS, f"{target} exists", "Add --force, which keeps it under another name.")
        target.replace(aside := target.with_name(f"{target.name}.{os.getpid()}.replaced"))
        say(f"The old recipe is kept as {aside}.")
    write_whole(target, imported.text.encode())
    say(f"Wrote {target}" + (", which replaces the bundled recipe." if own and not is_own else "."))
    say("Not carried over:")
    for loss in imported.losses:
        say(f"  - {loss}")
