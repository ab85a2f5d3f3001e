"""Whether `import torch` gives the SDK's."""

import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.diagnose.finding import Finding
from rocmbuild.host.process import output_of
from rocmbuild.sdk.venv import own_wheels

# It reads only metadata, because importing torch takes seconds.
_QUESTION = """import sys, importlib.metadata as m
print(m.version("torch"), sys.prefix if sys.prefix != sys.base_prefix else "")"""


def check_torch(sdk: Path, users_python: Path | None = None) -> Iterator[Finding]:
    if "torch" not in (ours := own_wheels(sdk)):
        return
    sdk_python = str(sdk / "bin/python3")
    for python in dict.fromkeys([str(users_python or shutil.which("python3") or sdk_python), sdk_python]):
        version, _, venv = output_of(python, "-c", _QUESTION).partition(" ")
        if version in ("", ours["torch"]):
            continue
        uninstall = shlex.join([python, "-m", "pip", "uninstall", *ours])
        if venv:
            way_back = f"{uninstall} && {shlex.join(['babs', 'venv', venv])}"
        elif python == sdk_python:
            way_back = f"{uninstall} && babs build --force"
        else:
            way_back = f"source {shlex.quote(str(sdk / 'bin/env_rocm.sh'))}"
        seen = f"{python} has torch {version}, which is not the SDK's {ours['torch']}."
        yield Finding(
            "foreign-torch", "warning", seen, "PyPI's torch is built for CUDA, and sees no AMD GPU.", way_back
        )
