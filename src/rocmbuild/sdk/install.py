"""The only code that changes the installed SDK."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rocmbuild.errors import BabsError, truncate_list
from rocmbuild.events import Emit, Notice
from rocmbuild.host.tools import Python
from rocmbuild.records import Record, digest, read_record, write_record
from rocmbuild.sdk.generated import write_generated
from rocmbuild.sdk.prefix import GENERATED, Manifest, Prefix
from rocmbuild.store.artifacts import Store
from rocmbuild.workspace.lock import locked
from rocmbuild.workspace.paths import Workspace


@dataclass(frozen=True)
class Installer:
    workspace: Workspace
    store: Store
    prefix: Prefix
    emit: Emit

    def manifest_of(self, parts: dict[str, Record], targets: list[str], python: Python | None) -> Manifest:
        """`parts` plus the files that come from the settings."""
        with self.store.scratch() as folder:
            write_generated(folder, targets, python, parts)
            generated = self.store.add(folder)
        return Manifest(targets, {**parts, GENERATED: {"artifact": generated.id, "files": generated.files}})

    def install(self, new: Manifest, force: bool = False, only_remove: bool = False) -> int:
        """Returns the number of files that changed."""
        with self._locked():
            old, before = self.prefix.manifest(), self.previous()
            is_step = old.files != new.files and bool(old.parts)
            if is_step:
                write_record(self._previous_file, vars(old))
            try:
                outcome = self.prefix.install(new, self.store, force, only_remove)
            except BabsError:
                if is_step:
                    write_record(self._previous_file, vars(before))
                raise
        if outcome.saved_in:
            self.emit(Notice(f"The files that were in the way are kept in {outcome.saved_in}."))
        if outcome.left:
            self.emit(
                Notice(f"Left in {self.prefix.root}, because someone changed them: {truncate_list(outcome.left)}.")
            )
        return outcome.changed

    def finish_interrupted(self) -> None:
        if not self.prefix.unfinished():
            return
        with self._locked():
            if manifest := self.prefix.unfinished():
                self.emit(Notice("Finishing an install that was cut short."))
                try:
                    self.prefix.install(manifest, self.store)
                except BabsError as error:  # a build may still mend it
                    self.emit(Notice(f"It cannot be finished: {error.message}. {error.advice}"))

    def previous(self) -> Manifest:
        """The SDK before the last install that changed it."""
        return Manifest(**read_record(self._previous_file))

    @property
    def _previous_file(self) -> Path:
        return self.workspace.record("previous", digest(str(self.prefix.root)))

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        """Two workspaces may name one prefix."""
        with locked(self.store.root / "locks" / digest(str(self.prefix.root)), str(self.prefix.root), self.emit):
            yield
