"""The format of a shared cache or mirror: signed entries, which name archives of folders by their hash.

KIND/NAME.json          {"format": 1, "entry": {..., "parcel": {"sha256": ..., "size": ...}}, "signature": "HEX"}
parcels/SHA256.tar.zst  the archives
"""

import contextlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from rocmbuild.cache.backends import Backend, Forbidden, Unreachable
from rocmbuild.cache.signing import Keys
from rocmbuild.errors import BabsError, Reason, truncate_list
from rocmbuild.events import Emit, Notice
from rocmbuild.records import Record, read_record, write_record
from rocmbuild.store.artifacts import Store
from rocmbuild.store.tree import sha256_of, walk


class Refused(BabsError):
    """An entry or archive that is damaged, untrusted or not for this host."""

    def __init__(self, reason: str) -> None:
        super().__init__(Reason.CACHE_REFUSED, reason)


class BinaryCache:
    def __init__(self, backend: Backend, keys: Keys, store: Store, emit: Emit) -> None:
        self.backend = backend
        self.is_reachable = True
        self.keys = keys
        self._store = store
        self._emit = emit
        self._damaged: set[str] = set()
        self._has_answered = False
        self._unpushed: set[str] = set()

    @contextlib.contextmanager
    def tolerating(self, loss: str) -> Iterator[None]:
        """Turns a failure of the cache into a warning that starts with `loss`."""
        try:
            yield
        except Unreachable as error:
            if self.is_reachable:
                self._emit(Notice(f"{error.message}. Going on without it."))
            self.is_reachable = False
        except (BabsError, OSError) as error:
            self._emit(Notice(f"{loss} {self.backend}: {error}. {getattr(error, 'advice', '')}".strip()))

    @contextlib.contextmanager
    def pushing(self, name: str) -> Iterator[None]:
        """A failed push does not stop the build; `require_pushed` reports it afterwards."""
        self._unpushed.add(name)
        with self.tolerating(f"{name} is not pushed to"):
            yield
            self._unpushed.remove(name)

    def require_pushed(self) -> None:
        if self._unpushed:
            message = f"--push failed for {truncate_list(sorted(self._unpushed))}"
            advice = f"The notes above say what is wrong with {self.backend}. Mend that, and push again."
            raise BabsError(Reason.PUSH_FAILED, message, advice)

    def read(self, kind: str, name: str) -> Record:
        """Returns an entry after checking its signature, or an empty record if there is no such entry."""
        with self._store.scratch() as scratch:
            try:
                self._reachable().get(f"{kind}/{name}.json", scratch / "entry")
            except FileNotFoundError as error:
                if isinstance(error, Forbidden) and not self._has_answered:
                    self._has_answered = True
                    advice = "S3 does so for what is missing, unless you may list the bucket; else check your rights."
                    self._emit(Notice(f"The cache {self.backend} denies access to an entry. {advice}"))
                return {}
            self._has_answered = True
            record = read_record(scratch / "entry")
        if not isinstance(entry := record.get("entry"), dict):
            raise Refused("its entry is damaged")
        if not self.keys.verify(_message(kind, name, entry), str(record.get("signature"))):
            raise Refused("no trusted key has signed it")
        return entry

    def write(self, kind: str, name: str, entry: Record) -> None:
        with self._store.scratch() as scratch:
            write_record(scratch / "entry", {"entry": entry, "signature": self.keys.sign(_message(kind, name, entry))})
            self._reachable().put(scratch / "entry", f"{kind}/{name}.json")

    def intact_entry(self, kind: str, name: str) -> Record:
        """Returns the entry if it is trusted and has its archive. An empty record means that it must be written."""
        with contextlib.suppress(Refused):
            entry = self.read(kind, name)
            if "parcel" not in entry or self._holds(entry["parcel"]):
                return entry
        return {}

    def upload(self, root: Path, paths: Iterable[str] | None = None) -> Record:
        return self.upload_files({path: root / path for path in (walk(root) if paths is None else paths)})

    def upload_files(self, members: Mapping[str, Path]) -> Record:
        """Returns the archive's hash and size, which `download` takes."""
        from rocmbuild.store.packing import pack

        with self._store.scratch() as scratch:
            with (file := scratch / "archive").open("wb") as output:
                pack(members, output)
            archive = {"sha256": sha256_of(file), "size": file.stat().st_size}
            if not self._holds(archive):
                self._reachable().put(file, _path_of(archive))
        return archive

    def download(self, archive: Record, into: Path) -> None:
        from rocmbuild.store.unpacking import UNREADABLE, unpack

        with self._store.scratch() as scratch:
            try:
                self._reachable().get(_path_of(archive), file := scratch / "archive")
                if sha256_of(file) != archive["sha256"]:
                    self._damaged.add(archive["sha256"])
                    raise Refused("it does not match its hash")
                unpack(file, into)
            except (FileNotFoundError, *UNREADABLE) as error:
                raise Refused("its files are missing or damaged") from error

    def _holds(self, archive: Record) -> bool:
        try:
            return (
                self.backend.size(_path_of(archive)) == archive.get("size") and archive["sha256"] not in self._damaged
            )
        except FileNotFoundError:
            return False

    def _reachable(self) -> Backend:
        if not self.is_reachable:
            raise Unreachable(self.backend, "it did not answer before")
        return self.backend


def field(entry: object, name: str, pattern: str) -> str:
    """Returns a field that must match `pattern`, since the entry may be unsigned and the value may go into a path."""
    value = entry.get(name) if isinstance(entry, dict) else None
    if not isinstance(value, str) or not re.fullmatch(pattern, value):
        raise Refused("its entry is damaged")
    return value


def _path_of(archive: Record) -> str:
    return f"parcels/{field(archive, 'sha256', '[0-9a-f]{64}')}.tar.zst"


def _message(kind: str, name: str, entry: Record) -> bytes:
    """Returns the bytes to sign. They include the name, so that one entry cannot pass for another."""
    return json.dumps([kind, name, entry], sort_keys=True).encode()
