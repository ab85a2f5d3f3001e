"""What the commands share: options, and opening the workspace."""

import contextlib
import os
import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from rocmbuild import metadata
from rocmbuild.babs_sh.files import binfo_name, entries_of
from rocmbuild.cli.completing import complete_recipe, complete_recipe_or_profile, complete_target
from rocmbuild.context import Context
from rocmbuild.display.progress import Progress
from rocmbuild.display.timeline import Timeline
from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.events import Event
from rocmbuild.host.process import output_of
from rocmbuild.records import read_record
from rocmbuild.sdk.prefix import Manifest, Prefix
from rocmbuild.store.registry import register, using_store
from rocmbuild.workspace.mutex import exclusive
from rocmbuild.workspace.paths import BUNDLED, Workspace

Names = Annotated[
    list[str] | None,
    typer.Argument(
        help="Recipes or profiles; by default, the wanted ones.",
        show_default=False,
        autocompletion=complete_recipe_or_profile,
    ),
]
Name = Annotated[str, typer.Argument(help="A recipe.", show_default=False, autocompletion=complete_recipe)]
Recipes = Annotated[
    list[str] | None, typer.Argument(help="Recipes.", show_default=False, autocompletion=complete_recipe)
]
Gfx = Annotated[
    list[str] | None,
    typer.Option(
        "--gfx",
        metavar="GPU",
        help='Such as gfx1100, "RX 6700 XT", 780M or native. Repeat it for more. It replaces the saved ones.',
        autocompletion=complete_target,
    ),
]
AddGfx = Annotated[
    list[str] | None,
    typer.Option(metavar="GPU", help="Like --gfx, but it keeps the saved ones.", autocompletion=complete_target),
]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Compilers to run at once.")]
PrefixFlag = Annotated[Path | None, typer.Option("--prefix", help="The SDK's folder.")]
Toolchain = Annotated[str | None, typer.Option(help="auto, system, conda-forge, source, or the folder of an LLVM 22.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Force = Annotated[bool, typer.Option("--force", help="Set aside what is in the way, and say where it is kept.")]
DryRun = Annotated[bool, typer.Option("--dry-run", "-n", help="Say what would happen, and change nothing.")]
FromSource = Annotated[
    bool, typer.Option("--from-source", help="Refuse stand-ins, and conda-forge's LLVM unless `toolchain` names it.")
]


@dataclass
class Invocation:
    folder: Path | None = None
    debug: bool = False
    where_to_build: str = ""  # a sentence, when the SDK in use is not that of the current folder
    progress: Progress = field(default_factory=Progress)
    timeline: Timeline = field(default_factory=Timeline)

    def emit(self, event: Event) -> None:
        self.timeline(event)
        self.progress(event)


invocation = Invocation()


def version_text() -> str:
    """The version, with the commit if babs runs from a clone."""
    commit = output_of("git", f"--git-dir={BUNDLED}/.git", "rev-parse", "--short", "HEAD")
    return f"babs {metadata.version()}" + (f" (commit {commit})" if commit else "")


def open_context(
    gfx: list[str] | None = None,
    prefix: Path | None = None,
    may_create: bool = False,
    anywhere: bool = False,
    **flags: Any,
) -> Context:
    """Opens the workspace. With `may_create`, the folder that -C names need not exist yet.

    Someone who has sourced an SDK and is outside a workspace probably means that SDK. So the command is refused,
    unless it works `anywhere` or starts a workspace for named targets.
    """
    workspace = Workspace.find(invocation.folder)
    if not (may_create or workspace.root.exists()):
        raise UsageError(Reason.NO_WORKSPACE, f"-C {invocation.folder}: no such folder")
    flags |= {"targets": gfx, "prefix": str(prefix.expanduser().absolute()) if prefix else None}
    context = Context.open(workspace, flags, invocation.emit, flags.get("from_source", False))
    is_meant = workspace.root == BUNDLED or workspace.is_used or (may_create and context.settings.targets)
    if not (anywhere or is_meant) and (sourced := _sourced_sdk(context)):
        command = shlex.join(["babs", "-C", _home_of(sourced) or "WORKSPACE", *sys.argv[1:]])
        advice = f"`babs init` makes it one. For the sourced SDK, name the workspace that built it:\n  {command}"
        raise UsageError(Reason.NO_WORKSPACE, f"{workspace.root} is not a workspace", advice)
    return context


def _sourced_sdk(context: Context) -> Prefix | None:
    """Returns the SDK whose env_rocm.sh was sourced, unless the folder or a flag chooses one."""
    sourced = Path(os.environ.get("ROCM_PATH") or os.devnull).resolve()
    is_named = invocation.folder or "prefix" in context.settings.model_fields_set
    if is_named or context.workspace.settings_file.exists() or context.prefix.state.exists():
        return None
    return Prefix(sourced, stat_cache=None) if (sourced / "bin/env_rocm.sh").exists() else None


def _home_of(sdk: Prefix) -> str | None:
    return read_record(sdk.state / "owner.json").get("workspace")


def open_workspace(gfx: list[str] | None = None, prefix: Path | None = None, **flags: Any) -> Context:
    """Opens the workspace for a command that only reads it, and so need not wait for a build."""
    context = open_context(gfx, prefix, **flags)
    context.installer.finish_interrupted()
    return context


def open_sdk(gfx: list[str] | None = None, prefix: Path | None = None) -> Context:
    """For a command that only uses the SDK. Outside a workspace, that is the one whose env_rocm.sh was sourced."""
    context = open_context(gfx, prefix, anywhere=True)
    if sourced := _sourced_sdk(context):
        context, home = replace(context, prefix=sourced), _home_of(sourced) or "the workspace that built it"
        invocation.where_to_build = f"This is the sourced SDK. Commands that change it must run in {home}."
    context.installer.finish_interrupted()
    return context


@contextlib.contextmanager
def lock_workspace(gfx: list[str] | None = None, prefix: Path | None = None, **flags: Any) -> Iterator[Context]:
    """Opens the workspace for a command that changes it. Only one such command runs at a time."""
    context = open_context(gfx, prefix, **flags)
    settings = _settings_text(context.workspace)
    with exclusive(context.workspace, context.emit), using_store(context.store, context.emit):
        if settings != _settings_text(context.workspace):  # changed by the run that we waited for
            context = open_context(gfx, prefix, **flags)
        register(context.store, context.workspace, context.prefix.root)
        context.installer.finish_interrupted()
        yield context


def _settings_text(workspace: Workspace) -> bytes:
    return workspace.settings_file.read_bytes() if workspace.settings_file.exists() else b""


def installed(context: Context) -> Manifest:
    context.prefix.require_intact()
    if not (manifest := context.prefix.manifest()).parts:
        raise BabsError(Reason.NO_SDK, f"there is no SDK in {context.prefix.root}", "`babs build` makes it.")
    return manifest


def parse_names(context: Context, names: list[str] | None) -> list[str]:
    """Turns arguments into names of recipes and profiles. An argument may be an alias, a .binfo or a .blist file."""
    called, parsed, not_imported = context.catalog.called, [], []
    for entry in (entry for argument in names or [] for entry in entries_of(argument)):
        if not entry.endswith(".binfo"):
            parsed.append(called(entry) or entry)
        elif name := called(Path(entry).stem) or called(binfo_name(entry)):
            parsed.append(name)
        else:
            not_imported.append(entry)
    if not_imported:
        message = f"no recipe stands for {', '.join(Path(entry).name for entry in not_imported)}"
        commands = "".join(f"\n  babs import {shlex.quote(entry)}" for entry in not_imported)
        raise UsageError(Reason.UNKNOWN_NAME, message, f"To write one from each file:{commands}")
    return parsed


def projects(context: Context, names: list[str] | None) -> list[str]:
    """Returns the named recipes, or all wanted ones if none is named. A recipe wins over a profile of its name."""
    catalog = context.catalog
    chosen: set[str] = set()
    for name in parse_names(context, names):
        is_profile = catalog.profile(name) and not catalog.has(name)
        chosen.update(context.locker.lock([name]).recipes if is_profile else [catalog.name(name)])
    return [name for name in catalog.order if name in chosen] if names else list(context.locker.lock().recipes)


def project(context: Context, name: str) -> str:
    return context.catalog.name(name if name.endswith(".blist") else parse_names(context, [name])[0])
