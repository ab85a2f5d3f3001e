"""run."""

import os
import shutil
from typing import Annotated

import typer

from rocmbuild.cli.common import (
    PrefixFlag,
    installed,
    open_workspace,
)
from rocmbuild.context import Context
from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.gpu import emulator
from rocmbuild.host.process import exec_
from rocmbuild.sdk.generated import sdk_environment


def installed_environment(context: Context) -> dict[str, str]:
    installed(context)
    if not (context.prefix.root / "bin/env_rocm.sh").exists():
        raise BabsError(Reason.NO_SDK, f"{context.prefix.root} has lost bin/env_rocm.sh", "`babs build` restores it.")
    return sdk_environment(context.prefix.root)


def run(
    command: Annotated[list[str], typer.Argument(help="After `--`: the command.")],
    emulate: Annotated[
        list[str] | None, typer.Option(metavar="GFX", help="Run on an emulated GPU; repeat it for several.")
    ] = None,
    prefix: PrefixFlag = None,
) -> None:
    """Run a command with the SDK's environment."""
    context = open_workspace(prefix=prefix)
    environment = installed_environment(context)
    launcher = emulator.command_prefix(context.prefix.root, emulate) if emulate else []
    if not shutil.which(command[0], os.F_OK, environment["PATH"]):
        raise UsageError(Reason.NO_COMMAND, f"'{command[0]}' is not in the SDK or on PATH")
    exec_([*launcher, *command], environment)
