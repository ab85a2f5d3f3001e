"""Debian's archive, through a private apt configuration that leaves the host's own untouched."""

from pathlib import Path
from typing import Any

from packaging.version import Version

from rocmbuild.host import machine
from rocmbuild.host.apt import debian_mirror
from rocmbuild.host.process import output_of
from rocmbuild.model.source import DebianArchive, DebianBinary
from rocmbuild.records import digest
from rocmbuild.sources.archives import find_by_hash, hash_mismatch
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


class Debian:
    def __init__(self, root: Path, mirror: str | None) -> None:
        """With no `mirror`, it is the one that the host's apt uses."""
        self._root = root
        self._mirror = mirror
        self._updated: set[Path] = set()

    def source(self, pin: DebianArchive, folder: Path, transfer: Transfer) -> Path:
        """Downloads the pinned archive into `folder`: upstream's, or the one of Debian's own additions."""
        from debian.deb822 import Sources

        config = self._index("deb-src", pin.suite, transfer)
        stanzas = _stanzas(Sources, config, "showsrc", "--only-source", pin.package)
        files = ((stanza["Version"], file) for stanza in stanzas for file in stanza.get("Checksums-Sha256", []))
        matching = [(version, file["name"]) for version, file in files if file["sha256"] == pin.sha256]
        if not matching and any(_is_release(stanza["Version"], pin.version) for stanza in stanzas):
            raise hash_mismatch(pin)
        if not matching:
            raise Unavailable(f"Debian {pin.suite} has no source of {pin.package} {pin.version}. {_TRY_SNAPSHOT}")
        version, file = matching[0]
        wanted, part = f"{pin.package}={version}", "--diff-only" if ".debian.tar" in file else "--tar-only"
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
        from debian.deb822 import Packages

        config = self._index("deb", pin.suite, transfer)
        stanzas = _stanzas(Packages, config, "show", pin.package)
        matching = [stanza for stanza in stanzas if _is_release(stanza["Version"], pin.version)]
        if not matching:
            raise Unavailable(f"Debian {pin.suite} has no {pin.package} {pin.version}. {_TRY_SNAPSHOT}")
        if Version(needed := _glibc_for(matching[0])) > Version(machine.glibc()):
            raise Unavailable(
                f"{pin.package} needs version {needed} of the C library, and this host has {machine.glibc()}"
            )
        said = transfer.run(["apt-get", "-c", config, "download", f"{pin.package}={matching[0]['Version']}"], folder)
        for package in folder.glob(f"{pin.package}_*.deb"):
            said = said or transfer.run(["dpkg-deb", "--extract", package, into], folder)
        if said:
            raise Unavailable(complaint_in(said))

    def _index(self, kind: str, suite: str, transfer: Transfer) -> Path:
        """An apt configuration that knows one suite, brought up to date once a run."""
        folder = self._root / (f"{suite}-{kind}-{digest(self._mirror)}" if self._mirror else f"{suite}-{kind}")
        with locked(folder / "babs.lock", f"Debian's index of {suite}", transfer.emit):
            if folder not in self._updated:
                config = _configure(folder, kind, suite, self._mirror or debian_mirror())
                if said := transfer.run(["apt-get", "-c", config, "update", "--error-on=any"], folder):
                    raise Unavailable(complaint_in(said))
                self._updated.add(folder)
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
