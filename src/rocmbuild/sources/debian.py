"""Debian's archive, through a private apt configuration that leaves the host's own untouched."""

import re
from pathlib import Path

from packaging.version import Version

from rocmbuild.host import machine
from rocmbuild.host.apt import debian_mirror
from rocmbuild.host.process import output_of
from rocmbuild.model.source import DebianArchive, DebianBinary
from rocmbuild.sources.archives import find_by_hash, hash_mismatch
from rocmbuild.sources.transfer import Transfer, Unavailable, complaint_in
from rocmbuild.workspace.lock import locked

_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_HOOKS = ["APT::Update::Pre-Invoke", "APT::Update::Post-Invoke", "APT::Update::Post-Invoke-Success"]


class Debian:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._updated: set[Path] = set()

    def source(self, pin: DebianArchive, folder: Path, transfer: Transfer) -> Path:
        """Downloads the pinned archive into `folder`: upstream's, or the one of Debian's own additions."""
        config = self._index("deb-src", pin.suite, transfer)
        stanzas = output_of("apt-cache", "-c", config, "showsrc", "--only-source", pin.package).split("\n\n")
        matching = [stanza for stanza in stanzas if pin.sha256 in stanza]
        if not matching and any(_is_release(_version(stanza), pin.version) for stanza in stanzas):
            raise hash_mismatch(pin)
        if not matching:
            raise Unavailable(f"Debian {pin.suite} has no source of {pin.package} {pin.version}")
        wanted = f"{pin.package}={_version(matching[0])}"
        part = "--diff-only" if re.search(rf"{pin.sha256} .*\.debian\.tar", matching[0]) else "--tar-only"
        options = ["--download-only", "--only-source", part]
        said = transfer.run(["apt-get", "-c", config, "source", *options, wanted], folder)
        # A mirror may lack the package's other files, and apt then fails although ours arrived.
        if archive := find_by_hash(folder, pin.sha256):
            return archive
        if not said or "Hash Sum mismatch" in said:
            raise hash_mismatch(pin)
        raise Unavailable(complaint_in(said))

    def unpack_binary(self, pin: DebianBinary, folder: Path, into: Path, transfer: Transfer) -> None:
        """apt checks the package against Debian's signed index. Any Debian revision of the version serves."""
        config = self._index("deb", pin.suite, transfer)
        stanzas = output_of("apt-cache", "-c", config, "show", pin.package).split("\n\n")
        matching = [stanza for stanza in stanzas if _is_release(_version(stanza), pin.version)]
        if not matching:
            raise Unavailable(f"Debian {pin.suite} has no {pin.package} {pin.version}")
        needs = re.search(r"\blibc6 \(>= (\d+\.\d+)", matching[0])
        if needs and Version(needs[1]) > Version(machine.glibc()):
            raise Unavailable(
                f"{pin.package} needs version {needs[1]} of the C library, and this host has {machine.glibc()}"
            )
        said = transfer.run(["apt-get", "-c", config, "download", f"{pin.package}={_version(matching[0])}"], folder)
        for package in folder.glob(f"{pin.package}_*.deb"):
            said = said or transfer.run(["dpkg-deb", "--extract", package, into], folder)
        if said:
            raise Unavailable(complaint_in(said))

    def _index(self, kind: str, suite: str, transfer: Transfer) -> Path:
        """An apt configuration that knows one suite, brought up to date once a run."""
        folder = self._root / f"{suite}-{kind}"
        with locked(folder / "babs.lock", f"Debian's index of {suite}", transfer.emit):
            if folder not in self._updated:
                config = _configure(folder, kind, suite)
                if said := transfer.run(["apt-get", "-c", config, "update", "--error-on=any"], folder):
                    raise Unavailable(complaint_in(said))
                self._updated.add(folder)
        return folder / "apt.conf"


def _configure(folder: Path, kind: str, suite: str) -> Path:
    if not (mirror := debian_mirror()):
        raise Unavailable("this host's apt has no Debian mirror")
    for part in ("lists/partial", "cache/archives/partial", "empty"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    (folder / "status").touch()
    signed = f"[signed-by={_KEYRING}] " if _KEYRING.exists() else ""
    (folder / "sources.list").write_text(f"{kind} {signed}{mirror} {suite} main\n")
    settings = {
        "Dir::Etc::SourceList": folder / "sources.list",
        "Dir::Etc::SourceParts": folder / "empty",
        "Dir::State::Lists": folder / "lists",
        "Dir::State::status": folder / "status",
        "Dir::Cache": folder / "cache",
        "Dir::Cache::pkgcache": "pkgcache.bin",
        "Acquire::Languages": "none",
        # The pins are old by design, so a snapshot of the archive serves. Its signature is still checked.
        "Acquire::Check-Valid-Until": "false",
        "APT::Sandbox::User": "root",  # apt's own user cannot write in the cache folder
    }
    lines = [f'{name} "{value}";' for name, value in settings.items()] + [f"#clear {hook};" for hook in _HOOKS]
    (folder / "apt.conf").write_text("\n".join(lines) + "\n")
    return folder / "apt.conf"


def _version(stanza: str) -> str:
    found = re.search(r"^Version: (\S+)", stanza, re.MULTILINE)
    return found[1] if found else ""


def _is_release(debian_version: str, release: str) -> bool:
    return bool(re.fullmatch(rf"(\d+:)?{re.escape(release)}([-+~].*)?", debian_version))
