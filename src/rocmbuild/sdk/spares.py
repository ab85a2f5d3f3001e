"""Copies of artifacts outside the store, so that a wiped cache costs no rebuild."""

import contextlib
from dataclasses import dataclass
from functools import cached_property

from rocmbuild.events import Emit, Notice
from rocmbuild.records import digest
from rocmbuild.sdk.prefix import Manifest, Prefix
from rocmbuild.store.artifacts import Artifact, Store
from rocmbuild.store.tree import remove


@dataclass(frozen=True)
class Spares:
    store: Store
    prefix: Prefix
    build_only: Store  # in the workspace, for the recipes whose files the SDK does not get
    emit: Emit

    def find(self, artifact_id: str) -> Artifact | None:
        """Returns the artifact where it lies, unless one of its files has been changed or removed."""
        return self._installed.get(artifact_id) or self.build_only.get(artifact_id)

    def restore(self, artifact_id: str) -> Artifact | None:
        """Returns the artifact in the store, and copies it there first if the store has lost it."""
        if not self.store.get(artifact_id) and (spare := self.find(artifact_id)):
            self.emit(Notice(f"{self.store.root} has lost what was built, so that is copied back from the SDK."))
            with contextlib.suppress(FileNotFoundError):  # removed since `find` looked
                self.store.add(spare.root, spare.files)
        return self.store.get(artifact_id)  # which compares each copy with its hash

    def keep_build_only(self, manifest: Manifest) -> None:
        wanted = {part["artifact"] for part in manifest.parts.values() if not part["files"]}
        for folder in [*self.build_only.root.glob("artifacts/*"), self.build_only.root / "tmp"]:
            if folder.name not in wanted:
                remove(folder)
        for name in wanted:
            if not self.build_only.get(name) and (artifact := self.store.get(name)):
                self.build_only.add(artifact.root, artifact.files)

    @cached_property
    def _installed(self) -> dict[str, Artifact]:
        differing = self.prefix.differences(manifest := self.prefix.manifest()).keys()
        intact = (part["files"] for part in manifest.parts.values() if differing.isdisjoint(part["files"]))
        artifacts = (Artifact(digest(files), self.prefix.root, files) for files in intact)
        return {artifact.id: artifact for artifact in artifacts}
