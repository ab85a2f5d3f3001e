"""init, configure, deps and update."""

import importlib.metadata
import json
import os
import shlex
import subprocess
import sys
from typing import Annotated

import typer

from rocmbuild.cli import selection as choices
from rocmbuild.cli.common import (
    Gfx,
    Jobs,
    Json,
    Names,
    PrefixFlag,
    Toolchain,
    lock_workspace,
    open_session,
    parse_names,
)
from rocmbuild.cli.plans import show_plan
from rocmbuild.display.screen import as_json, is_terminal, say
from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.execute import preflight, sourcing
from rocmbuild.execute.scheduler import require_none
from rocmbuild.execute.session import Session
from rocmbuild.host import packages
from rocmbuild.host.process import output_of
from rocmbuild.sources import upstream
from rocmbuild.workspace.paths import BUNDLED
from rocmbuild.workspace.remember import remember


def init(
    names: Names = None, gfx: Gfx = None, prefix: PrefixFlag = None, jobs: Jobs = None, toolchain: Toolchain = None
) -> None:
    """Write babs.yaml: the GPU targets, and what to build. What it already holds is kept."""
    session = open_session(gfx, prefix, jobs=jobs, toolchain=toolchain)
    session.select(parse_names(names))
    _write_settings(
        session, session.targets or choices.ask_for_targets(session), prefix=prefix, jobs=jobs, toolchain=toolchain
    )
    if names:
        choices.want(session, parse_names(names))


def configure(gfx: Gfx = None, prefix: PrefixFlag = None, jobs: Jobs = None, toolchain: Toolchain = None) -> None:
    """Choose the GPU targets from a menu, or change settings with flags."""
    session = open_session(gfx, prefix, jobs=jobs, toolchain=toolchain)
    targets = session.targets if gfx or prefix or jobs or toolchain else choices.ask_for_targets(session)
    _write_settings(session, targets, prefix=prefix, jobs=jobs, toolchain=toolchain)


def _write_settings(session: Session, targets: list[str], **flags: object) -> None:
    if flags["toolchain"]:
        _ = session.host_llvm  # refuses a folder that holds none
    remember(session.workspace, "targets", targets)
    for key in (key for key, given in flags.items() if given):
        remember(session.workspace, key, getattr(session.settings, key))
    say(f"Wrote {session.workspace.settings_file}. Targets: {', '.join(targets) or 'none'}. Next: `babs build`.")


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
    session = open_session(toolchain=toolchain)
    selection = choices.preview(session, parse_names(names))
    if distribution:
        missing = sorted({*preflight.needed_packages(session, selection)})
        command: str | None = packages.command_for(distribution, missing)
    else:
        missing = preflight.missing_packages(session, selection)
        command = packages.install_command(missing) if missing else None
    if json:
        as_json({"missing": missing, "command": command})
    elif install and not distribution:
        require_packages(session, selection, install=True)
    elif missing:
        say(command or f"Install the development packages of: {', '.join(missing)}")
    else:
        say("# The host has every package that is needed.")
    if not missing:
        session.python_for(selection)


def require_packages(session: Session, names: list[str], install: bool) -> None:
    missing = preflight.missing_packages(session, names)
    if missing and install and (command := packages.install_command(missing)):
        say(command)
        env = os.environ if is_terminal() else {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        if subprocess.run(["sh", "-c", command], env=env, check=False).returncode:
            raise BabsError(
                Reason.INSTALL_DEPS_FAILED, "the packages were not installed", f"Run this as root:\n  {command}"
            )
        vars(session).pop("host_llvm", None)
        missing = preflight.missing_packages(session, names)
    if missing:
        raise preflight.lacking(missing)


def update(
    branch: Annotated[str | None, typer.Argument(help="The branch of babs to switch to.")] = None,
    sources_only: Annotated[bool, typer.Option("--sources-only", help="Leave babs itself as it is.")] = False,
) -> None:
    """Get the newest babs, move the sources whose pins changed, and say what will be rebuilt."""
    session = open_session()
    if not sources_only and _update_babs(session, branch):
        os.execv(BUNDLED / "babs", ["babs", "-C", str(session.workspace.root), "update", "--sources-only"])
    with lock_workspace() as session:
        wanted = session.wanted()
        present = [name for name in wanted if session.checkout(name).applied()]
        require_none(sourcing.fetch(session, present, refresh=True))
        require_none(sourcing.check_out(session, present))
        show_plan(session, wanted)


def _update_babs(session: Session, branch: str | None) -> bool:
    """Whether there is a newer babs to hand over to."""
    if not (BUNDLED / ".git").exists():
        origin = json.loads(importlib.metadata.distribution("rocmbuild").read_text("direct_url.json") or "{}")
        source = (
            f"git+{origin['url']}{'@' + branch if branch else ''}" if "vcs_info" in origin else "PATH-OR-URL-OF-BABS"
        )
        say(
            "To update babs itself: "
            f"{shlex.join([sys.executable, '-m', 'pip', 'install', '--upgrade', '--force-reinstall', source])}"
        )
        return False
    if branch and branch.startswith("-"):
        raise UsageError(Reason.NO_REF, f"'{branch}' is not a branch")
    git = ["git", "-C", str(BUNDLED)]
    url = output_of(*git, "ls-remote", "--get-url")
    may_ask = url and (upstream.is_local(url) or "git" in session.settings.origins)
    if not may_ask or not (branch or output_of(*git, "rev-parse", "@{upstream}")):
        say(f"babs itself stays as it is: {BUNDLED} follows no branch that can be reached.")
        return False
    before = output_of(*git, "rev-parse", "HEAD")
    for command in [["fetch"], *([["switch", branch]] if branch else []), ["merge", "--ff-only"]]:
        if subprocess.run([*git, *command], check=False).returncode:
            advice = "Settle that with git, or run `babs update --sources-only`."
            raise BabsError(Reason.UPDATE_FAILED, f"`git {shlex.join(command)}` failed in {BUNDLED}", advice)
    return output_of(*git, "rev-parse", "HEAD") != before
