"""What is bound to fail stops here, in the first seconds."""

import re
import shutil

from rocmbuild.errors import BabsError, Reason, UsageError, disk_full
from rocmbuild.events import Emit, Notice
from rocmbuild.evidence.status import Evidence
from rocmbuild.execute.costs import seconds_for
from rocmbuild.gpu.targets import family_of, version_of
from rocmbuild.host import machine
from rocmbuild.host.tools import Compiler
from rocmbuild.model.graph import Graph
from rocmbuild.model.node import CONDA_FORGE, LLVM, PYTHON
from rocmbuild.resolve.catalog import Catalog
from rocmbuild.resolve.selection import Selection
from rocmbuild.sdk.prefix import Manifest
from rocmbuild.store.artifacts import Store
from rocmbuild.workspace.paths import Workspace

# The oldest major version that has all of C++17, and the newest that the recipes were built with.
_COMPILERS = {"gcc": (9, 16), "clang": (10, 22)}


def require_served(selection: Selection, targets: list[str]) -> None:
    for name, recipe in selection.recipes.items():
        unserved = selection.unserved(name, targets) if recipe.gpu else {}
        served = [target for target in targets if target not in unserved]
        if recipe.gpu and not served:
            reasons = [f"{name} cannot serve {target}: {why}" for target, why in unserved.items()]
            advice = f"Choose another target, or leave it out with `exclude: [{name}]` in babs.yaml."
            raise BabsError(Reason.GFX_UNSUPPORTED, "\n".join(reasons), advice)
        if recipe.one_wavefront_size and len({version_of(target)[0] >= 10 for target in served}) > 1:
            message = f"{name} is compiled for one wavefront size, and {', '.join(served)} need both 64 and 32"
            advice = f"Give the RDNA cards a workspace of their own, or add `exclude: [{name}]` to babs.yaml."
            raise BabsError(Reason.GFX_UNSUPPORTED, message, advice)


def require_plain_path(workspace: Workspace, store: Store, builds_rocm: bool) -> None:
    root = str(workspace.root)
    if odd := re.search(r'[:;"\\\n]', root + str(store.root)):
        why = "search paths and CMake cannot hold it"
    elif builds_rocm and (odd := re.search(r"[^\w./+@=~-]", root)):
        why = "ROCm's own build scripts break on it"
    else:
        return
    kind = "a space" if odd[0] == " " else repr(odd[0])
    advice = "Use a workspace at a plainer path: `babs -C DIR build`. The prefix may hold spaces."
    raise UsageError(
        Reason.AWKWARD_PATH, f"the path of the workspace ({root}) or cache holds {kind}, and {why}", advice
    )


def require_fit_compiler(compiler: Compiler, emit: Emit) -> None:
    oldest, newest_tried = _COMPILERS[compiler.family]
    major = int(found[0]) if (found := re.match(r"\d+", compiler.version)) else oldest
    name = f"{compiler.family} {compiler.version}"
    if major < oldest:
        advice = f"Install {compiler.family} {oldest} or later, and name it with `host_compiler:` in babs.yaml."
        raise BabsError(Reason.HOST_COMPILER_TOO_OLD, f"{name} is too old for ROCm", advice)
    if major > newest_tried:
        emit(Notice(f"{name} is newer than any tried. If it fails, set `host_compiler:`."))


def require_room(workspace: Workspace, graph: Graph, due: list[str]) -> None:
    """Holds the recipes' costs against this host's disk and memory."""
    # What is already in a build folder is being resumed, and has taken its share.
    unstarted = [name for name in due if not workspace.builddir(name).exists()]
    needed = sum(graph[name].cost.disk_mb for name in unstarted) * 10**6
    disk = folder if (folder := workspace.builddir("")).is_dir() else workspace.root
    if needed > (free := shutil.disk_usage(disk).free):
        raise disk_full(f"the build needs about {needed // 10**6:,} MB in {disk}, and {free // 10**6:,} MB are free")

    memory_mb = machine.memory() // 10**6
    for name in due:
        if (job_mb := graph[name].cost.memory_mb) > memory_mb + machine.swap() // 10**6:
            message = f"one job of {name} needs about {job_mb} MB of memory, and {memory_mb} MB can be used"
            raise BabsError(Reason.OUT_OF_MEMORY, message, "Add memory or swap, or raise this container's limit.")


def cautions(catalog: Catalog, graph: Graph, evidence: Evidence, due: list[str], jobs: int, sdk: Manifest) -> list[str]:
    compiled = [name for name in due if catalog.entries[name].is_bundled and graph[name].source]
    notes = []
    if unproved := [name for name in compiled if evidence.status(name).level != "built"]:
        notes.append(f"No record shows these recipes built as they are now, so they may fail: {', '.join(unproved)}.")
    if LLVM in compiled:
        cost = graph[LLVM].cost
        notes.append(
            f"LLVM {catalog.release.llvm} will be built from source: about {seconds_for(cost, jobs) / 3600:.1f} hours "
            f"with {jobs} jobs, and {cost.disk_mb / 1000:.0f} GB of disk. "
            "A ready-made one saves that, unless you have changed the recipe: set `toolchain: conda-forge`."
        )
    if LLVM in due and graph[LLVM].ready_made == CONDA_FORGE:
        megabytes = sum(package.mb for package in catalog.release.conda_forge_llvm)
        notes.append(
            f"LLVM {catalog.release.llvm} is taken ready-made from conda-forge: {megabytes:.0f} MB to download, once. "
            "`toolchain: source` compiles it instead, in hours."
        )
    if PYTHON in graph and PYTHON not in sdk.parts:
        notes.append("Python is taken ready-made from conda-forge, and goes into the SDK. `python:` can name another.")
    return notes


def untested_generations(
    catalog: Catalog, graph: Graph, evidence: Evidence, targets: list[str], sdk: Manifest
) -> list[str]:
    """Warns of what is new to the SDK, as a recipe or for a target, and has passed on no GPU of that generation."""
    notes = []
    for family, target in {family_of(target): target for target in targets}.items():
        new = [name for name in graph if name not in sdk.parts or target not in sdk.targets]
        served = [
            name for name in new if catalog.entries[name].is_bundled and not catalog.recipes[name].cannot_serve(target)
        ]
        testable = {name: status for name in served if (status := evidence.status(name)).gpu_tests}
        if untested := [name for name, status in testable.items() if not status.passed_on(family)]:
            notes.append(
                f"No record shows these recipes passing their tests on {target} or any other {family} GPU: "
                f"{', '.join(untested)}. `babs test` runs the tests."
            )
    return notes
