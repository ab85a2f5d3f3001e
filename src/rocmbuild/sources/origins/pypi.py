"""Python's package index, through pip and so through the user's own settings for it."""

import os
import sys
from pathlib import Path

from rocmbuild.model.source import Archive
from rocmbuild.sources.archives import find_by_hash, wrong_archive
from rocmbuild.sources.origins.base import ArchiveOrigin
from rocmbuild.sources.transfer import Transfer, Unavailable, complaint_in

_PIP = [sys.executable, "-Im", "pip", "--disable-pip-version-check", "--no-input"]
# The first two guard against installing into the host's Python, and babs installs nothing.
_PIP_SETTINGS = {"PIP_REQUIRE_VIRTUALENV": "0", "PIP_REQUIRE_VENV": "0", "PYTHONDONTWRITEBYTECODE": "1"}


class Pypi(ArchiveOrigin):
    name = "pypi"

    def get(self, archive: Archive, folder: Path, transfer: Transfer) -> Path:
        # With the hash in the requirement, pip checks it before it runs any of the archive's code.
        (folder / "pin.txt").write_text(f"{archive.package}=={archive.version} --hash=sha256:{archive.sha256}\n")
        command = [*_PIP, "download", "--dest=.", "--no-deps", f"--no-binary={archive.package}", "-r", "pin.txt"]
        output = transfer.run(command, folder, os.environ | _PIP_SETTINGS) or ""
        if file := find_by_hash(folder, archive.sha256):
            return file
        raise wrong_archive(archive) if "DO NOT MATCH THE HASHES" in output else Unavailable(complaint_in(output))


def wheel(requirement: str, python: Path, folder: Path, transfer: Transfer) -> None:
    """Puts the requirement's wheel for `python` in `folder`, and builds it if the index has only its source."""
    command = [*_PIP, "--python", str(python), "wheel", "--wheel-dir=.", "--no-deps", requirement]
    if output := transfer.run(command, folder, os.environ | _PIP_SETTINGS):
        raise Unavailable(f"pip cannot get {requirement}: {complaint_in(output)}")
