"""The SDK's files that come from the settings, so that no recipe has to be rebuilt for them."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path

from rocmbuild.host.tools import Python
from rocmbuild.store.tree import write_script

TARGET_LISTS = {
    ".info/gpu-targets",  # hipcc and find_package(hip) take their defaults from it
    "bin/target.lst",  # rocm_agent_enumerator's answer; without it CMake's HIP language takes the host's GPU, or gfx906
}
# Both a shell script and Python: the shell finds the SDK's Python beside it, wherever the SDK has moved.
RELATIVE_SHEBANG = b"""#!/bin/sh
'''exec' "$(dirname -- "$(readlink -f -- "$0")")/python3" "$0" "$@"
' '''
"""
_EXAMPLES = Path(__file__).parent.with_name("examples")
_EXAMPLE_NEEDS = {"rocblas": "rocBLAS", "pytorch": "pytorch", "deepspeed": "DeepSpeed", "tensorflow": "tensorflow"}


def write_generated(root: Path, targets: list[str], python: Python | None, recipes: Collection[str]) -> None:
    write_targets(root, targets)
    write_script(root / "bin/env_rocm.sh", Path(__file__).with_name("env_rocm.sh").read_text())
    if python:
        write_python(root, python)
    if "hip" in recipes:
        unserved = [example for example, recipe in _EXAMPLE_NEEDS.items() if recipe not in recipes]
        shutil.copytree(_EXAMPLES, root / "docs/examples", ignore=shutil.ignore_patterns("__pycache__", *unserved))
        for script in root.glob("docs/examples/*/run"):
            script.chmod(0o755)


def write_targets(root: Path, targets: list[str]) -> None:
    text = "".join(f"{target}\n" for target in targets)
    for path in (root / name for name in TARGET_LISTS):
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)


def write_python(root: Path, python: Python) -> None:
    program = shlex.quote(str(python.path)) if python.path.is_absolute() else f'"${{self%/bin/*}}/{python.path}"'
    for name in ("python", "python3"):
        write_script(
            root / "bin" / name,
            '#!/bin/sh\nself=$(readlink -f -- "$0")\n'
            f'export PYTHONPATH="${{self%/bin/*}}/{python.site_packages}${{PYTHONPATH:+:$PYTHONPATH}}"\n'
            f'exec {program} "$@"\n',
        )


def sdk_environment(root: Path, env: Mapping[str, str] = os.environ) -> dict[str, str]:
    """Returns `env` as it is after sourcing the SDK's env_rocm.sh."""
    command = ["bash", "-c", 'source "$1" && env -0', "bash", str(root / "bin/env_rocm.sh")]
    # As bytes, because a variable need not be UTF-8.
    listing = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=False).stdout
    changed = dict(line.partition("=")[::2] for line in os.fsdecode(listing).split("\0") if line)
    return {**env, **{name: value for name, value in changed.items() if name not in ("_", "SHLVL", "PWD")}}
