"""What a selection of recipes needs of the host, and installing the packages that are missing."""

import subprocess
from pathlib import Path

from rocmbuild.errors import BabsError, Reason
from rocmbuild.events import Emit, Notice
from rocmbuild.host import packages, tools
from rocmbuild.model.node import CONDA_FORGE
from rocmbuild.model.settings import Settings
from rocmbuild.resolve.selection import Selection

RECOMMENDED = ["ccache"]  # installed with the rest, but no build is refused without them
_HEADERS = "python-headers"


def needed_packages(selection: Selection, settings: Settings) -> set[str]:
    needed = {package for recipe in selection.recipes.values() for package in recipe.host_packages}
    if selection.sdk_python:
        needed.discard(_HEADERS)
    return needed | ({"git"} if settings.host_compiler else {"git", "c++"})


def missing_packages(selection: Selection, settings: Settings, recommended: bool = False) -> list[str]:
    needed, python = (
        needed_packages(selection, settings).union(RECOMMENDED if recommended else ()),
        selection.host_python,
    )
    if packages.LLVM in needed and not packages.llvm_on_offer():
        message = f"`toolchain: system` needs {packages.LLVM}, which this distribution does not offer"
        raise BabsError(Reason.NO_LLVM, message, "Set `toolchain` to conda-forge, to source, or to the folder of one.")
    if selection.needs_python and not python:
        needed = needed - {_HEADERS} | {_python_package(selection.python_versions, settings)}
    elif _HEADERS in needed and python and not settings.python:
        needed = needed - {_HEADERS} | (
            {f"python{python.version}"} if python.path.parent == Path("/usr/bin") else set()
        )
    return packages.missing(needed - {packages.LLVM}) + sorted(needed & {packages.LLVM})


def _python_package(versions: str, settings: Settings) -> str:
    if not settings.python and (offered := packages.python_on_offer(tools.supported_pythons(versions))):
        return offered
    subject = f"{settings.python} is not a" if settings.python else "the host has no"
    advice = "Install one with its headers, as with `uv python install`, and name it under `python:` in babs.yaml."
    if settings.python != CONDA_FORGE:
        advice += f" `python: {CONDA_FORGE}` downloads one."
    message = f"{subject} Python that the wanted recipes support ({versions or 'any version'})"
    raise BabsError(Reason.NO_PYTHON, message, advice)


def install_packages(selection: Selection, settings: Settings, emit: Emit) -> bool:
    """Returns whether any was missing."""
    missing = missing_packages(selection, settings, recommended=True)
    if missing and (command := packages.install_command(missing)):
        emit(Notice(f"Running: {command}"))
        failed = subprocess.run(["sh", "-c", command], check=False).returncode
        if failed and set(missing) - set(RECOMMENDED):
            advice = f"Run this as root:\n  {command}"
            raise BabsError(Reason.INSTALL_DEPS_FAILED, "the packages were not installed", advice)
    return bool(missing)


def require_packages(selection: Selection, settings: Settings) -> None:
    if missing := missing_packages(selection, settings):
        command = packages.install_command(missing)
        advice = f"Run this, or add --install-deps:\n  {command}" if command else "Install their development packages."
        if packages.LLVM in missing:
            advice += "\nLLVM can also be had without root: `babs configure --toolchain conda-forge`."
        raise BabsError(Reason.MISSING_HOST_PACKAGE, f"the host lacks {', '.join(missing)}", advice)
