"""What is bound to fail stops here, in the first seconds."""

import re
import shutil
from pathlib import Path

from packaging.specifiers import SpecifierSet

from rocmbuild.errors import BabsError, Reason, UsageError, disk_full
from rocmbuild.events import Notice
from rocmbuild.execute.costs import llvm_copies_mb, seconds_for
from rocmbuild.execute.results import last_build
from rocmbuild.execute.session import LLVM, Session
from rocmbuild.host import llvm, machine, packages, tools
from rocmbuild.model.recipe import Recipe

# The oldest major version that has all of C++17, and the newest that the recipes were built with.
_COMPILERS = {"gcc": (9, 15), "clang": (10, 22)}


def needed_packages(session: Session, names: list[str], llvm_is_packaged: bool = True) -> list[str]:
    ready_made = LLVM in names and not session.builds_llvm and llvm_is_packaged
    recipes = [session.recipe(name) for name in names if not (name == LLVM and ready_made)]
    needed = ["git", *(package for recipe in recipes for package in recipe.host_packages)]
    return needed + ["c++"] * (not session.settings.host_compiler) + [packages.LLVM] * ready_made


def missing_packages(session: Session, names: list[str]) -> list[str]:
    lacks_llvm = LLVM in names and not session.builds_llvm and not session.host_llvm
    offered = lacks_llvm and session.awaits_llvm_package
    if lacks_llvm and not offered and session.settings.toolchain == "system":
        message = f"`toolchain: system` needs LLVM {llvm.MAJOR}, which this distribution does not offer"
        raise BabsError(Reason.NO_LLVM, message, "Set `toolchain` to source, or to the folder of one.")
    needed = needed_packages(session, names, offered)
    if "python-headers" in needed and not session.settings.python:
        needed = [name for name in needed if name != "python-headers"] + _python_with_headers(session, names)
    return packages.missing(name for name in needed if name != packages.LLVM) + [packages.LLVM] * offered


def _python_with_headers(session: Session, names: list[str]) -> list[str]:
    """The package of the Python that will serve, or of the newest that would, where the host's is too new."""
    supported = session.python_versions(names)
    try:
        python = tools.find_python(None, supported)
    except BabsError:
        return [f"python{version}" for version in SpecifierSet(supported).filter(tools.PYTHONS)][:1]
    return [f"python{python.version}"] if python.path.parent == Path("/usr/bin") else []


def lacking(missing: list[str]) -> BabsError:
    command = packages.install_command(missing)
    advice = f"Run this, or add --install-deps:\n  {command}" if command else "Install their development packages."
    return BabsError(Reason.MISSING_HOST_PACKAGE, f"the host lacks {', '.join(missing)}", advice)


def require_buildable(session: Session, names: list[str]) -> None:
    session.prefix.require_writable()
    _require_plain_path(session, names)
    require_served(session, names)


def require_served(session: Session, names: list[str]) -> None:
    for name in names:
        if session.catalog.recipes[name].gpu and not session.targets_of(name):
            reasons = [f"{name} cannot serve {target}: {why}" for target, why in session.targets_left_out(name).items()]
            advice = f"Choose another target, or leave it out with `exclude: [{name}]` in babs.yaml."
            raise BabsError(Reason.GFX_UNSUPPORTED, "\n".join(reasons), advice)


def _require_plain_path(session: Session, names: list[str]) -> None:
    root = str(session.workspace.root)
    if odd := re.search(r'[:;"\\\n]', root + str(session.store.root)):
        why = "search paths and CMake cannot hold it"
    elif (odd := re.search(r"[^\w./+@=~-]", root)) and any(session.catalog.is_bundled(name) for name in names):
        why = "ROCm's own build scripts break on it"
    else:
        return
    kind = "a space" if odd[0] == " " else repr(odd[0])
    advice = "Use a workspace at a plainer path: `babs -C DIR build`. The prefix may hold spaces."
    raise UsageError(
        Reason.AWKWARD_PATH, f"the path of the workspace ({root}) or cache holds {kind}, and {why}", advice
    )


def require_fit_host(session: Session, names: list[str]) -> None:
    """Holds the recipes' measured costs against this host's disk, memory and compiler."""
    due = _never_built(session, names)
    session.python_for(names)
    compiler = session.compiler
    if any(session.catalog.is_bundled(name) for name in due):
        oldest, newest_tried = _COMPILERS[compiler.family]
        major = int(re.match(r"\d*", compiler.version)[0] or oldest)  # type: ignore[index]
        if major < oldest:
            advice = f"Install {compiler.family} {oldest} or later, and name it with `host_compiler:` in babs.yaml."
            raise BabsError(
                Reason.HOST_COMPILER_TOO_OLD, f"{compiler.family} {compiler.version} is too old for ROCm", advice
            )
        if major > newest_tried:
            session.emit(
                Notice(
                    f"{compiler.family} {compiler.version} is newer than any tried. If it fails, set `host_compiler:`."
                )
            )

    # What is already in a build folder is being resumed, and has taken its share.
    unstarted = [name for name in due if not session.workspace.builddir(name).exists()]
    needed = (sum(due[name].cost.disk_mb for name in unstarted) + llvm_copies_mb(session, unstarted)) * 10**6
    if needed > (free := shutil.disk_usage(session.workspace.root).free):
        raise disk_full(
            f"the build needs about {needed / 1e9:.1f} GB in {session.workspace.root}, and {free / 1e9:.1f} GB are free"
        )

    memory_mb = machine.memory() // 10**6
    for name, recipe in due.items():
        if recipe.cost.memory_mb > memory_mb + machine.swap() // 10**6:
            message = (
                f"one job of {name} needs about {recipe.cost.memory_mb} MB of memory, and {memory_mb} MB can be used"
            )
            raise BabsError(Reason.OUT_OF_MEMORY, message, "Add memory or swap, or raise this container's limit.")
    for caution in cautions(session, names):
        session.emit(Notice(caution))


def cautions(session: Session, names: list[str]) -> list[str]:
    due, catalog = _never_built(session, names), session.catalog
    compiled = [name for name in due if catalog.is_bundled(name) and due[name].source]
    notes = []
    if unproved := [name for name in compiled if "built" not in catalog.recipes[name].evidence.values()]:
        notes.append(f"Nobody has built these recipes to their end yet, so they may fail: {', '.join(unproved)}.")
    if LLVM in compiled and not session.awaits_llvm_package:
        notes.append(_cost_of_llvm(session, list(due)))
    return notes


def _never_built(session: Session, names: list[str]) -> dict[str, Recipe]:
    return {name: session.recipe(name) for name in names if not last_build(session, name)}


def _cost_of_llvm(session: Session, names: list[str]) -> str:
    cost = session.catalog.recipes[LLVM].cost
    disk_mb = cost.disk_mb + llvm_copies_mb(session, names)
    return (
        f"LLVM {llvm.MAJOR} will be built from source: about {seconds_for(cost, session.jobs) / 3600:.1f} hours with "
        f"{session.jobs} jobs, and {disk_mb / 1000:.0f} GB of disk. A ready-made one saves that. "
        "Debian 12 and later package it, and llvm.org has packages for Ubuntu and archives for other systems. "
        "Install it with clang, lld and their headers, or set `toolchain:` to its folder."
    )
