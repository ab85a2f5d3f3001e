"""The files that users of babs.sh already have."""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from rocmbuild.errors import Reason, UsageError
from rocmbuild.events import Emit, Notice

EXPORTED = "BABS_EXPORTED"  # for run_bash_file: an array of NAME=VALUE, of all that is exported
_VARIABLES = {"prefix": "INSTALL_DIR_PREFIX_SDK_ROOT", "jobs": "BUILD_CPU_COUNT_DEFAULT"}


def settings(root: Path, already_set: set[str], emit: Emit) -> Iterator[tuple[str, str, str]]:
    """Yields (key, value, where it was found) for each key that nothing else sets."""
    if "targets" not in already_set and (path := root / "build_cfg.user").is_file():
        yield "targets", ",".join(_lines(path)), str(path)
    from_script = None
    for key, variable in _VARIABLES.items():
        if key in already_set:
            continue
        if os.environ.get(variable):
            yield key, os.environ[variable], variable
        elif (script := root / "envsetup_user.sh").is_file():
            if from_script is None:
                from_script = run_bash_file(script, list(_VARIABLES.values()), os.environ, emit)
            if value := "".join(from_script[variable]):
                yield key, value, f"{script} ({variable})"


def entries_of(argument: str) -> list[str]:
    """The lines of a .blist file, or else just the argument."""
    if not argument.endswith(".blist"):
        return [argument]
    if not Path(argument).is_file():
        raise UsageError(Reason.NO_FILE, f"{argument}: no such file")
    return _lines(Path(argument))


def binfo_name(path: str) -> str:
    return re.sub(r"^(\d+[_-])+", "", Path(path).name.removesuffix(".binfo"))


def run_bash_file(path: Path, variables: list[str], env: Mapping[str, str], emit: Emit) -> dict[str, list[str]]:
    """Runs a file and returns each variable that it leaves, as an array."""
    emit(Notice(f"{path} is a bash script; running it to read its settings."))
    report = "".join(f'printf "%s\\0" "${{{name}[@]}}" >&3; printf "\\1" >&3\n' for name in variables)
    exported = f'mapfile -d "" {EXPORTED} < <(command -p env -0)'
    script = f'exec 3>&1 >&2\nbash -n <<<"$1" || exit 2\neval "$1"\nset +eu\n{exported}\n{report}'
    command = ["bash", "-c", script, path.name, read_text(path)]
    result = subprocess.run(
        command, cwd=path.parent, env=env, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", check=False
    )
    values = result.stdout.split("\1")[:-1]
    if len(values) != len(variables):
        raise UsageError(Reason.INVALID_FILE, f"{path} did not run to its end: {result.stderr.strip()}")
    return {name: [item for item in value.split("\0") if item] for name, value in zip(variables, values, strict=True)}


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UsageError(Reason.INVALID_FILE, f"{path} is not UTF-8 text", "Save it as UTF-8.") from error


def _lines(path: Path) -> list[str]:
    return [text for line in read_text(path).splitlines() if (text := line.partition("#")[0].strip())]
