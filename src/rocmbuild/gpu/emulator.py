"""The SDK's emulated GPUs."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.gpu.names import parse_targets

CANNOT_RUN = 125  # the launcher's exit status on a host that cannot run it


def launcher(sdk: Path) -> Path:
    return sdk / "bin/gpu-emulator"


def is_active() -> bool:
    """Whether this process runs under the emulator."""
    return bool(os.environ.get("GPU_EMULATOR_TARGETS"))


def command_prefix(
    sdk: Path,
    names: Sequence[str],
    *,
    check: bool = False,
    suppress: Path | None = None,
    seed: int | None = None,
    stats: Path | None = None,
) -> list[str]:
    """The words that start a command with one emulated GPU for each name, in that order."""
    given = [] if "--" in names else names  # in `--emulate -- COMMAND`, the flag took the dashes
    try:
        targets = [target for text in given for name in re.split("[,;]", text) for target in parse_targets([name])]
    except ValueError as error:
        raise UsageError(Reason.UNKNOWN_NAME, f"--emulate: {error}") from error
    if not targets:
        raise UsageError(Reason.WRONG_CALL, "--emulate needs a target, such as gfx1100")
    if not launcher(sdk).exists():
        raise BabsError(Reason.NO_COMMAND, f"the SDK in {sdk} has no emulator", "Run `babs build gpu_emulator`.")
    options = []
    if check:
        options.append("--check")
    if suppress:
        options.append(f"--suppress={suppress}")
    if seed is not None:
        options.append(f"--seed={seed}")
    if stats:
        options.append(f"--stats={stats}")
    return [str(launcher(sdk)), *options, *targets, "--"]
