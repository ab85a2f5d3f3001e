"""What the commands share: options, and opening the workspace."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import typer

from rocmbuild.babs_sh.files import recipe_names
from rocmbuild.display.progress import Progress
from rocmbuild.display.timeline import Timeline
from rocmbuild.errors import BabsError, Reason
from rocmbuild.events import Event
from rocmbuild.execute.session import Session
from rocmbuild.sdk import install as installing
from rocmbuild.sdk.prefix import Manifest
from rocmbuild.store import gc as garbage
from rocmbuild.workspace.lock import exclusive
from rocmbuild.workspace.paths import Workspace

Names = Annotated[
    list[str] | None, typer.Argument(help="Recipes or profiles; by default, the wanted ones.", show_default=False)
]
Name = Annotated[str, typer.Argument(help="A recipe.", show_default=False)]
Gfx = Annotated[
    list[str] | None,
    typer.Option("--gfx", help="A GPU target, such as gfx1100, in place of the saved ones. Repeat it for more."),
]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Compilers to run at once.")]
PrefixFlag = Annotated[Path | None, typer.Option("--prefix", help="The SDK's folder.")]
Toolchain = Annotated[str | None, typer.Option(help="auto, system, source, or the folder of an LLVM 22.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Force = Annotated[bool, typer.Option("--force", help="Set aside what is in the way, and say where it is kept.")]
DryRun = Annotated[bool, typer.Option("--dry-run", "-n", help="Say what would happen, and change nothing.")]
FromSource = Annotated[bool, typer.Option("--from-source", help="Refuse every stand-in.")]


@dataclass
class Invocation:
    folder: Path | None = None
    debug: bool = False
    progress: Progress = field(default_factory=Progress)
    timeline: Timeline = field(default_factory=Timeline)

    def emit(self, event: Event) -> None:
        self.timeline(event)
        self.progress(event)


invocation = Invocation()


def open_session(gfx: list[str] | None = None, prefix: Path | None = None, **flags: Any) -> Session:
    flags |= {"targets": gfx, "prefix": str(prefix.expanduser().absolute()) if prefix else None}
    return Session(Workspace.find(invocation.folder), flags, invocation.emit)


def open_workspace(gfx: list[str] | None = None, prefix: Path | None = None, **flags: Any) -> Session:
    """For commands that only look. They never wait for a build."""
    session = open_session(gfx, prefix, **flags)
    installing.finish_interrupted(session)
    return session


@contextlib.contextmanager
def lock_workspace(gfx: list[str] | None = None, prefix: Path | None = None, **flags: Any) -> Iterator[Session]:
    """For commands that change the workspace, one at a time."""
    session = open_session(gfx, prefix, **flags)
    settings = _settings_text(session)
    with exclusive(session.workspace, session.emit), garbage.using_store(session):
        if settings != _settings_text(session):  # changed by the run that we waited for
            session = open_session(gfx, prefix, **flags)
        garbage.register(session)
        installing.finish_interrupted(session)
        yield session


def _settings_text(session: Session) -> bytes:
    file = session.workspace.settings_file
    return file.read_bytes() if file.exists() else b""


def installed(session: Session) -> Manifest:
    if not (manifest := session.prefix.manifest()).parts:
        raise BabsError(Reason.NO_SDK, f"there is no SDK in {session.prefix.root}", "`babs build` makes it.")
    return manifest


def parse_names(names: list[str] | None) -> list[str]:
    """Arguments as names; .binfo and .blist paths stand for the recipes that they name."""
    return [name for argument in names or [] for name in recipe_names(argument)]


def projects(session: Session, names: list[str] | None) -> list[str]:
    """Just the named recipes, or else the wanted ones. Where a profile and a recipe share a name, the recipe."""
    catalog = session.catalog
    chosen = []
    for name in parse_names(names):
        is_profile = catalog.profile(name) and not catalog.has(name)
        chosen += session.select([name]) if is_profile else [catalog.name(name)]
    return catalog.in_order(chosen) if names else session.wanted()


def project(session: Session, name: str) -> str:
    return session.catalog.name(recipe_names(name)[0] if name.endswith(".binfo") else name)
