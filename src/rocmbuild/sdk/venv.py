"""`babs venv`: virtual environments that import the SDK's Python packages, and in which pip does not replace them."""

import configparser
import os
import re
import shutil
import subprocess
from pathlib import Path

from packaging.utils import parse_wheel_filename

from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.host import packages
from rocmbuild.records import write_whole
from rocmbuild.sdk.generated import RELATIVE_SHEBANG


def own_wheels(sdk: Path) -> dict[str, str]:
    """The version of each Python package that was built for this SDK."""
    names = (parse_wheel_filename(wheel.name) for wheel in sorted(sdk.glob("share/wheels/*.whl")))
    return {name: str(version) for name, version, *_ in names}


def make_venv(folder: Path, sdk: Path) -> None:
    """Makes the environment, or points one that is there at the SDK as it is now."""
    found = sorted(sdk.glob("lib/python*/site-packages/*.dist-info"))
    if not found or not (sdk / "bin/python3").exists():
        raise BabsError(
            Reason.NO_PYTHON_PACKAGES, f"the SDK in {sdk} has no Python packages", "`babs build pytorch` has."
        )
    site = found[0].parent
    if not (folder / "pyvenv.cfg").exists():
        _create(folder, sdk)
    if not (own_site := folder / site.relative_to(sdk)).is_dir():
        message = f"{folder} is a virtual environment of another Python than the SDK's {site.parent.name}"
        raise UsageError(Reason.WRONG_CALL, message, "Name a new folder.")
    # torch.utils.cpp_extension would otherwise take /opt/rocm.
    (own_site / "rocm-sdk.pth").write_text(f"{site}\nimport os; os.environ.setdefault('ROCM_HOME', {str(sdk)!a})\n")
    _constrain_pip(folder, sdk)
    for program in filter(_is_launcher, (sdk / "bin").iterdir()):  # each runs the Python that is beside it
        if not os.path.lexists(copy := folder / "bin" / program.name) or (_is_launcher(copy) and not copy.is_symlink()):
            shutil.copy(program, copy)


def _create(folder: Path, sdk: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(
            Reason.WRONG_CALL, f"{folder} is there, and is not a virtual environment", "Name a new folder."
        )
    made = subprocess.run([sdk / "bin/python3", "-Im", "venv", folder], capture_output=True, text=True, check=False)
    if made.returncode:
        shutil.rmtree(folder, ignore_errors=True)
        advice = packages.install_command(["python-venv"]) if "ensurepip" in made.stdout + made.stderr else ""
        raise BabsError(Reason.VENV_FAILED, (made.stdout + made.stderr).strip(), advice or "")


def _constrain_pip(folder: Path, sdk: Path) -> None:
    """With these, pip refuses what needs another torch, where it would otherwise fetch a CUDA build."""
    pins = [f"{name}=={version}" for name, version in own_wheels(sdk).items()]
    constraints = folder / "rocm-constraints.txt"
    constraints.write_text("\n".join([f"--find-links {(sdk / 'share/wheels').as_uri()}", *pins, ""]))
    settings = file.read_text() if (file := folder / "pip.conf").exists() else ""
    if constraints.as_uri() not in settings:
        write_whole(file, _with_constraint(settings, constraints.as_uri()).encode())


def _with_constraint(settings: str, uri: str) -> str:
    """Adds to pip.conf's text, because configparser would drop its owner's comments."""
    parsed = configparser.RawConfigParser()
    parsed.read_string(settings)
    if parsed.has_option("install", "constraint"):
        pattern = r"(?msi)^ *\[install\].*?^ *constraint *[=:]"
        return re.sub(pattern, lambda found: f"{found[0]} {uri} ", settings, count=1)
    line = f"constraint = {' '.join([*parsed.get('global', 'constraint', fallback='').split(), uri])}\n"
    if parsed.has_section("install"):
        return re.sub(r"(?m)^ *\[install\].*\n?", lambda found: f"{found[0].rstrip()}\n{line}", settings, count=1)
    return f"{settings.rstrip()}\n\n[install]\n{line}".lstrip()


def _is_launcher(program: Path) -> bool:
    if not program.is_file():
        return False
    with program.open("rb") as file:
        return file.read(len(RELATIVE_SHEBANG)) == RELATIVE_SHEBANG
