"""Debian's archive, through a private apt configuration that leaves the host's own untouched."""

import shutil
from pathlib import Path
from typing import Any

from packaging.version import Version

from rocmbuild.host import machine
from rocmbuild.host.apt import debian_mirror
from rocmbuild.host.process import output_of
from rocmbuild.model.node import STAND_IN
from rocmbuild.model.source import Archive, DebianArchive, Packages
from rocmbuild.records import digest
from rocmbuild.sources.archives import commit_folder, find_by_hash, wrong_archive
from rocmbuild.sources.origins.base import ArchiveOrigin, Download, Origin
from rocmbuild.sources.transfer import Transfer, Unavailable, complaint_in
from rocmbuild.workspace.mutex import locked

_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
# The host's hooks, and its choices among suites that this configuration does not have.
_CLEARED = [
    "APT::Default-Release",
    "APT::Snapshot",
    "APT::Update::Pre-Invoke",
    "APT::Update::Post-Invoke",
    "APT::Update::Post-Invoke-Success",
]
_TRY_SNAPSHOT = "The setting `debian_mirror` can name a snapshot that has it."
_updated: set[Path] = set()  # the indexes that this run has brought up to date


class DebianSources(ArchiveOrigin):
    name = "debian"

    def __init__(self, archive: Archive, ref: str | None, mirror: str | None) -> None:
        super().__init__(archive, ref)
        self._mirror = mirror

    def get(self, archive: Archive, folder: Path, transfer: Transfer) -> Path:
        """The archive is upstream's, or the one of Debian's own additions."""
        from debian.deb822 import Sources

        assert isinstance(archive, DebianArchive)
        package, suite = archive.package, archive.suite
        config = _index("deb-src", suite, self._mirror, transfer)
        stanzas = _stanzas(Sources, config, "showsrc", "--only-source", package)
        files = ((stanza["Version"], file) for stanza in stanzas for file in stanza.get("Checksums-Sha256", []))
        matching = [(version, file["name"]) for version, file in files if file["sha256"] == archive.sha256]
        if not matching and any(_is_release(stanza["Version"], archive.version) for stanza in stanzas):
            raise wrong_archive(archive)
        if not matching:
            raise Unavailable(f"Debian {suite} has no source of {package} {archive.version}. {_TRY_SNAPSHOT}")
        version, name = matching[0]
        options = ["--download-only", "--only-source", "--diff-only" if ".debian.tar" in name else "--tar-only"]
        output = transfer.run(["apt-get", "-c", config, "source", *options, f"{package}={version}"], folder)
        # A mirror may lack the package's other files, and apt then fails although ours arrived.
        if file := find_by_hash(folder, archive.sha256):
            return file
        if not output or "Hash Sum mismatch" in output:
            raise wrong_archive(archive)
        raise Unavailable(complaint_in(output))


class DebianPackages(Origin):
    """A stand-in's. apt checks each package against Debian's signed index, and any Debian revision serves."""

    name = STAND_IN

    def __init__(self, pin: Packages, mirror: str | None) -> None:
        self._packages = pin.debian
        self._mirror = mirror
        self.key = [pin.content_id]
        self.provenance = {"packages": pin.content_id or "none"}

    def download(self, repository: Path, folder: Path, transfer: Transfer) -> Download:
        from debian.deb822 import Packages as Stanzas

        (root := folder / "unpacked").mkdir()
        for pin in self._packages:
            config = _index("deb", pin.suite, self._mirror, transfer)
            stanzas = _stanzas(Stanzas, config, "show", pin.package)
            if not (found := next((each for each in stanzas if _is_release(each["Version"], pin.version)), None)):
                raise Unavailable(f"Debian {pin.suite} has no {pin.package} {pin.version}. {_TRY_SNAPSHOT}")
            if Version(needed := _glibc_for(found)) > Version(own := machine.glibc()):
                raise Unavailable(f"{pin.package} needs version {needed} of the C library, and this host has {own}")
            transfer.require(["apt-get", "-c", config, "download", f"{pin.package}={found['Version']}"], folder)
            for package in folder.glob(f"{pin.package}_*.deb"):
                transfer.require(["dpkg-deb", "--extract", package, root], folder)
        return Download(commit_folder(root, repository, self.key[0]))


def _index(kind: str, suite: str, mirror: str | None, transfer: Transfer) -> Path:
    """Returns an apt configuration that knows one suite. With no `mirror`, it takes that of the host's apt."""
    if not shutil.which("apt-get"):
        raise Unavailable("it needs apt, which this host does not have")
    folder = transfer.store.root / "apt" / (f"{suite}-{kind}-{digest(mirror)}" if mirror else f"{suite}-{kind}")
    with locked(folder / "babs.lock", f"Debian's index of {suite}", transfer.emit):
        if folder not in _updated:
            config = _configure(folder, kind, suite, mirror or debian_mirror())
            transfer.require(["apt-get", "-c", config, "update", "--error-on=any"], folder)
            _updated.add(folder)
    return folder / "apt.conf"


def _configure(folder: Path, kind: str, suite: str, mirror: str | None) -> Path:
    if not mirror:
        raise Unavailable("this host's apt has no Debian mirror; the setting `debian_mirror` names one")
    for part in ("lists/partial", "cache/archives/partial", "empty"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    (folder / "status").touch()
    signed = f"[signed-by={_KEYRING}] " if _KEYRING.exists() else ""
    (folder / "sources.list").write_text(f"{kind} {signed}{mirror} {suite} main\n")
    settings = {
        "Dir::Etc::SourceList": folder / "sources.list",
        "Dir::Etc::SourceParts": folder / "empty",
        "Dir::Etc::Preferences": folder / "status",
        "Dir::Etc::PreferencesParts": folder / "empty",
        "Dir::State::Lists": folder / "lists",
        "Dir::State::status": folder / "status",
        "Dir::Cache": folder / "cache",
        "Dir::Cache::pkgcache": "pkgcache.bin",
        "Acquire::Languages": "none",
        # The pins are old by design, so a snapshot of the archive serves. Its signature is still checked.
        "Acquire::Check-Valid-Until": "false",
        "APT::Sandbox::User": "root",  # apt's own user cannot write in the cache folder
    }
    lines = [f'{name} "{value}";' for name, value in settings.items()] + [f"#clear {name};" for name in _CLEARED]
    (folder / "apt.conf").write_text("\n".join(lines) + "\n")
    return folder / "apt.conf"


def _stanzas(kind: Any, config: Path, *question: str) -> list[Any]:
    answer = output_of("apt-cache", "-c", config, *question)
    return list(kind.iter_paragraphs(answer.split("\n"), use_apt_pkg=False))


def _glibc_for(package: Any) -> str:
    """The oldest C library that a binary package runs with."""
    from debian.debian_support import Version as DebianVersion

    bounds = [each["version"] for group in package.relations["depends"] for each in group if each["name"] == "libc6"]
    least = [DebianVersion(bound[1]).upstream_version or "0" for bound in bounds if bound and bound[0] == ">="]
    return least[0].partition("~")[0] if least else "0"


def _is_release(debian_version: str, release: str) -> bool:
    """Any epoch, revision or repacking of it."""
    return f"{debian_version.split(':', 1)[-1]}-".startswith(tuple(release + sign for sign in "-+~"))
