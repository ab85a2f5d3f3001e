"""Python's package index, through pip and so through the user's own settings for it."""

import sys
from pathlib import Path

from rocmbuild.host.tools import Python
from rocmbuild.model.source import Archive
from rocmbuild.sources.archives import find_by_hash, hash_mismatch
from rocmbuild.sources.transfer import Transfer, Unavailable, complaint_in

_PIP = [sys.executable, "-Im", "pip", "--disable-pip-version-check", "--no-input"]


def sdist(pin: Archive, folder: Path, transfer: Transfer) -> Path:
    # With the hash in the requirement, pip checks it before it runs any of the archive's code.
    (folder / "pin.txt").write_text(f"{pin.package}=={pin.version} --hash=sha256:{pin.sha256}\n")
    said = transfer.run([*_PIP, "download", "--no-deps", f"--no-binary={pin.package}", "-r", "pin.txt"], folder)
    if archive := find_by_hash(folder, pin.sha256):
        return archive
    if said and "DO NOT MATCH THE HASHES" in said:
        raise hash_mismatch(pin)
    raise Unavailable(complaint_in(said or ""))


def wheel(requirement: str, python: Python, folder: Path, transfer: Transfer) -> None:
    """Puts the requirement's wheel for `python` in `folder`, and builds it if the index has only its source."""
    if said := transfer.run([*_PIP, "--python", python.path, "wheel", "--no-deps", requirement], folder):
        raise Unavailable(f"pip cannot get {requirement}: {complaint_in(said)}")
