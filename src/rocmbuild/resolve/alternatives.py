"""Recipes that take another's place: a stand-in, or a ready-made LLVM. They are chosen before resolving."""

from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from rocmbuild.errors import Reason, UsageError
from rocmbuild.host import llvm, packages
from rocmbuild.model.node import CONDA_FORGE, HOST, LLVM, STAND_IN
from rocmbuild.model.recipe import ReadyWheel, Recipe, Steps, normalize_name
from rocmbuild.model.settings import Settings
from rocmbuild.model.source import Packages
from rocmbuild.resolve.catalog import Catalog
from rocmbuild.workspace.paths import Workspace
from rocmbuild.yamlfile import read_document


@dataclass(frozen=True)
class Alternative:
    origin: str
    recipe: Recipe
    stand_in: Packages | None = None
    needs: frozenset[str] = frozenset()  # the optional dependencies that it cannot go without, normalised

    @property
    def is_empty(self) -> bool:
        return self.recipe.script == Steps()


def stand_in_for(recipe: Recipe, pin: Packages) -> Alternative:
    """It keeps the dependencies and the checks. It was built with every optional one, and as a rule needs them."""
    stand_in = recipe.stand_in
    assert stand_in
    keys = ("summary", "build_only", "depends", "gpu", "kernels", "checks")
    kept = {key: getattr(recipe, key) for key in keys}
    kept["unsupported"] = recipe.unsupported | stand_in.unsupported
    if recipe.python and stand_in.wheels:
        own_pins = set(map(_package, stand_in.wheels))
        requires = stand_in.wheels + [pin for pin in recipe.python.requires if _package(pin) not in own_pins]
        wheel = ReadyWheel(requires=requires, versions=f"{recipe.python.versions},{stand_in.python_versions}")
        kept |= {"python": wheel, "build_requires": recipe.build_requires, "finish": stand_in.install}
    else:
        kept["script"] = Steps(install=stand_in.install)
    own = Recipe(source=None, runs=[], files=stand_in.files, host_packages=stand_in.host_packages, **kept)
    needs = set(map(normalize_name, recipe.optional)) - set(map(normalize_name, stand_in.can_lack))
    return Alternative(STAND_IN, own, pin, frozenset(needs))


def _package(pin: str) -> str:
    return canonicalize_name(Requirement(pin).name)


def builds_llvm(catalog: Catalog, settings: Settings) -> bool:
    """Whether the settings, or changes to the recipe, ask for LLVM from source."""
    is_changed = bool(catalog.entries[LLVM].changes)
    return settings.toolchain == "source" or (settings.toolchain in ("auto", CONDA_FORGE) and is_changed)


def choose_llvm(
    workspace: Workspace, catalog: Catalog, settings: Settings, prefers_source: bool = False
) -> Alternative | None:
    """The host's LLVM, the package that will bring it, or conda-forge's. None where the recipe builds it.

    With `prefers_source`, `auto` downloads none.
    """
    major = catalog.release.llvm
    if builds_llvm(catalog, settings):
        return None
    can_download = any(package.version.startswith(f"{major}.") for package in catalog.release.conda_forge_llvm[:1])
    if settings.toolchain in ("auto", "system"):
        found = llvm.system_llvm(major)
        if (
            found
            or settings.toolchain == "system"
            or (packages.LLVM.endswith(f"-{major}") and packages.llvm_on_offer())
        ):
            return host_llvm(found)
        takes_binaries = STAND_IN in settings.origins and not prefers_source
        return _conda_forge_llvm(catalog) if can_download and takes_binaries else None
    if settings.toolchain == CONDA_FORGE:
        if not can_download:
            message = f"{settings.where('toolchain')}: the release pins no LLVM {major} of conda-forge"
            raise UsageError(Reason.NO_LLVM, message, "List its packages under `conda_forge_llvm` in release.yaml.")
        return _conda_forge_llvm(catalog)
    found = llvm.llvm_in(workspace.resolve(settings.toolchain), major)
    if not found or found.missing:
        lack = f"lacks {', '.join(found.missing)}" if found else f"holds no LLVM {major}"
        advice = f"`toolchain` is auto, system, conda-forge, source, or the folder of an LLVM {major}."
        raise UsageError(Reason.NO_LLVM, f"{settings.where('toolchain')}: {settings.toolchain} {lack}", advice)
    return host_llvm(found)


def _conda_forge_llvm(catalog: Catalog) -> Alternative:
    document = read_document(Path(__file__).with_name("conda_forge_llvm.yaml"))
    document.data["env"] = {"LLVM_MAJOR": catalog.release.llvm}
    added = {"conda_forge": catalog.release.conda_forge_llvm, "checks": catalog.recipes[LLVM].checks}
    return Alternative(CONDA_FORGE, document.as_model(Recipe).model_copy(update=added))


def host_llvm(found: llvm.Llvm | None) -> Alternative:
    """With none found, the recipe asks for the distribution's package."""
    document = read_document(Path(__file__).with_name("host_llvm.yaml"))
    if found:
        document.data["env"] = {"LLVM_ROOT": str(found.root), "LLVM_VERSION": found.series}
    else:
        document.data["host_packages"] = [packages.LLVM]
    return Alternative(HOST, document.as_model(Recipe))
