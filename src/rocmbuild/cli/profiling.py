"""profile."""

import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from json import dumps
from pathlib import Path
from typing import Annotated, Any

import typer

from rocmbuild.cli.common import Json, PrefixFlag, open_sdk
from rocmbuild.cli.running import Command, Emulate, environment_for
from rocmbuild.display.screen import as_json, say, size, table
from rocmbuild.errors import Reason, UsageError
from rocmbuild.gpu import emulator
from rocmbuild.gpu.profile import Recording

# By heading: the key of a kernel's row, and how its value is shown.
Columns = dict[str, tuple[str, Callable[[Any], str]]]
_TIMES: Columns = {"time": ("nanoseconds", lambda nanoseconds: f"{nanoseconds / 1e6:,.3f} ms")}
_COUNTS: Columns = {
    "instructions": ("wave_instructions", "{:,}".format),
    "global": ("global_bytes", size),
    "conflicts": ("lds_bank_conflicts", "{:,}".format),
}


def _occupancy_text(fit: Mapping[str, Any]) -> str:
    waves = f"{fit['waves']}/{fit['most_waves']}"
    return f"{waves} ({fit['limited_by']})" if fit["limited_by"] else waves


_NEEDS: Columns = {
    "VGPRs": ("vgprs", str),
    "SGPRs": ("sgprs", str),
    "LDS": ("lds_size", str),
    "spills": ("spills", str),
    "scratch": ("scratch_size", str),
    "occupancy": ("occupancy", _occupancy_text),
}


def profile(
    command: Command,
    emulate: Emulate = None,
    trace: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write a trace that Perfetto opens.")
    ] = None,
    prefix: PrefixFlag = None,
    json: Json = False,
) -> None:
    """Run a command, and show what its kernels need and cost."""
    context = open_sdk(prefix=prefix)
    environment = environment_for(context, command)
    if trace:
        _require_place_for(trace)
    with tempfile.TemporaryDirectory(prefix="babs-profile-") as folder:
        recording = Recording(context.prefix.root, Path(folder), is_emulated=bool(emulate))
        launcher = emulator.command_prefix(recording.sdk, emulate, stats=recording.stats_file) if emulate else []
        ending = _run([*launcher, *command], recording.environment(environment), keep_stdout_clear=json)
        kernels = recording.kernels()
        if trace:
            trace.write_text(dumps(recording.trace()))
    status = ending if ending >= 0 else 128 - ending
    if json:
        as_json({"emulated": recording.is_emulated or emulator.is_active(), "status": status, "kernels": kernels})
    else:
        _show(kernels, recording.is_emulated)
    if ending < 0:
        say(f"A signal ended the command ({signal.strsignal(-ending)}), so the profile may be incomplete.", sys.stderr)
    raise typer.Exit(status)


def _require_place_for(trace: Path) -> None:
    """In `--trace ./a.out`, the user may have meant the command."""
    if not trace.parent.is_dir():
        raise UsageError(Reason.WRONG_CALL, f"--trace {trace}: there is no folder {trace.parent}")
    if trace.is_file():
        with trace.open("rb") as file:
            if not b'{"traceEvents"'.startswith(file.read(14)):
                raise UsageError(Reason.FILE_EXISTS, f"--trace {trace}: the file exists, and is not an earlier trace")


def _run(command: list[str], environment: Mapping[str, str], keep_stdout_clear: bool) -> int:
    """Ctrl-C ends only the command, so that a server can be profiled too. A signal gives a negative result."""
    with subprocess.Popen(command, env=environment, stdout=sys.stderr if keep_stdout_clear else None) as child:
        on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
        on_terminate = signal.signal(signal.SIGTERM, lambda *_: child.terminate())
        status = child.wait()
    signal.signal(signal.SIGINT, on_interrupt)
    signal.signal(signal.SIGTERM, on_terminate)
    return status


def _show(kernels: list[dict[str, Any]], is_emulated: bool) -> None:
    if not kernels:
        say("The command launched no kernel through HIP.")
        return
    costs = _COUNTS if is_emulated else _TIMES
    columns: Columns = {"calls": ("calls", str), **costs, **_NEEDS, "kernel": ("kernel", str)}
    table(list(columns), ([show(row[key]) if key in row else "-" for key, show in columns.values()] for row in kernels))
    if is_emulated:
        say("The GPU was emulated. Instructions, bytes and bank conflicts are counts, not times.")
    elif emulator.is_active():
        say("These times are the emulator's, and say nothing about a card.")
