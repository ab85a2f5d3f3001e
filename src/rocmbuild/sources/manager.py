"""A workspace's sources: fetching them, checking them out, and saying where each came from."""

from pathlib import Path

from rocmbuild.cache.binary_cache import BinaryCache
from rocmbuild.cache.downloads import push_source, push_wheel
from rocmbuild.cache.public_sources import is_public
from rocmbuild.checkout import saving
from rocmbuild.checkout.checkout import Checkout
from rocmbuild.checkout.listing import source_files
from rocmbuild.checkout.overlay import Overlay
from rocmbuild.checkout.patches import Patch
from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.events import Emit, Finished, Notice, Started
from rocmbuild.host.git import Git
from rocmbuild.host.tools import Python
from rocmbuild.model.node import CONDA_FORGE, HOST, STAND_IN, Node
from rocmbuild.model.settings import Settings
from rocmbuild.records import Record, digest, read_record, write_disposable
from rocmbuild.resolve.catalog import Catalog
from rocmbuild.sources.fetcher import Fetched, Fetcher, stand_in_pin
from rocmbuild.sources.history import add_history
from rocmbuild.sources.origins import conda
from rocmbuild.sources.origins import repository as upstream
from rocmbuild.sources.transfer import Transfer
from rocmbuild.store.artifacts import Store
from rocmbuild.store.source_tree import SourceTree
from rocmbuild.workspace.paths import Workspace

PARALLEL_FETCHES = 4


