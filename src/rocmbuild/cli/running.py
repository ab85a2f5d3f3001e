"""run."""

import os
import shutil
from pathlib import Path
from typing import Annotated

import typer

from rocmbuild.cli.common import (
    PrefixFlag,
    installed,
    open_sdk,
)
from rocmbuild.context import Context
from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.gpu import emulator
from rocmbuild.host.process import exec_
from rocmbuild.sdk.generated import sdk_environment

Command = Annotated[list[str], typer.Argument(help="After `--`: the command.")]
Emulate = Annotated[
    list[str] | None, typer.Option(metavar="GFX", help="Run on an emulated GPU; repeat it for several.")
]


def installed_environment(context: Context) -> dict[str, str]:
    installed(context)
    if not (context.prefix.root / "bin/env_rocm.sh").exists():
        raise BabsError(Reason.NO_SDK, f"{context.prefix.root} has lost bin/env_rocm.sh", "`babs build` restores it.")
    return sdk_environment(context.prefix.root)


def environment_for(context: Context, command: list[str]) -> dict[str, str]:
    """The SDK's environment, in which the command must be found."""
    environment = installed_environment(context)
    if not shutil.which(command[0], os.F_OK, environment["PATH"]):
        advice = f"Did you mean './{command[0]}'?" if "/" not in command[0] and Path(command[0]).is_file() else ""
        raise UsageError(Reason.NO_COMMAND, f"'{command[0]}' is not in the SDK or on PATH", advice)
    return environment


def run(
    command: Command,
    emulate: Emulate = None,
    check: Annotated[bool, typer.Option("--check", help="With --emulate: also look for races and bad reads.")] = False,
    suppress: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --check: the findings that are not to be reported.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="With --emulate: shuffle the order of waves and workgroups.")
    ] = None,
    stats: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --emulate: write a line of JSON for each launch.")
    ] = None,
    prefix: PrefixFlag = None,
) -> None:
    """Run a command with the SDK's environment."""
    given = {"--check": check, "--suppress": suppress, "--seed": seed is not None, "--stats": stats}
    if not emulate and (flag := next(filter(given.get, given), None)):
        raise UsageError(Reason.WRONG_CALL, f"{flag} needs an emulated GPU", "Add `--emulate GFX`, such as gfx1100.")
    context = open_sdk(prefix=prefix)
    environment = environment_for(context, command)
    launcher = []
    if emulate:
        sdk = context.prefix.root
        launcher = emulator.command_prefix(sdk, emulate, check=check, suppress=suppress, seed=seed, stats=stats)
    exec_([*launcher, *command], environment)
