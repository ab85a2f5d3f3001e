"""Chooses among the alternatives before resolving: a source or its stand-in, which LLVM, and which Python."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from rocmbuild.checkout.checkout import Checkout
from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.host import packages, tools
from rocmbuild.model.node import CONDA_FORGE, LLVM, PYTHON, STAND_IN
from rocmbuild.model.settings import Settings
from rocmbuild.model.source import Packages, Pin
from rocmbuild.resolve.alternatives import Alternative, choose_llvm, stand_in_for
from rocmbuild.resolve.catalog import Catalog
from rocmbuild.resolve.selection import Selection, select
from rocmbuild.sources.fetcher import Fetcher
from rocmbuild.sources.origins.repository import is_local
from rocmbuild.workspace.paths import Workspace


@dataclass(frozen=True)
class Locker:
    workspace: Workspace
    settings: Settings
    catalog: Catalog
    fetcher: Fetcher
    from_source: bool = False

    def lock(
        self, names: Iterable[str] | None = None, recipes: Iterable[str] = (), llvm: Alternative | None = None
    ) -> Selection:
        """Downloads nothing, so it expects the source wherever `fetch` has not decided. `llvm` replaces its choice."""
        catalog, settings = self.catalog, self.settings
        pins = {name: self._expected(name) for name in filter(self.has_stand_in, catalog.recipes)}
        chosen = {n: stand_in_for(catalog.recipes[n], pin) for n, pin in pins.items() if isinstance(pin, Packages)}
        # Hours of compiling are not thrown away for a download.
        prefers_source = self.from_source or self._is_fetched(LLVM)
        if llvm := llvm or choose_llvm(self.workspace, catalog, settings, prefers_source):
            chosen[LLVM] = llvm
        selection = select(catalog, settings, chosen, names, recipes)
        if not selection.needs_python:
            return selection
        setting = None if settings.python == CONDA_FORGE else self.workspace.program(settings.python)
        host_python = tools.find_python(setting, selection.python_versions)
        if sdk_python := self._sdk_python(selection.python_versions, host_python):
            selection = select(catalog, settings, chosen, names, recipes, sdk_python)
            host_python = tools.find_python(None)  # for the recipes that only need one to build
        elif settings.python == CONDA_FORGE:
            host_python = None
        return replace(selection, host_python=host_python)

    def undecided(self, selection: Selection, refresh: bool = False) -> list[str]:
        """The recipes for which only `fetch` can tell whether the source or the stand-in will be used."""
        candidates = list(filter(self.has_stand_in, selection.recipes))
        return [name for name in candidates if refresh or not self._is_decided(name)]

    def fetch(self, name: str, refresh: bool = False) -> None:
        """Fetches a recipe's source or else its stand-in. With `refresh`, the source is tried again."""
        objection = self._objection_to_stand_in(name)
        if objection and name in self.named_stand_ins:
            message = f"its stand-in is refused, because {objection}"
            raise BabsError(Reason.STAND_IN_REFUSED, message, "Take it out of `stand_ins`.")
        try:
            self.fetcher.fetch(name, self._acceptable(name), refresh)
        except BabsError as error:
            if objection:
                error.message += f"\n  stand-in: refused, because {objection}"
            raise

    def has_stand_in(self, name: str) -> bool:
        return bool(self.catalog.recipes[name].stand_in)

    @cached_property
    def named_stand_ins(self) -> set[str]:
        where = self.settings.where("stand_ins")
        names = {self.catalog.name(name, where) for name in self.settings.stand_ins}
        if lacking := sorted(name for name in names if not self.has_stand_in(name)):
            raise UsageError(Reason.NO_STAND_IN, f"{where}: {lacking[0]} has no stand-in")
        return names

    def _acceptable(self, name: str) -> list[Pin]:
        """What may be fetched for a recipe that has a stand-in, the best first."""
        recipe, origins, is_named = self.catalog.recipes[name], self.settings.origins, name in self.named_stand_ins
        assert recipe.stand_in
        stand_in = Packages(recipe.stand_in.packages, recipe.stand_in.wheels, [], recipe.source, is_named)
        if is_named and not self._objection_to_stand_in(name):
            return [stand_in]
        if not (source := recipe.source):
            return []
        if STAND_IN not in origins or self._is_fetched(name) or self._objection_to_stand_in(name):
            return [source]
        allowed = [origin for origin in origins if origin in {STAND_IN, *source.origins}]
        return [stand_in, source] if allowed[1:] and allowed[0] == STAND_IN else [source, stand_in]

    def _expected(self, name: str) -> Pin | None:
        """What was fetched, or else the first choice that has an origin."""
        pins = self._acceptable(name)
        fetched = [pin for pin in pins if self.fetcher.fetched(name, pin)]
        return next(chain(fetched, filter(self._has_origin, pins), pins), None)

    def _has_origin(self, pin: Pin) -> bool:
        return isinstance(pin, Packages) or is_local(pin.address) or not pin.origins.isdisjoint(self.settings.origins)

    def _is_decided(self, name: str) -> bool:
        pin = self._expected(name)
        is_refused = name in self.named_stand_ins and not isinstance(pin, Packages)
        return not is_refused and (not pin or self.fetcher.has(name, pin))

    def _objection_to_stand_in(self, name: str) -> str | None:
        if self.from_source:
            return "--from-source was given"
        if self.catalog.entries[name].changes - {"stand_in", "checks"}:
            return "you have patches or overrides for it, or have edited its recipe"
        if not Checkout(self.workspace.checkout(name), self.fetcher.emit).is_pristine():
            return f"you have commits or edits in src_projects/{name}"
        return None

    def _is_fetched(self, name: str) -> bool:
        return bool(self.fetcher.fetched(name, self.catalog.recipes[name].pin))

    def _sdk_python(self, versions: str, host_python: tools.Python | None) -> tools.Python | None:
        """conda-forge's Python, where the host has none that suits and offers none. A workspace then stays with it."""
        setting, pins = self.settings.python, self.catalog.recipes[PYTHON].conda_forge
        if setting not in (None, CONDA_FORGE) or not pins:
            return None
        version = ".".join(pins[0].version.split(".")[:2])
        abi = f"cpython-{version.replace('.', '')}-x86_64-linux-gnu"
        python = tools.Python(Path(f"lib/python/bin/python{version}"), version, abi)
        if version not in (supported := tools.supported_pythons(versions)):
            return None
        if setting or self._is_fetched(PYTHON):
            return python
        is_needed = not host_python and not packages.python_on_offer(supported)
        return python if is_needed and STAND_IN in self.settings.origins else None
