"""One command's view of a workspace: its settings, recipes, store and host."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from rocmbuild.cache.binary_cache import BinaryCache
from rocmbuild.cache.opening import open_cache, open_mirror
from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.events import Emit
from rocmbuild.host import llvm, machine, packages, tools
from rocmbuild.model.recipe import Recipe, Steps, normalize_name
from rocmbuild.records import read_record
from rocmbuild.resolve.catalog import Catalog
from rocmbuild.sdk.prefix import Prefix
from rocmbuild.sources.checkout import Checkout
from rocmbuild.sources.fetcher import STAND_IN, Fetcher
from rocmbuild.sources.patches import Patch
from rocmbuild.store.artifacts import Store
from rocmbuild.workspace.paths import Workspace, cache_folder
from rocmbuild.workspace.settings import load_settings

LLVM = "llvm"
HOST = "host"


class Session:
    def __init__(self, workspace: Workspace, flags: dict[str, Any], emit: Emit) -> None:
        read_record(workspace.state / "workspace.json")  # refuses a newer format
        self.workspace = workspace
        self.emit = emit
        self.settings, self.document = load_settings(workspace, flags, emit)
        self.targets = self.settings.targets
        self.jobs = self.settings.jobs or machine.default_jobs()
        self.store = Store(cache_folder())
        self.prefix = Prefix(workspace.resolve(self.settings.prefix), workspace.state / "prefix.memo")
        for own in (workspace.checkout(""), workspace.builddir(""), workspace.state, self.store.root):
            if self.prefix.root.is_relative_to(own) or self.prefix.root == workspace.root:
                where = self.document.where("prefix")
                raise UsageError(
                    Reason.INVALID_FILE, f"{where}: the prefix needs a folder of its own, not {self.prefix.root}"
                )

    @cached_property
    def cache(self) -> BinaryCache | None:
        return open_cache(self.settings, self.workspace, self.store, self.emit)

    @cached_property
    def fetcher(self) -> Fetcher:
        settings, mirror = self.settings, None
        if settings.mirror:
            mirror = open_mirror(self.workspace.resolve(settings.mirror), self.store, self.emit)
        return Fetcher(self.workspace, self.store, settings.origins, mirror, self.cache, self.emit)

    @cached_property
    def catalog(self) -> Catalog:
        self.catalog = catalog = Catalog(self.workspace, self.document)
        if self.settings.release not in (None, offered := catalog.release.release):
            message = f"{self.document.where('release')}: release {self.settings.release} is not known"
            raise UsageError(Reason.UNKNOWN_RELEASE, message, f"These recipes are release {offered}.")
        self.settle_optional()
        return catalog

    def settle_optional(self) -> None:
        """Keeps the optional dependencies that are wanted and serve every target. Call it when either changes."""
        catalog = self.catalog
        unfit = {edge for edge in catalog.optional if self._is_unfit(edge[0])}
        forced = {edge for edge in catalog.optional if self._stand_in_needs(*edge)}
        by_default = {
            edge for edge in catalog.optional if edge[0] in map(catalog.name, catalog.recipes[edge[1]].depends)
        }
        catalog.leave_out(catalog.optional.keys() - (by_default - unfit) - forced)
        wanted = set(self.wanted())
        kept = by_default | {edge for edge in catalog.optional if edge[0] in wanted}
        catalog.leave_out(catalog.optional.keys() - (kept - unfit) - forced)

    def _stand_in_needs(self, dependency: str, name: str) -> bool:
        """A stand-in was built with everything, and as a rule cannot go without."""
        stand_in = self.catalog.recipes[name].stand_in
        return bool(
            stand_in
            and self.origin(name) == STAND_IN
            and normalize_name(dependency) not in map(normalize_name, stand_in.can_lack)
        )

    def _is_unfit(self, name: str) -> bool:
        return self._is_excluded(name) or any(map(self.catalog.recipes[name].cannot_serve, self.targets))

    def _is_excluded(self, name: str) -> bool:
        return normalize_name(name) in map(normalize_name, self.settings.exclude)

    def left_out(self, name: str) -> dict[str, str]:
        """The optional dependencies that the recipe goes without, and what each costs."""
        catalog = self.catalog
        return {
            other: cost
            for (other, dependent), cost in catalog.optional.items()
            if dependent == name and (other not in catalog.direct_dependencies(name) or self._is_empty(other))
        }

    def _is_empty(self, name: str) -> bool:
        stand_in = self.catalog.recipes[name].stand_in
        return bool(stand_in and not stand_in.install and self.origin(name) == STAND_IN)

    @property
    def rocm_version(self) -> str:
        return self.catalog.release.version or self.catalog.release.release

    def wanted(self) -> list[str]:
        """What the settings ask for, dependencies first."""
        try:
            named = self._expand(self.settings.build, self.document.where("build"))
        except UsageError as error:
            error.advice += "\nIf its recipe is gone, take it out of that list; `babs build` then removes its files."
            raise
        return self.catalog.with_dependencies(name for name in named if not self._is_excluded(name))

    def _expand(self, names: list[str], where: str = "") -> list[str]:
        """A profile goes without its excluded members, and the optional recipes that are of no use here."""
        catalog = self.catalog
        useless = {name for name, _ in catalog.optional if self._is_unfit(name)}
        useless |= set(filter(self._is_excluded, catalog.recipes))
        useless -= {catalog.name(name) for name in names if catalog.has(name)}
        return [name for name in catalog.expand(names, where) if name not in useless]

    def select(self, names: Iterable[str]) -> list[str]:
        """The named profiles and recipes with their dependencies; with no names, what is wanted."""
        names = list(names)
        return self.catalog.with_dependencies(self._expand(names)) if names else self.wanted()

    @cached_property
    def stand_ins(self) -> set[str]:
        """The recipes that the settings take ready-made."""
        where = self.document.where("stand_ins")
        names = {self.catalog.name(name, where) for name in self.settings.stand_ins}
        for name in names:
            if not self.catalog.recipes[name].stand_in:
                raise UsageError(Reason.NO_STAND_IN, f"{where}: {name} has no stand-in")
        return names

    def origin(self, name: str) -> str | None:
        """Where the recipe's files come from; None until it is fetched."""
        if name == LLVM and self.host_llvm:
            return HOST
        if name in self.stand_ins:
            return STAND_IN
        recipe = self.catalog.recipes[name]
        fetched = self.fetcher.fetched(name, recipe)
        return fetched.origin if fetched else None if recipe.source else "recipe"

    def recipe(self, name: str) -> Recipe:
        """The recipe as it will be built: itself, its stand-in, or a link to the host's LLVM."""
        recipe, origin = self.catalog.recipes[name], self.origin(name)
        if origin == HOST:
            assert self.host_llvm
            link = 'mkdir "$INSTALL_DIR/lib" && ln -s "$LLVM_ROOT" "$INSTALL_DIR/lib/llvm"'
            # The version file makes a new LLVM at the same path reach the recipes that it compiles.
            note = 'echo "$LLVM_VERSION" >"$INSTALL_DIR/lib/llvm.version"'
            env = {"LLVM_ROOT": str(self.host_llvm.root), "LLVM_VERSION": self.host_llvm.series}
            return Recipe(source=None, depends=recipe.depends, env=env, script=Steps(install=f"{link}\n{note}"))
        return recipe.as_stand_in() if origin == STAND_IN else recipe

    def targets_of(self, name: str) -> list[str]:
        """The chosen targets that the recipe and its dependencies can serve."""
        left_out = self.targets_left_out(name)
        return [target for target in self.targets if self.catalog.recipes[name].gpu and target not in left_out]

    def targets_left_out(self, name: str) -> dict[str, str]:
        """The chosen targets that a GPU recipe goes without, and why."""
        recipes = self.catalog.recipes
        return {
            target: why if each == name else f"{each} cannot serve it: {why}"
            for each in (self.catalog.with_dependencies([name]) if recipes[name].gpu else [])
            for target in self.targets
            if (why := recipes[each].cannot_serve(target))
        }

    def checkout(self, name: str) -> Checkout:
        return Checkout(self.workspace.checkout(name), self.emit)

    def patches(self, name: str) -> list[Patch]:
        return [Patch.read(path) for path in self.catalog.patches(name)]

    @cached_property
    def compiler(self) -> tools.Compiler:
        found = tools.find_compiler(self._program(self.settings.host_compiler))
        if not found:
            raise BabsError(
                Reason.MISSING_HOST_PACKAGE, "the host has no C++ compiler", packages.install_command(["c++"]) or ""
            )
        return found

    def python_for(self, names: Iterable[str]) -> tools.Python | None:
        """The SDK's one Python, if any of `names` needs it."""
        return self._python if any(self.catalog.recipes[name].uses_python for name in names) else None

    @cached_property
    def _python(self) -> tools.Python:
        return tools.find_python(self._program(self.settings.python), self.python_versions())

    def python_versions(self, also: Iterable[str] = ()) -> str:
        """The Pythons that the wanted recipes support, as a version specifier."""
        wheels = [self.catalog.recipes[name].python for name in (*self.wanted(), *also)]
        return ",".join(wheel.versions for wheel in wheels if wheel)

    @property
    def builds_llvm(self) -> bool:
        """Whether the settings, or changes to the recipe, ask for LLVM from source."""
        changed = not self.catalog.is_bundled(LLVM) or self.catalog.is_customised(LLVM)
        return self.settings.toolchain == "source" or (self.settings.toolchain == "auto" and changed)

    @property
    def awaits_llvm_package(self) -> bool:
        """Whether a package will serve that is not installed yet."""
        return not self.builds_llvm and not self.host_llvm and bool(packages.llvm_on_offer())

    @cached_property
    def host_llvm(self) -> llvm.Llvm | None:
        if self.builds_llvm:
            return None
        if self.settings.toolchain in ("auto", "system"):
            return llvm.system_llvm()
        found = llvm.llvm_in(self.workspace.resolve(self.settings.toolchain))
        if not found or found.missing:
            lack = f"lacks {', '.join(found.missing)}" if found else f"holds no LLVM {llvm.MAJOR}"
            message = f"{self.document.where('toolchain')}: {self.settings.toolchain} {lack}"
            raise UsageError(
                Reason.NO_LLVM, message, f"`toolchain` is auto, system, source, or the folder of an LLVM {llvm.MAJOR}."
            )
        return found

    def _program(self, setting: str | None) -> str | None:
        """Not resolved, because a compiler's link may decide what it does."""
        return str(self.workspace.root / Path(setting).expanduser()) if setting and "/" in setting else setting
