"""init, configure, deps and update."""

import importlib.metadata
import json
import os
import shlex
import subprocess
import sys
from typing import Annotated

import typer

from rocmbuild import pipeline
from rocmbuild.checkout.checkout import Checkout
from rocmbuild.cli.choices import ask_for_targets, save_flags, with_wanted
from rocmbuild.cli.common import (
    AddGfx,
    Gfx,
    Jobs,
    Json,
    Names,
    PrefixFlag,
    Toolchain,
    lock_workspace,
    open_context,
    parse_names,
)
from rocmbuild.cli.dry_run import show_plan
from rocmbuild.context import Context
from rocmbuild.display.screen import as_json, say, verbatim
from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.events import Notice
from rocmbuild.execute import host_packages
from rocmbuild.gpu.targets import target_warnings
from rocmbuild.host import packages
from rocmbuild.host.process import output_of
from rocmbuild.resolve.alternatives import builds_llvm, host_llvm
from rocmbuild.sources.origins.repository import is_local
from rocmbuild.workspace.paths import BUNDLED
from rocmbuild.workspace.save_setting import save_setting


def init(
    names: Names = None, gfx: Gfx = None, prefix: PrefixFlag = None, jobs: Jobs = None, toolchain: Toolchain = None
) -> None:
    """Write babs.yaml: the GPU targets, and what to build. What it already holds is kept."""
    context = open_context(gfx, prefix, may_create=True, anywhere=True, jobs=jobs, toolchain=toolchain)
    named = parse_names(context, names)
    context.catalog.expand(named or context.settings.build)  # a wrong name saves nothing
    targets = context.settings.targets or ask_for_targets(context)
    _write_settings(context, targets, prefix=prefix, jobs=jobs, toolchain=toolchain)
    with_wanted(context, named)


def configure(
    gfx: Gfx = None, add_gfx: AddGfx = None, prefix: PrefixFlag = None, jobs: Jobs = None, toolchain: Toolchain = None
) -> None:
    """Choose the GPU targets from a menu, or change settings with flags."""
    context = open_context(gfx, prefix, may_create=True, anywhere=True, add_gfx=add_gfx, jobs=jobs, toolchain=toolchain)
    targets = context.settings.targets if any((gfx, add_gfx, prefix, jobs, toolchain)) else ask_for_targets(context)
    _write_settings(context, targets, prefix=prefix, jobs=jobs, toolchain=toolchain)


def _write_settings(context: Context, targets: list[str], **flags: object) -> None:
    save_flags(context, **flags)
    save_setting(context.workspace, "targets", targets)
    for warning in target_warnings(targets):
        context.emit(Notice(warning))
    say(f"Wrote {context.workspace.settings_file}. Targets: {', '.join(targets) or 'none'}. Next: `babs build`.")


def deps(
    names: Names = None,
    install: Annotated[bool, typer.Option("--install-deps", "--install", help="Run the command.")] = False,
    distribution: Annotated[
        str | None, typer.Option("--for", help="List all the packages for debian, ubuntu, fedora or arch.")
    ] = None,
    toolchain: Toolchain = None,
    json: Json = False,
) -> None:
    """Print the one command that installs the host packages that are missing."""
    context = open_context(may_create=True, anywhere=True, toolchain=toolchain)
    context = with_wanted(context, named := parse_names(context, names), save=False)
    catalog, settings, chosen = context.catalog, context.settings, named or None
    if install and not (distribution or json):
        host_packages.install_packages(context.locker.lock(chosen), settings, context.emit)
        host_packages.require_packages(context.locker.lock(chosen), settings)
    if distribution:
        selection = context.locker.lock(chosen, llvm=None if builds_llvm(catalog, settings) else host_llvm(None))
        missing = sorted(host_packages.needed_packages(selection, settings).union(host_packages.RECOMMENDED))
        command: str | None = packages.command_for(distribution, missing)
    else:
        missing = host_packages.missing_packages(context.locker.lock(chosen), settings, recommended=True)
        command = packages.install_command(missing) if missing else None
    pipeline.find_compiler(context)  # no package brings a compiler that the settings name
    if json:
        as_json({"missing": missing, "command": command})
    elif install and not distribution:
        return
    elif missing:
        verbatim(command or f"Install the development packages of: {', '.join(missing)}")
    else:
        say("# The host has every package that is needed.")


def update(
    branch: Annotated[str | None, typer.Argument(help="The branch of babs to switch to.")] = None,
    sources_only: Annotated[bool, typer.Option("--sources-only", help="Leave babs itself as it is.")] = False,
) -> None:
    """Get the newest babs, move the sources whose pins changed, and say what will be rebuilt."""
    context = open_context()
    if not sources_only and _update_babs(context, branch):
        os.execv(BUNDLED / "babs", ["babs", "-C", str(context.workspace.root), "update", "--sources-only"])
    with lock_workspace() as context:
        names = [
            name
            for name in context.locker.lock().recipes
            if Checkout(context.workspace.checkout(name), context.emit).applied()
        ]
        pipeline.check_out(context, names, refresh=True)
        show_plan(context, context.locker.lock())


def _update_babs(context: Context, branch: str | None) -> bool:
    """Updates a git checkout of babs, and returns whether it changed."""
    if not (BUNDLED / ".git").exists():
        origin = json.loads(importlib.metadata.distribution("rocmbuild").read_text("direct_url.json") or "{}")
        source = "PATH-OR-URL-OF-BABS"
        if "vcs_info" in origin:
            source = f"git+{origin['url']}@{branch}" if branch else f"git+{origin['url']}"
        pip = [sys.executable, "-m", "pip", "install", "--upgrade", "--force-reinstall", source]
        say(f"To update babs itself:\n  {shlex.join(pip)}")
        return False
    if branch and branch.startswith("-"):
        raise UsageError(Reason.NO_REF, f"'{branch}' is not a branch")
    git = ["git", "-C", str(BUNDLED)]
    url = output_of(*git, "ls-remote", "--get-url")
    may_ask = url and (is_local(url) or "git" in context.settings.origins)
    if not may_ask or not (branch or output_of(*git, "rev-parse", "@{upstream}")):
        say(f"babs itself stays as it is: {BUNDLED} follows no branch that can be reached.")
        return False
    before = output_of(*git, "rev-parse", "HEAD")
    for command in [["fetch"], *([["switch", branch]] if branch else []), ["merge", "--ff-only"]]:
        if subprocess.run([*git, *command], check=False).returncode:
            advice = "Settle that with git, or run `babs update --sources-only`."
            raise BabsError(Reason.UPDATE_FAILED, f"`git {shlex.join(command)}` failed in {BUNDLED}", advice)
    return output_of(*git, "rev-parse", "HEAD") != before
