"""The SDK's environment, written for a shell or for `module load`."""

import re
import shlex
from pathlib import Path

_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "CMAKE_PREFIX_PATH", "PKG_CONFIG_PATH", "PYTHONPATH", "OCL_ICD_FILENAMES")


def for_sh(values: dict[str, str]) -> list[str]:
    return [f"export {name}={shlex.quote(value)}" for name, value in values.items()]


def for_fish(values: dict[str, str]) -> list[str]:
    quoted = {name: re.sub(r"['\\]", r"\\\g<0>", value) for name, value in values.items()}
    return [f"set -gx {name} '{value}';" for name, value in quoted.items()]  # fish splits a *PATH at its colons


def as_modulefile(values: dict[str, str], sdk: Path) -> list[str]:
    """Returns Tcl, which Environment Modules and Lmod both read. Search paths get only the SDK's folders."""
    lines = ["#%Module1.0", 'module-whatis "ROCm, built by babs"']
    for name, value in values.items():
        if name in _SEARCH_PATHS:
            folders = [folder for folder in value.split(":") if Path(folder).is_relative_to(sdk)]
            lines += [f"prepend-path {name} {_for_tcl(folder)}" for folder in reversed(folders)]
        else:
            lines.append(f"setenv {name} {_for_tcl(value)}")
    return lines


def _for_tcl(text: str) -> str:
    return '"' + re.sub(r'["\\$\[\]{}]', r"\\\g<0>", text) + '"'
