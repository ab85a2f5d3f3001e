"""The host packages that a graph needs, and installing those that are missing."""

import subprocess
from pathlib import Path

from packaging.specifiers import SpecifierSet

from rocmbuild.errors import BabsError, Reason
from rocmbuild.events import Emit, Notice
from rocmbuild.host import packages, tools
from rocmbuild.model.graph import Graph
from rocmbuild.model.settings import Settings

RECOMMENDED = ["ccache"]  # installed with the rest, but no build is refused without them


def needed_packages(graph: Graph, settings: Settings) -> list[str]:
    needed = {package for node in graph.values() for package in node.recipe.host_packages}
    return sorted({"git", *needed, *["c++"] * (not settings.host_compiler)})


def missing_packages(graph: Graph, settings: Settings, recommended: bool = False) -> list[str]:
    needed = set(needed_packages(graph, settings) + RECOMMENDED * recommended)
    if (lacks_llvm := packages.LLVM in needed) and not packages.llvm_on_offer():
        message = f"`toolchain: system` needs {packages.LLVM}, which this distribution does not offer"
        raise BabsError(Reason.NO_LLVM, message, "Set `toolchain` to conda-forge, to source, or to the folder of one.")
    if "python-headers" in needed and not settings.python:
        needed = needed - {"python-headers"} | set(_python_with_headers(graph.python_versions))
    return packages.missing(needed - {packages.LLVM}) + [packages.LLVM] * lacks_llvm


def _python_with_headers(versions: str) -> list[str]:
    """The package of the Python that will serve, or of the newest that would, where the host's is too new."""
    try:
        python = tools.find_python(None, versions)
    except BabsError:
        fitting = (f"python{version}" for version in SpecifierSet(versions).filter(tools.PYTHONS))
        if newest := next(filter(packages.is_packaged, fitting), None):
            return [newest]
        raise
    return [f"python{python.version}"] if python.path.parent == Path("/usr/bin") else []


def install_packages(graph: Graph, settings: Settings, emit: Emit) -> None:
    missing = missing_packages(graph, settings, recommended=True)
    if missing and (command := packages.install_command(missing)):
        emit(Notice(f"Running: {command}"))
        failed = subprocess.run(["sh", "-c", command], check=False).returncode
        if failed and set(missing) - set(RECOMMENDED):
            advice = f"Run this as root:\n  {command}"
            raise BabsError(Reason.INSTALL_DEPS_FAILED, "the packages were not installed", advice)


def require_packages(graph: Graph, settings: Settings) -> None:
    if missing := missing_packages(graph, settings):
        command = packages.install_command(missing)
        advice = f"Run this, or add --install-deps:\n  {command}" if command else "Install their development packages."
        if packages.LLVM in missing:
            advice += "\nLLVM can also be had without root: `babs configure --toolchain conda-forge`."
        raise BabsError(Reason.MISSING_HOST_PACKAGE, f"the host lacks {', '.join(missing)}", advice)
