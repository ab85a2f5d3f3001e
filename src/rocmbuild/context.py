"""The parts that one command works with, each opened on first use. Only the CLI and the pipeline see it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from rocmbuild.cache.binary_cache import BinaryCache
from rocmbuild.cache.factory import open_cache, open_mirror
from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.events import Emit
from rocmbuild.evidence.recorder import Recorder
from rocmbuild.evidence.status import Evidence
from rocmbuild.execute.lookup import Lookup
from rocmbuild.host import machine, packages, tools
from rocmbuild.model.graph import Graph
from rocmbuild.model.node import LLVM
from rocmbuild.model.settings import Settings
from rocmbuild.records import read_record
from rocmbuild.resolve.alternatives import Alternative, choose_llvm, stand_in_for
from rocmbuild.resolve.catalog import Catalog
from rocmbuild.resolve.loader import load_catalog
from rocmbuild.resolve.resolver import resolve
from rocmbuild.sdk.install import Installer
from rocmbuild.sdk.prefix import Prefix
from rocmbuild.sources.manager import SourceManager
from rocmbuild.store.artifacts import Store
from rocmbuild.workspace.load_settings import load_settings
from rocmbuild.workspace.paths import Workspace, cache_folder


@dataclass(frozen=True)
class Context:
    workspace: Workspace
    settings: Settings
    store: Store
    prefix: Prefix
    emit: Emit
    from_source: bool = False

    @classmethod
    def open(cls, workspace: Workspace, flags: dict[str, Any], emit: Emit) -> "Context":
        read_record(workspace.state / "workspace.json")  # refuses a newer format
        settings, store = load_settings(workspace, flags, emit), Store(cache_folder())
        root, where = workspace.resolve(settings.prefix), settings.where("prefix")
        taken = (workspace.checkout(""), workspace.builddir(""), workspace.state, store.root)
        if root == workspace.root or any(root.is_relative_to(folder.resolve()) for folder in taken):
            raise UsageError(Reason.INVALID_FILE, f"{where}: the prefix needs a folder of its own, not {root}")
        return cls(workspace, settings, store, Prefix(root, workspace.state / "prefix.memo"), emit)

    def with_settings(self, **changes: Any) -> "Context":
        if all(getattr(self.settings, key) == value for key, value in changes.items()):
            return self
        return replace(self, settings=self.settings.model_copy(update=changes))

    def with_from_source(self, from_source: bool) -> "Context":
        return replace(self, from_source=True) if from_source else self

    @cached_property
    def jobs(self) -> int:
        return self.settings.jobs or machine.default_jobs()

    @cached_property
    def catalog(self) -> Catalog:
        return load_catalog(self.workspace, self.settings)

    @cached_property
    def cache(self) -> BinaryCache | None:
        return open_cache(self.settings, self.workspace, self.store, self.emit)

    @cached_property
    def sources(self) -> SourceManager:
        workspace, settings = self.workspace, self.settings
        mirror = open_mirror(workspace.resolve(settings.mirror), self.store, self.emit) if settings.mirror else None
        return SourceManager(workspace, self.store, settings, self.catalog, mirror, self.cache, self.emit)

    @cached_property
    def lookup(self) -> Lookup:
        return Lookup(self.workspace, self.store, self.cache, self.emit)

    @cached_property
    def installer(self) -> Installer:
        return Installer(self.workspace, self.store, self.prefix, self.emit)

    def alternatives(self) -> dict[str, Alternative]:
        """As things stand: a fetch or a new host package can change them."""
        chosen = {name: stand_in_for(self.catalog.recipes[name]) for name in self.sources.stand_ins()}
        # Hours of compiling are not thrown away for a download.
        prefers_source = self.from_source or self.sources.is_fetched(LLVM)
        llvm = choose_llvm(self.workspace, self.catalog, self.settings, prefers_source)
        return chosen | ({LLVM: llvm} if llvm else {})

    def resolve(self, names: Iterable[str] | None = None, recipes: Iterable[str] = ()) -> Graph:
        return resolve(self.catalog, self.settings, self.alternatives(), names, recipes)

    def evidence(self, graph: Graph) -> Evidence:
        return Evidence(self.workspace, self.catalog, graph, self.settings.build_type)

    def recorder(self, graph: Graph, toolchain: tools.Toolchain) -> Recorder:
        return Recorder(self.workspace, self.evidence(graph), toolchain.compiler, self.sources)

    def python(self, graph: Graph) -> tools.Python | None:
        """The SDK's one Python, if a node needs it."""
        is_needed = any(node.spec.uses_python for node in graph.values())
        return tools.find_python(self._program(self.settings.python), graph.python_versions) if is_needed else None

    def compiler(self) -> tools.Compiler | None:
        return tools.find_compiler(self._program(self.settings.host_compiler))

    def toolchain(self, graph: Graph) -> tools.Toolchain:
        if not (compiler := self.compiler()):
            advice = packages.install_command(["c++"]) or ""
            raise BabsError(Reason.MISSING_HOST_PACKAGE, "the host has no C++ compiler", advice)
        return tools.Toolchain(compiler, self.python(graph))

    def _program(self, setting: str | None) -> str | None:
        """Not resolved, because a compiler's link may decide what it does."""
        return str(self.workspace.root / Path(setting).expanduser()) if setting and "/" in setting else setting
