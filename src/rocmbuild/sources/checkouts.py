"""Turns a node's fetched source into the files that its build sees."""

from dataclasses import dataclass
from pathlib import Path

from rocmbuild.cache.binary_cache import BinaryCache
from rocmbuild.cache.downloads import push_source
from rocmbuild.checkout import saving
from rocmbuild.checkout.checkout import Checkout
from rocmbuild.checkout.listing import source_files
from rocmbuild.checkout.overlay import Overlay
from rocmbuild.errors import BabsError, Reason
from rocmbuild.events import Finished, Notice
from rocmbuild.model.node import RECIPE, Node
from rocmbuild.records import Record, digest, read_record, write_disposable
from rocmbuild.sources.fetcher import Fetched, Fetcher
from rocmbuild.sources.wheels import Wheels
from rocmbuild.store.repositories import tree_id, unpacked
from rocmbuild.store.source_tree import SourceTree


@dataclass(frozen=True)
class Snapshot:
    """A source as a build read it."""

    tree: SourceTree
    origin: str
    provenance: Record  # for the bill of materials
    departures: list[str]  # the ways in which it is more than the tested source with the patches


class Checkouts:
    def __init__(self, fetcher: Fetcher) -> None:
        self.fetcher = fetcher
        self._workspace, self._store, self._emit = fetcher.workspace, fetcher.store, fetcher.emit
        self.outputs = [*fetcher.workspace.outputs(fetcher.settings), fetcher.store.root]

    def of(self, node: Node) -> Checkout:
        return Checkout(self._workspace.checkout(node.name), self._emit, node.source.only if node.source else [])

    def origin(self, node: Node) -> str | None:
        """For showing. It is None until a source has been fetched."""
        if not node.source:
            return node.ready_made or RECIPE
        return fetched.origin if (fetched := self._fetched(node)) else None

    def fetch(self, node: Node, refresh: bool = False) -> None:
        if node.pin:
            self.fetcher.fetch(node.name, [node.pin], refresh)
        if warning := self.warning(node):
            self._emit(Notice(warning))
        if refresh and node.source and not (node.source.tree or node.is_public):
            fetched = self._fetched(node)
            if fetched and not fetched.can_move and self._store.repository(fetched.commit).exists():
                tree = tree_id(self._store, fetched.commit, node.source.only)
                self._emit(Notice(f"To pin the files of {node.name}, add this under its `source`:\n  tree: {tree}"))

    def warning(self, node: Node) -> str | None:
        if not ((fetched := self._fetched(node)) and fetched.is_untested):
            return None
        advice = f"`babs fetch {node.name}` tries the archives again, if the setting `origins` allows them."
        return f"{node.name} comes from git, whose files are not the tested ones. {advice}"

    def check_out(self, node: Node, patched: bool = True, force: bool = False) -> None:
        self.fetch(node)
        if not node.source or not (fetched := self._fetched(node)):
            return
        checkout, patches = self.of(node), node.patches if patched else []
        if not patched and not force and checkout.has_local_work():
            raise BabsError(
                Reason.LOCAL_WORK,
                f"{checkout.folder} has commits or edits of yours",
                f"`babs save-patches {node.name}` turns them into patches; --force keeps them on a branch.",
            )
        changed = checkout.sync(self._store.repository(fetched.commit), fetched.commit, patches, force, not patched)
        self._emit(Finished(node.name, ("patched" if patches else "checked out") if changed else ""))

    def save_patches(self, node: Node, top: str = "") -> saving.Saved:
        """Writes the user's commits and edits to the workspace's patches."""
        folder = self._workspace.root / "patches" / node.name
        folder = next((each.path.parent for each in node.patches if each.path.parents[1] == folder.parent), folder)
        try:
            self.check_out(node)
        except BabsError as error:
            is_stuck = error.reason == Reason.PATCH_DOES_NOT_APPLY
            if not is_stuck or not (saved := saving.refresh(self.of(node), node.patches, folder, top)):
                raise
            self._emit(Finished(node.name, ""))
            return saved
        return saving.save_patches(self.of(node), node.patches, folder, top)

    def pending(self, node: Node) -> list[str]:
        """The reasons why the files on disk are not yet those that a build would see."""
        if not (source := node.source):
            return (
                ["its packages have not been fetched"] if node.pin and not self.fetcher.has(node.name, node.pin) else []
            )
        checkout, fetched = self.of(node), self._fetched(node)
        if not (applied := checkout.applied()):
            return ["its source is not checked out"]
        if not fetched or applied.base != fetched.commit:
            where = f"the tree {source.tree[:12]}" if source.tree else source.address or "the archive"
            return [f"its source changed: it is now {where} at {source.version}"]
        if changes := applied.changes_to(node.patches):
            return changes
        try:
            if checkout.is_settled():
                checkout.overlay(node.patches)
                return []
        except BabsError as error:
            return [error.message.partition("\n")[0]]
        return ["its patches are not all applied"]

    def tree(self, node: Node, is_pending: bool = False) -> SourceTree:
        """The files as they are on disk now."""
        checkout, stat_cache = self.of(node), self._workspace.record("memo", node.name)
        if not self._workspace.state.exists():  # a query leaves nothing in a folder that is no workspace
            stat_cache = self._store.root / "memo" / stat_cache.name
        if not (source := node.source) or (is_pending and not checkout.applied()):
            fetched = None if is_pending else self._fetched(node)
            return SourceTree(unpacked(self._store, fetched.commit) if fetched else None, stat_cache)
        overlay = Overlay() if is_pending else checkout.overlay(node.patches)
        on_top = (overlay.folder(checkout.folder), overlay.paths) if overlay.paths else None
        return SourceTree(checkout.folder, stat_cache, source_files, source.unused, source.only, on_top, self.outputs)

    def snapshot(self, node: Node) -> Snapshot:
        """Reads a source that is checked out. The store learns which tree the pin and the patches give."""
        tree, origin, checkout = self.tree(node), self.origin(node) or "", self.of(node)
        if not (fetched := self._fetched(node)):
            return Snapshot(tree, origin, {}, [])
        record, plain = self._tree_record(node), {"commit": fetched.commit, "tree": tree.id}
        is_new = (known := read_record(record)).get("commit") != fetched.commit
        if is_new and (not node.source or (checkout.is_pristine() and self.tree(node).id == tree.id)):
            write_disposable(record, known := plain)
        if not node.source:
            return Snapshot(tree, origin, fetched.provenance, [])
        overlay = checkout.overlay(node.patches)
        in_effect = [each for each in node.patches if each.content.strip() and each.path.name not in overlay.amended]
        provenance: Record = {"files": tree.id, "patches": [[patch.path.name, patch.digest] for patch in in_effect]}
        if overlay.unpinned:
            provenance |= {"commit": overlay.unpinned, "version": overlay.unpinned}
        else:
            provenance |= fetched.provenance | ({"untested": True} if fetched.is_untested else {})
        departures = {"edits": known != plain, "untested source": fetched.is_untested}
        return Snapshot(tree, origin, provenance, [kind for kind, applies in departures.items() if applies])

    def expected_tree_id(self, node: Node) -> str | None:
        """The id that `tree` will have once nothing is pending, where someone has recorded it."""
        path, fetched, cache = self._tree_record(node), self._fetched(node), self.fetcher.cache
        if not self.of(node).is_pristine():
            return None
        if not (record := read_record(path)) and cache:
            with cache.tolerating(f"The source of {node.name} is not looked up in"):
                record = cache.read("trees", path.stem)
        return record.get("tree") if not fetched or fetched.commit == record.get("commit") else None

    def push(self, cache: BinaryCache, node: Node, as_mirror: bool = False) -> None:
        """A mirror takes everything. A shared cache takes no branch, and by default no source that may be private."""
        may_share = as_mirror or node.is_public or self.fetcher.settings.push_sources == "all"
        if node.pin and (fetched := self._fetched(node)):
            if as_mirror or (may_share and not (fetched.can_move or fetched.is_untested)):
                entry: Record = {"recipe": node.name, "origin": fetched.origin, "commit": fetched.commit}
                entry |= {"can_move": fetched.can_move, "upstream": fetched.provenance.get("commit", "")}
                push_source(cache, self._store, [node.pin.content_id], entry)
            record = read_record(path := self._tree_record(node))
            if record and cache.intact_entry("trees", path.stem) != record:
                cache.write("trees", path.stem, record)
        if may_share:
            Wheels(self.fetcher, node.name, node.spec.wheels, node.python).push(cache)

    def _fetched(self, node: Node) -> Fetched | None:
        return self.fetcher.fetched(node.name, node.pin)

    def _tree_record(self, node: Node) -> Path:
        """It lets a plan know a key before the source is there."""
        source, fetched = node.source, self._fetched(node)
        # Without a `tree`, two origins may have different files.
        is_named = not source or (source.tree and not (fetched and fetched.is_untested))
        patches, unused = [patch.digest for patch in node.patches], source and source.unused
        key = [node.pin and node.pin.content_id, unused, patches, is_named or self.fetcher.settings.origins]
        return self._store.root / "trees" / f"{digest(key)}.json"
