"""Python's package index, through pip and so through the user's own settings for it."""

import os
import sys
from pathlib import Path

from rocmbuild.host.tools import Python
from rocmbuild.model.source import Archive
from rocmbuild.sources.archives import find_by_hash, hash_mismatch
from rocmbuild.sources.transfer import Transfer, Unavailable, complaint_in

_PIP = [sys.executable, "-Im", "pip", "--disable-pip-version-check", "--no-input"]
# These guard against installing into the host's Python, and babs installs nothing.
_NO_GUARD = {"PIP_REQUIRE_VIRTUALENV": "0", "PIP_REQUIRE_VENV": "0"}


def sdist(pin: Archive, folder: Path, transfer: Transfer) -> Path:
    # With the hash in the requirement, pip checks it before it runs any of the archive's code.
    (folder / "pin.txt").write_text(f"{pin.package}=={pin.version} --hash=sha256:{pin.sha256}\n")
    command = [*_PIP, "download", "--dest=.", "--no-deps", f"--no-binary={pin.package}", "-r", "pin.txt"]
    said = transfer.run(command, folder, os.environ | _NO_GUARD)
    if archive := find_by_hash(folder, pin.sha256):
        return archive
    if said and "DO NOT MATCH THE HASHES" in said:
        raise hash_mismatch(pin)
    raise Unavailable(complaint_in(said or ""))


def wheel(requirement: str, python: Python, folder: Path, transfer: Transfer) -> None:
    """Puts the requirement's wheel for `python` in `folder`, and builds it if the index has only its source."""
    command = [*_PIP, "--python", str(python.path), "wheel", "--wheel-dir=.", "--no-deps", requirement]
    if said := transfer.run(command, folder, os.environ | _NO_GUARD):
        raise Unavailable(f"pip cannot get {requirement}: {complaint_in(said)}")
