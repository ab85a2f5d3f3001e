"""shell, save-patches, log and clean."""

import os
import shlex
import shutil
import sys
from typing import Annotated

import typer

from rocmbuild import pipeline
from rocmbuild.build.environment import PHASE_OF, command_of, environment
from rocmbuild.build.folders import BuildFolder
from rocmbuild.build.job import Job
from rocmbuild.build.sandbox import lay_out_build
from rocmbuild.cli.choices import stand_in_prompt, with_targets
from rocmbuild.cli.common import Force, Name, Names, lock_workspace, open_context, project, projects
from rocmbuild.display.screen import is_terminal, say, size, verbatim
from rocmbuild.errors import BabsError, Reason, UsageError, nearest
from rocmbuild.execute.local import PHASES
from rocmbuild.host.process import exec_, without_network
from rocmbuild.resolve.monorepos import project_of
from rocmbuild.resolve.resolver import resolve
from rocmbuild.store.tree import size_of, write_script
from rocmbuild.workspace.mutex import exclusive

_LOGGED = (*PHASES, "test")


def shell(
    name: Name,
    command: Annotated[
        list[str] | None, typer.Argument(help="After `--`: a command to run instead of a shell.")
    ] = None,
) -> None:
    """Open a shell in a recipe's build folder, with its build environment."""
    with lock_workspace() as context:
        name = project(context, name)
        context = with_targets(context, [], [name])
        request = pipeline.Request([], [name], confirm_stand_ins=stand_in_prompt(assume_yes=False))
        _, builder = pipeline.execute(context, request, only_below=name)
        builder.fetch(name)
        job = builder.job_for(builder.graph[name], context.checkouts.tree(builder.graph[name]))
        folder = BuildFolder(job.root)
        lay_out_build(job, keep=folder.state().get("setup") == job.configure_key)
        folder.update(unfinished="shell", running=True)  # no build may trust what is done here by hand
    if is_terminal() and not command:
        say(f"This is the build environment of {name}. $SOURCE_DIR is a copy: edit {job.source.tree.folder} instead.")
        say("`babs_steps` prints what a build runs here, and `babs_configure` runs the part that configures.")
    _provide_steps(job)
    env = environment(job) | {"PS1": f"(babs {name}) \\W \\$ ", "TERM": os.environ.get("TERM", "dumb")}
    words = ["env", *([] if job.spec.network else without_network()), *(command or ["bash", "--norc"])]
    os.chdir(job.build_dir)
    exec_(words, env)


def _provide_steps(job: Job) -> None:
    def lines(*phases: str) -> str:
        return "\n".join(shlex.join(command_of(job, step)) for step in job.spec.scripts if PHASE_OF[step] in phases)

    scripts = {"babs_steps": f"printf '%s\\n' {shlex.quote(lines(*PHASES))}", "babs_configure": lines("configure")}
    for name, script in scripts.items():
        write_script(job.tools / name, f"#!/bin/sh\nset -e\ncd {shlex.quote(str(job.build_dir))}\n{script}\n")


def save_patches(
    name: Name,
    monorepo: Annotated[bool, typer.Option("--monorepo", help="Write the paths that AMD's monorepo has.")] = False,
) -> None:
    """Turn your commits and edits in src_projects/NAME into files in patches/NAME."""
    with lock_workspace() as context:
        name = project(context, name)
        node = resolve(context.catalog, context.settings, context.locker.lock([], [name]))[name]
        if not context.checkouts.of(node).applied():
            raise BabsError(Reason.NO_CHECKOUT, f"{name} is not checked out", f"`babs apply-patches {name}` does that.")
        upstream = project_of(name) if monorepo else None
        if monorepo and not upstream:
            raise UsageError(Reason.WRONG_CALL, f"{name} is in neither of AMD's monorepos", "Leave out --monorepo.")
        if upstream and (context.workspace.checkout(name) / upstream.folder).is_dir():
            upstream = None  # the source is the monorepo itself
        saved = context.checkouts.save_patches(node, f"{upstream.folder}/" if upstream else "")
    for path, files in saved.patches.items():
        say(f"Wrote {path}, " + ("which changes:" if files else "empty, which switches that patch off"))
        for file in files:
            verbatim(f"  {file}")
    if not saved.patches:
        say(f"Nothing to save: git sees no change to src_projects/{name} beyond the patches.")
    for note in saved.notes:
        say(note)
    if upstream:
        say(f"In a clone of {upstream.repository}, `git am FILE` applies a patch with its paths.")
        say(f"One that was saved without --monorepo needs `git am --directory={upstream.folder} FILE`.")


def log(name: Name, phase: Annotated[str | None, typer.Option(help=f"One of {', '.join(_LOGGED)}.")] = None) -> None:
    """Print a recipe's logs, the latest phase last."""
    context = open_context()
    name = project(context, name)
    if phase and phase not in _LOGGED:
        raise UsageError(Reason.UNKNOWN_NAME, f"unknown phase '{phase}'", nearest(phase, _LOGGED))
    logs = [path for each in ([phase] if phase else PHASES) if (path := context.workspace.log(name, each)).exists()]
    if phase == "test":
        logs = sorted(context.workspace.log(name, phase).parent.glob("*/test.log"))
    if not logs:
        raise BabsError(
            Reason.NO_LOG, f"{name} has no {phase + ' ' if phase else ''}log in this workspace", "A build writes them."
        )
    for path in logs:
        if phase in (None, "test"):
            say(f"==> {path}")
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)


def clean(names: Names = None, force: Force = False) -> None:
    """Delete build folders; with no names, all of them. Sources, artifacts and the SDK stay."""
    context = open_context()
    workspace, freed = context.workspace, 0
    paths = map(workspace.builddir, projects(context, names)) if names else workspace.builddir("").glob("*")
    if folders := [folder for folder in map(BuildFolder, paths) if folder.is_ours()]:
        with exclusive(workspace, context.emit):
            for folder in folders:
                checkout = workspace.checkout(folder.root.name)
                folder.protect_edits(checkout.joinpath, workspace.saved, force, context.emit)
            for folder in folders:
                freed += size_of(folder.root)
                folder.delete()
    say(f"Freed {size(freed)}.")
