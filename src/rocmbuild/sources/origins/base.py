"""The interface that every origin implements."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from rocmbuild.model.source import Archive, DebianSource
from rocmbuild.records import Record
from rocmbuild.sources.archives import commit_folder, fill, unpacked_root
from rocmbuild.sources.transfer import Transfer


@dataclass(frozen=True)
class Download:
    commit: str
    can_move: bool = False  # a branch, which is asked for again
    upstream: str = ""  # upstream's own commit, where that is known


class Origin(ABC):
    """One place that has the files of one source."""

    name: str  # as the setting `origins` has it
    key: list[str]  # names the download in the store
    provenance: Record  # what the bill of materials says about it
    is_local = False
    obstacle = ""  # why it cannot serve this source at all

    @abstractmethod
    def download(self, repository: Path, folder: Path, transfer: Transfer) -> Download:
        """Makes `repository` a git repository with the files. `folder` is empty, for whatever else it needs."""


class ArchiveOrigin(Origin):
    def __init__(self, archive: Archive, ref: str | None) -> None:
        self.archive = archive
        self.key = [archive.identity]
        self.provenance = {"archive": f"{archive.package} {archive.version}", "sha256": archive.sha256}
        if not archive.equals(ref):
            self.obstacle = f"it has {archive.version}, which is not '{ref}'"

    @abstractmethod
    def get(self, archive: Archive, folder: Path, transfer: Transfer) -> Path:
        """Downloads the archive into `folder`, and checks its SHA-256."""

    def download(self, repository: Path, folder: Path, transfer: Transfer) -> Download:
        archive = self.archive
        root = unpacked_root(self.get(archive, folder, transfer), archive.subdir)
        parts = archive.fill if isinstance(archive, DebianSource) else {}
        for index, (place, part) in enumerate(sorted(parts.items())):
            (own := folder / f"part{index}").mkdir()
            fill(root, place, self.get(part, own, transfer), part.subdir)
        return Download(commit_folder(root, repository, f"The archive {archive.sha256}"))