class SourceManager:
    def __init__(
        self,
        workspace: Workspace,
        store: Store,
        settings: Settings,
        catalog: Catalog,
        mirror: BinaryCache | None,
        cache: BinaryCache | None,
        emit: Emit,
    ) -> None:
        self._workspace = workspace
        self._store = store
        self._origins = settings.origins
        self._pushes_all = settings.push_sources == "all"
        self._catalog = catalog
        self._cache = cache
        self._emit = emit
        self._fetcher = Fetcher(workspace, store, settings.origins, mirror, cache, emit, settings.debian_mirror)
        self._outputs = [workspace.builddir(""), workspace.state, workspace.resolve(settings.prefix), store.root]
        self._read_patches: dict[str, list[Patch]] = {}
        self._checked_out: set[str] = set()
        self._checkouts: dict[str, Checkout] = {}
        self._overlays: dict[str, Overlay] = {}  # as `tree` last found them
        self.named_stand_ins = {catalog.name(name, settings.where("stand_ins")) for name in settings.stand_ins}
        for name in self.named_stand_ins:
            if not catalog.recipes[name].stand_in:
                raise UsageError(Reason.NO_STAND_IN, f"{settings.where('stand_ins')}: {name} has no stand-in")

    def stand_ins(self) -> list[str]:
        """The recipes that are taken ready-made, as far as is known without fetching."""
        return [name for name, recipe in self._catalog.recipes.items() if recipe.stand_in and self._is_stand_in(name)]

    def _is_stand_in(self, name: str) -> bool:
        if name in self.named_stand_ins:
            return True
        if fetched := self._fetched(name):
            return fetched.origin == STAND_IN
        source = self._catalog.recipes[name].source
        if (
            not source
            or (source.address and upstream.is_local(source.address))
            or self._catalog.entries[name].is_customised
        ):
            return False
        return STAND_IN in self._origins and not any(getattr(source, origin, None) for origin in self._origins)

    def origin(self, node: Node) -> str | None:
        """Where the node's files come from; None until it is fetched."""
        return node.origin or (fetched.origin if (fetched := self._fetched(node.name)) else None)

    def is_fetched(self, name: str) -> bool:
        return bool(self._fetched(name))

    def checkout(self, name: str) -> Checkout:
        if name not in self._checkouts:
            source = self._catalog.recipes[name].source
            self._checkouts[name] = Checkout(self._workspace.checkout(name), self._emit, source.only if source else [])
        return self._checkouts[name]

    def make_ready(self, node: Node, python: Python | None, from_source: bool = False) -> None:
        self.fetch(node, from_source=from_source)
        self.fetch_wheels(node.name, node.spec.wheels, python)
        self.check_out(node)

    def fetch(self, node: Node, refresh: bool = False, from_source: bool = False) -> None:
        """With `refresh`, a branch is asked for again, and so is a source that a stand-in replaced."""
        if node.origin == CONDA_FORGE:
            if not self._fetched_for(node):
                self._fetcher.fetch_packages(node.name, node.recipe.conda_forge)
                self._emit(Finished(node.name, f"fetched from {CONDA_FORGE}"))
        elif self._catalog.recipes[node.name].source and node.origin != HOST:
            before = self._fetched(node.name)
            after = self._fetch(node.name, before, refresh, from_source)
            self._emit(Finished(node.name, f"fetched from {after.origin}" if after != before else ""))

    def fetch_wheels(self, name: str, pins: list[str], python: Python | None) -> None:
        if python and pins:
            for pin in pins:
                self._fetcher.fetch_wheel(name, pin, python)
            self._emit(Finished(name, ""))

    def wheel_folders(self, pins: list[str], python: Python | None) -> dict[str, Path]:
        return {pin: self._fetcher.wheel_folder(pin, python) for pin in pins} if python else {}

    def check_out(self, node: Node, patched: bool = True, force: bool = False) -> None:
        if not node.recipe.source:
            return
        checkout, fetched = self.checkout(node.name), self._fetched(node.name)
        assert fetched
        if not patched and not force and checkout.has_local_work():
            raise BabsError(
                Reason.LOCAL_WORK,
                f"{checkout.folder} has commits or edits of yours",
                f"`babs save-patches {node.name}` turns them into patches; --force keeps them on a branch.",
            )
        patches = self._patches(node.name) if patched else []
        changed = checkout.sync(self._store.repository(fetched.commit), fetched.commit, patches, force, not patched)
        self._checked_out.add(node.name)
        self._emit(Finished(node.name, ("patched" if patches else "checked out") if changed else ""))

    def fetch_history(self, node: Node) -> None:
        """Of a source that is checked out."""
        source, fetched = node.recipe.source, self._fetched(node.name)
        if not (source and source.git and fetched):
            why = "is taken ready-made" if node.origin in (STAND_IN, HOST, CONDA_FORGE) else "names no git repository"
            raise BabsError(Reason.NO_REPOSITORY, f"it {why}, so it has no history")
        url, only_local = upstream.locate(source.git, self._workspace), "git" not in self._origins
        if only_local and not upstream.is_local(url):
            raise BabsError(Reason.DOWNLOAD_FAILED, "only git has its history, and `origins` leaves git out")
        transfer = Transfer(node.name, self._workspace.log(node.name, "fetch"), self._emit)
        self._emit(Started(node.name, "fetch"))
        add_history(self.checkout(node.name), upstream.Upstream(source, url, transfer, only_local), fetched.upstream)
        self._emit(Finished(node.name, "history fetched"))

    def save_patches(self, node: Node) -> list[Path]:
        """Writes the user's commits and edits to the workspace's patches, and returns the files."""
        checkout, patches = self.checkout(node.name), self._patches(node.name)
        own = [path.parent for path in self._catalog.entries[node.name].patches]
        folder = self._workspace.root / "patches" / node.name
        folder = next((each for each in own if each.parent == folder.parent), folder)
        self.fetch(node)
        try:
            self.check_out(node)
        except BabsError as error:
            if error.reason != Reason.PATCH_DOES_NOT_APPLY or not (path := saving.refresh(checkout, patches, folder)):
                raise
            return [path]
        return saving.save_patches(checkout, patches, folder)

    def pending(self, node: Node) -> list[str]:
        """Why `tree` does not yet give what a build would."""
        fetched = self._fetched_for(node)
        if node.origin == CONDA_FORGE:
            return [] if fetched else ["its packages have not been fetched"]
        if node.origin == STAND_IN:
            is_there = fetched and fetched.origin == STAND_IN and self._store.repository(fetched.commit).exists()
            return [] if is_there else ["its stand-in has not been fetched"]
        if not (source := node.recipe.source):
            return []
        checkout = self.checkout(node.name)
        if not (applied := checkout.applied()):
            return ["its source is not checked out"]
        if not fetched or applied.base != fetched.commit:
            return [f"its source changed: it is now {source.address or 'the archive'} at {source.version}"]
        if changes := applied.changes_to(self._patches(node.name)):
            return changes
        try:
            if checkout.is_settled():
                checkout.overlay(self._patches(node.name))
                return []
        except BabsError as error:
            return [error.message.partition("\n")[0]]
        return ["its patches are not all applied"]

    def tree(self, node: Node) -> SourceTree:
        checkout, stat_cache = self.checkout(node.name), self._workspace.record("memo", node.name)
        if node.origin in (STAND_IN, CONDA_FORGE) and not self.pending(node):
            return SourceTree(self._unpacked(node), stat_cache)
        is_synced = node.name in self._checked_out
        if not (source := node.recipe.source) or not (is_synced or checkout.applied()):
            return SourceTree(None, stat_cache)
        overlay = checkout.overlay(self._patches(node.name)) if is_synced or not self.pending(node) else Overlay()
        self._overlays[node.name] = overlay
        on_top = (overlay.folder(checkout.folder), overlay.paths) if overlay.paths else None
        return SourceTree(checkout.folder, stat_cache, source_files, source.unused, source.only, on_top, self._outputs)

    def record_tree(self, node: Node, tree: SourceTree) -> None:
        """Notes the tree that a pin and its patches gave, so that a plan knows keys before it has the source."""
        if not (fetched := self._fetched_for(node)):
            return
        record, checkout = self._tree_record(node), self.checkout(node.name)
        if read_record(record).get("commit") != fetched.commit and checkout.is_pristine():
            write_disposable(record, {"commit": fetched.commit, "tree": tree.id})

    def is_edited(self, node: Node) -> bool:
        """Whether a build sees more than the pin and the patches. As a rule this starts no process."""
        if not node.recipe.source or read_record(self._tree_record(node)).get("tree") == self.tree(node).id:
            return False
        return not self.checkout(node.name).is_pristine()

    def expected_tree_id(self, node: Node) -> str | None:
        """The id that `tree` will have once nothing is pending, where someone has recorded it."""
        checkout, path = self.checkout(node.name), self._tree_record(node)
        if not checkout.is_pristine():
            return None
        if not (record := read_record(path)) and self._cache:
            with self._cache.tolerating(f"The source of {node.name} is not looked up in"):
                record = self._cache.read("trees", path.stem)
        fetched = self._fetched_for(node)
        return (
            str(record["tree"])
            if "tree" in record and (not fetched or fetched.commit == record.get("commit"))
            else None
        )

    def push(self, cache: BinaryCache, node: Node, python: Python | None, as_mirror: bool = False) -> None:
        """A mirror takes everything. A shared cache takes no branch, and by default no source that may be private."""
        entry = self._catalog.entries[node.name]
        may_share = as_mirror or self._pushes_all or is_public(entry.file, entry.document.data)
        fetched = self._fetched_for(node)
        if fetched and may_share and (as_mirror or not fetched.can_move):
            push_source(cache, self._store, fetched.origin, fetched.pin, fetched.commit)
        record = read_record(path := self._tree_record(node)) if fetched else {}
        if record and cache.sound_entry("trees", path.stem) != record:
            cache.write("trees", path.stem, record)
        for pin, folder in self.wheel_folders(node.spec.wheels, python).items() if may_share else ():
            push_wheel(cache, pin, folder)

    def provenance(self, node: Node, tree: SourceTree) -> Record:
        """For the bill of materials."""
        if node.origin == CONDA_FORGE:
            packages = node.recipe.conda_forge
            contained = [{"name": each.name, "version": each.version, **each.model_dump()} for each in packages]
            return {"version": packages[0].version, "contains": contained}
        if node.origin == STAND_IN and (stand_in := self._catalog.recipes[node.name].stand_in):
            return {"packages": stand_in_pin(stand_in) or "none"}
        if not ((source := node.recipe.source) and (fetched := self._fetched(node.name))):
            return {}
        patches, overlay = self._patches(node.name), self._overlays[node.name]
        in_effect = [patch for patch in patches if patch.content.strip() and patch.path.name not in overlay.amended]
        built = {"files": tree.id, "patches": [[patch.path.name, patch.digest] for patch in in_effect]}
        if fetched.origin == "git":
            return {**built, "git": source.address, "commit": overlay.unpinned or fetched.upstream or fetched.commit}
        if overlay.unpinned:
            return {**built, "commit": overlay.unpinned}
        if fetched.origin == "url":
            return {**built, "archive": source.address, "sha256": source.sha256}
        archive = getattr(source, fetched.origin)
        return {**built, "archive": f"{archive.package} {archive.version}", "sha256": archive.sha256}

    def _fetched(self, name: str) -> Fetched | None:
        return self._fetcher.fetched(name, self._catalog.recipes[name])

    def _fetched_for(self, node: Node) -> Fetched | None:
        if node.origin == CONDA_FORGE:
            return self._fetcher.fetched_packages(node.name, node.recipe.conda_forge)
        return None if node.origin == HOST else self._fetched(node.name)

    def _patches(self, name: str) -> list[Patch]:
        """Read once, so that a run has one version of them."""
        if name not in self._read_patches:
            self._read_patches[name] = [Patch.read(path) for path in self._catalog.entries[name].patches]
        return self._read_patches[name]

    def _tree_record(self, node: Node) -> Path:
        recipe = self._catalog.recipes[node.name]
        pins = recipe.model_dump(include={"source": True, "stand_in": {"packages"}}, exclude={"source": {"git", "url"}})
        pins["address"] = recipe.source and recipe.source.address
        if node.origin == CONDA_FORGE:
            pins["packages"] = conda.pin_of(node.recipe.conda_forge)
        patches = [patch.digest for patch in self._patches(node.name)]
        return self._store.root / "trees" / f"{digest([pins, patches, node.origin, self._origins])}.json"

    def _fetch(self, name: str, have: Fetched | None, refresh: bool, from_source: bool) -> Fetched:
        recipe = self._catalog.recipes[name]
        objection = self._objection_to_stand_in(name, have, from_source) if recipe.stand_in else None
        named = name in self.named_stand_ins
        if named and objection:
            message = f"its stand-in is refused, because {objection}"
            raise BabsError(Reason.STAND_IN_REFUSED, message, "Take it out of `stand_ins`.")
        allowed = [origin for origin in self._origins if origin != STAND_IN or not objection]
        if have and (have.origin == STAND_IN) != named and (named or have.by_choice or STAND_IN not in allowed):
            have = None
        at_hand = have if have and self._is_at_hand(name, have) else None
        if at_hand and not (refresh and at_hand.origin in ("git", STAND_IN)):
            return at_hand
        origins = [STAND_IN] if named else allowed
        if have and have.origin != STAND_IN:
            origins = sorted(origins, key=lambda origin: origin != have.origin)
        if at_hand and at_hand.origin == "git":  # a source that is checked out never gives way to another origin
            origins = [origin for origin in origins if origin == "git"]
        try:
            return self._fetcher.fetch(name, recipe, origins, named)
        except BabsError as error:
            if error.reason == Reason.DOWNLOAD_FAILED and at_hand:
                self._emit(Notice(f"{name} stays as it is: its origin cannot be reached now."))
                return at_hand
            if error.reason == Reason.DOWNLOAD_FAILED and objection:
                error.message += f"\n  stand-in: refused, because {objection}"
            raise

    def _objection_to_stand_in(self, name: str, have: Fetched | None, from_source: bool) -> str | None:
        if from_source:
            return "--from-source was given"
        if self._catalog.entries[name].is_customised:
            return "you have patches or overrides for it"
        is_from_source = have and have.origin != STAND_IN and name not in self.named_stand_ins
        if not is_from_source and not self.checkout(name).is_pristine():
            return f"you have commits or edits in src_projects/{name}"
        return None

    def _is_at_hand(self, name: str, fetched: Fetched) -> bool:
        applied = self.checkout(name).applied()
        return bool(applied and applied.base == fetched.commit) or self._store.repository(fetched.commit).exists()

    def _unpacked(self, node: Node) -> Path:
        fetched = self._fetched_for(node)
        assert fetched
        folder = self._store.root / "unpacked" / fetched.commit
        if not folder.exists():
            with self._store.temp_for(folder) as temp:
                repository = str(self._store.repository(fetched.commit))
                env = {"GIT_DIR": repository, "GIT_WORK_TREE": str(temp), "GIT_INDEX_FILE": f"{temp}.index"}
                Git(temp, env)("read-tree", "--reset", "-u", fetched.commit)
        return folder
