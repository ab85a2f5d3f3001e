"""The parts that one command works with, each opened on first use. Only the CLI and the pipeline see it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from rocmbuild.cache.binary_cache import BinaryCache
from rocmbuild.cache.factory import open_cache, open_mirror
from rocmbuild.errors import Reason, UsageError
from rocmbuild.events import Emit
from rocmbuild.execute.lookup import Lookup
from rocmbuild.host import machine
from rocmbuild.model.settings import Settings
from rocmbuild.records import read_record
from rocmbuild.resolve.catalog import Catalog
from rocmbuild.resolve.loader import load_catalog
from rocmbuild.sdk.install import Installer
from rocmbuild.sdk.prefix import Prefix
from rocmbuild.sdk.spares import Spares
from rocmbuild.sources.checkouts import Checkouts
from rocmbuild.sources.fetcher import Fetcher
from rocmbuild.sources.lock import Locker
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
    def open(cls, workspace: Workspace, flags: dict[str, Any], emit: Emit, from_source: bool = False) -> "Context":
        read_record(workspace.state / "workspace.json")  # refuses a newer format
        settings, store = load_settings(workspace, flags, emit), Store(cache_folder())
        root, where = workspace.resolve(settings.prefix), settings.where("prefix")
        taken = (workspace.checkout(""), workspace.builddir(""), workspace.state, store.root)
        if root == workspace.root or any(root.is_relative_to(folder.resolve()) for folder in taken):
            raise UsageError(Reason.INVALID_FILE, f"{where}: the prefix needs a folder of its own, not {root}")
        return cls(workspace, settings, store, Prefix(root, workspace.state / "prefix.memo"), emit, from_source)

    def with_settings(self, **changes: Any) -> "Context":
        if all(getattr(self.settings, key) == value for key, value in changes.items()):
            return self
        return replace(self, settings=self.settings.model_copy(update=changes))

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
    def fetcher(self) -> Fetcher:
        workspace, settings = self.workspace, self.settings
        mirror = open_mirror(workspace.resolve(settings.mirror), self.store, self.emit) if settings.mirror else None
        return Fetcher(workspace, self.store, settings, mirror, self.cache, self.emit)

    @cached_property
    def locker(self) -> Locker:
        return Locker(self.workspace, self.settings, self.catalog, self.fetcher, self.from_source)

    @cached_property
    def checkouts(self) -> Checkouts:
        return Checkouts(self.fetcher)

    @cached_property
    def spares(self) -> Spares:
        return Spares(self.store, self.prefix, Store(self.workspace.state / "build-only"), self.emit)

    @cached_property
    def lookup(self) -> Lookup:
        return Lookup(self.workspace, self.store, self.spares, self.cache, self.emit)

    @cached_property
    def installer(self) -> Installer:
        return Installer(self.workspace, self.store, self.prefix, self.spares, self.emit)
