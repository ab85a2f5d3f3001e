"""The only code that changes the installed SDK."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rocmbuild.errors import BabsError, Reason, truncate_list
from rocmbuild.events import Emit, Notice
from rocmbuild.host.tools import Python
from rocmbuild.records import Record, digest, read_record, write_record
from rocmbuild.sdk.generated import write_generated
from rocmbuild.sdk.owner import claim, other_owner
from rocmbuild.sdk.prefix import GENERATED, Manifest, Prefix
from rocmbuild.sdk.spares import Spares
from rocmbuild.store.artifacts import Store
from rocmbuild.workspace.mutex import locked
from rocmbuild.workspace.paths import Workspace


@dataclass(frozen=True)
class Installer:
    workspace: Workspace
    store: Store
    prefix: Prefix
    spares: Spares
    emit: Emit

    def manifest_of(self, parts: dict[str, Record], targets: list[str], python: Python | None) -> Manifest:
        """Returns a manifest of `parts` and of the files that are generated from the settings."""
        with self.store.scratch() as folder:
            write_generated(folder, targets, python, parts)
            generated = self.store.add(folder)
        return Manifest(targets, {**parts, GENERATED: {"artifact": generated.id, "files": generated.files}})

    def install(self, new: Manifest, force: bool = False, only_remove: bool = False) -> int:
        """Returns the number of files that changed."""
        with self._locked():
            self.require_own(force)
            old = self.prefix.manifest()
            before = self.previous() if old.parts and old != new and old.files != new.files else None
            if before:
                for artifact in set() if only_remove else old.artifacts - new.artifacts:
                    self.spares.restore(artifact)  # for a rollback
                write_record(self._previous_file, vars(old))
            try:
                outcome = self.prefix.install(new, self.store, force, only_remove)
            except BabsError:
                if before:
                    write_record(self._previous_file, vars(before))
                raise
            claim(self.prefix, self.workspace)
        self.spares.keep_build_only(new)
        root = self.prefix.root
        if outcome.was_damaged:
            advice = "`babs verify` names any that are left with no owner."
            self.emit(Notice(f"The list of the files in {root} was damaged, and is written anew. {advice}"))
        if outcome.saved_in:
            self.emit(Notice(f"The files that were in the way are kept in {outcome.saved_in}."))
        if outcome.left:
            self.emit(Notice(f"Left in {root}, because someone changed them: {truncate_list(outcome.left)}."))
        return outcome.changed

    def require_own(self, force: bool = False, dry_run: bool = False) -> None:
        """Refuses another workspace's prefix, because an install removes all that this workspace does not want."""
        if force:
            return
        if owner := other_owner(self.prefix, self.workspace, self.store):
            advice = "Change it from there, or choose another --prefix. `babs build --force` takes it over."
            raise BabsError(Reason.PREFIX_CONFLICT, f"the SDK in {self.prefix.root} was installed by {owner}", advice)
        if self.prefix.manifest().parts and not dry_run:
            claim(self.prefix, self.workspace)

    def finish_interrupted(self) -> None:
        if not (self.prefix.unfinished() and os.access(self.prefix.state, os.W_OK)):
            return
        with self._locked():
            if manifest := self.prefix.unfinished():
                self.emit(Notice("Finishing an install that was cut short."))
                try:
                    self.prefix.install(manifest, self.store)
                except BabsError as error:  # a build may still mend it
                    self.emit(Notice(f"It cannot be finished: {error.message}. {error.advice}"))

    def previous(self) -> Manifest:
        """Returns the manifest from before the last install that changed the SDK."""
        return Manifest.parse(read_record(self._previous_file)) or Manifest()

    @property
    def _previous_file(self) -> Path:
        return self.workspace.record("previous", digest(str(self.prefix.root)))

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        """Locks the prefix. The lock is not in the store, since two users with a store each may share a prefix."""
        with locked(lock := self.prefix.state / "lock", str(self.prefix.root), self.emit):
            try:
                yield
            finally:
                lock.unlink(missing_ok=True)  # another user might not be allowed to open it
