"""The `babs` command: its global options, and how it ends."""

import gc
import os
import signal
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from rocmbuild.cli.commands import Commands
from rocmbuild.cli.common import invocation, version_text
from rocmbuild.display import streams
from rocmbuild.display.screen import error_text, say
from rocmbuild.errors import BabsError, Reason, from_os_error
from rocmbuild.host.git import leave_outer_repository
from rocmbuild.host.process import stopping

_FIRST_STEPS = """\
babs builds AMD's ROCm stack from source, for the GPU you own.

  babs build                     choose your GPU from a menu, and build HIP
  babs build --gfx "RX 6700 XT"  or name it; `native` means this host's GPUs
  source sdk/bin/env_rocm.sh     use the SDK
  babs doctor                    check that programs can use the GPU

  babs list                      what else there is, such as pytorch
  babs help [COMMAND]            every command, or one command's flags"""

app = typer.Typer(
    cls=Commands,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    # An unknown option before the command may be a flag of babs.sh, which Commands knows.
    context_settings={"help_option_names": ["-h", "--help"], "ignore_unknown_options": True},
)


def _use_folder(ctx: typer.Context, folder: Path | None) -> None:
    invocation.folder = ctx.meta["folder"] = folder.expanduser() if folder else invocation.folder


def _use_debug(debug: bool) -> None:
    invocation.debug |= debug


def _print_version(ctx: typer.Context, is_asked: bool) -> None:
    if is_asked and not ctx.resilient_parsing:
        say(version_text())
        raise typer.Exit


@app.callback(invoke_without_command=True)
def _babs(
    ctx: typer.Context,
    workspace_folder: Annotated[
        Path | None,
        typer.Option(
            "-C",
            metavar="DIR",
            help="The workspace; by default, the nearest with a babs.yaml.",
            callback=_use_folder,
            expose_value=False,
        ),
    ] = None,
    debug: Annotated[
        bool, typer.Option("--debug", help="Show tracebacks.", callback=_use_debug, expose_value=False)
    ] = False,
    version: Annotated[
        bool, typer.Option("--version", "-v", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Build AMD's ROCm stack from source. Start with `babs build`. The flags of babs.sh work too."""
    if not ctx.invoked_subcommand:
        say(_FIRST_STEPS)


class _Interrupted(BaseException):
    """Not KeyboardInterrupt, which typer and others catch for themselves."""


def _interrupt(*_: object) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)  # a second one ends babs at once
    stopping.set()
    raise _Interrupted


def _restart_in_utf8_mode() -> None:
    """Restarts in UTF-8 mode, or the locale would decide the bytes of scripts and names without changing the key."""
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def main() -> NoReturn:
    _restart_in_utf8_mode()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, _interrupt)
    leave_outer_repository()
    streams.reopen()
    try:
        try:
            sys.exit(app(prog_name="babs"))
        finally:
            invocation.progress.close()
            gc.freeze()  # or Python sweeps every module on its way out
    except _Interrupted:
        print("Interrupted. Run the command again to go on from here.", file=sys.stderr)
        sys.exit(130)
    except Exception as error:
        if invocation.debug:
            raise
        say(error_text(problem := _as_problem(error)), sys.stderr)
        if invocation.where_to_build and "`babs build" in problem.advice:
            say(f"  {invocation.where_to_build}", sys.stderr)
        sys.exit(problem.exit_status)


def _as_problem(error: Exception) -> BabsError:
    if isinstance(error, BabsError):
        return error
    if isinstance(error, OSError):
        return from_os_error(error)
    return BabsError(
        Reason.BUG, f"babs failed unexpectedly: {error!r}", "Run it again with --debug, and report the traceback."
    )
