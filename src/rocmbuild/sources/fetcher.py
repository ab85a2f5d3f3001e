"""Gets each source into the store, as a git commit, from the first origin that has the right files."""

import contextlib
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from rocmbuild import migrate
from rocmbuild.cache.binary_cache import BinaryCache
from rocmbuild.cache.downloads import pull_source
from rocmbuild.checkout.checkout import Checkout
from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.events import Emit, Finished, Notice, Started
from rocmbuild.host.process import stopping
from rocmbuild.model.node import STAND_IN
from rocmbuild.model.settings import Settings
from rocmbuild.model.source import Pin, Source
from rocmbuild.records import Record, digest, read_record, write_record
from rocmbuild.sources.archives import commit_folder, unpacked_root
from rocmbuild.sources.origins import origins_of
from rocmbuild.sources.origins.base import Download, Origin
from rocmbuild.sources.origins.url import Url
from rocmbuild.sources.transfer import Transfer, Unavailable
from rocmbuild.store import repositories
from rocmbuild.store.artifacts import Store
from rocmbuild.store.tree import sha256_of
from rocmbuild.workspace.mutex import locked
from rocmbuild.workspace.paths import Workspace

PARALLEL_FETCHES = 4
_LONGEST_WAIT = 300  # seconds, for a host that is limiting downloads
_ROUNDS = 3

Refusals = dict[Origin, BabsError]


@dataclass(frozen=True)
class Fetched:
    """What a workspace got for a pin. It stands until the pin changes."""

    origin: str
    commit: str
    provenance: Record
    can_move: bool = False
    is_untested: bool = False  # git served as the last resort, and its files are not known to be the tested ones


@dataclass
class Fetcher:
    workspace: Workspace
    store: Store
    settings: Settings
    mirror: BinaryCache | None
    cache: BinaryCache | None
    emit: Emit
    _records: dict[str, Record] = field(default_factory=dict)
    _this_run: dict[str, Download] = field(default_factory=dict)  # so that recipes that share a branch ask once

    def fetched(self, name: str, pin: Pin | None) -> Fetched | None:
        if name not in self._records:
            self._records.setdefault(name, read_record(self.workspace.record("sources", name)))
        if record := dict(self._records[name]):
            return Fetched(**record) if pin and record.pop("pin") == pin.id else None
        if pin and (found := self._adopt(pin, migrate.fetched_source(self.workspace, self.store, name, pin))):
            self._record(name, pin, found)
            return found
        return None

    def has(self, name: str, pin: Pin | None) -> bool:
        """Whether its files are at hand, in the store or in the checkout."""
        if not (found := self.fetched(name, pin)):
            return False
        if self.store.repository(found.commit).exists():
            return True
        applied = Checkout(self.workspace.checkout(name), self.emit).applied()
        return bool(applied and applied.base == found.commit)

    def fetch(self, name: str, pins: list[Pin], refresh: bool = False) -> None:
        """Fetches the first of `pins` that can be had. With `refresh`, it asks again for a branch or a better one."""
        held = next((pin for pin in pins if self.has(name, pin)), None)
        old = self.fetched(name, held)
        if old and not (refresh and (old.can_move or old.is_untested or held is not pins[0])):
            return
        transfer, refusals = self.transfer(name), Refusals()
        transfer.log.unlink(missing_ok=True)
        for pin in pins:
            if isinstance(pin, Source) and pin.url and not pin.sha256:
                raise self._offer_hashes(pin, transfer)
        chosen = self._first_served(pins, old, transfer, refusals)
        # A stand-in is announced later, once the user has accepted it.
        origin = chosen[1].origin if chosen and chosen[1].origin != STAND_IN else ""
        if chosen:
            self._record(name, *chosen)
            if reasons := [f"{each.name}: {error.message}." for each, error in refusals.items() if not each.obstacle]:
                lead = f"{name} comes from {origin}." if origin else f"The source of {name} cannot be had."
                self.emit(Notice(" ".join([lead, *reasons])))
        elif old and all(isinstance(refusal, Unavailable) for refusal in refusals.values()):
            self.emit(Notice(f"{name} stays as it is: its origin cannot be reached now."))
        else:
            raise self._failure(transfer, refusals)
        self.emit(Finished(name, f"fetched from {origin}" if origin and chosen and chosen[1] != old else ""))

    def transfer(self, name: str) -> Transfer:
        return Transfer(name, self.workspace.log(name, "fetch"), self.store, self.emit)

    def _offer_hashes(self, source: Source, transfer: Transfer) -> BabsError:
        """Downloads an archive that has no `sha256` only to show its hashes. Nothing is built from it."""
        message, advice = "`source.url` needs `sha256`", "`sha256sum` prints it for a copy of the archive."
        for origin in origins_of(source, self.workspace, self.settings):
            if not isinstance(origin, Url) or origin.archive.sha256:
                continue
            if origin.obstacle:
                advice += " babs would print it, but the setting `origins` does not allow `url`."
                break
            try:
                with self.store.scratch() as scratch:
                    sha256 = sha256_of(file := origin.get(origin.archive, scratch, transfer))
                    commit = commit_folder(unpacked_root(file), scratch / "repository", f"The archive {sha256}")
                    repositories.keep(self.store, scratch / "repository/.git", commit)
            except BabsError as error:
                message += f"; {error.message}"
                continue
            lines = f"sha256: {sha256}\n  tree: {repositories.tree_id(self.store, commit, source.only)}"
            advice = f"If you trust what {origin.provenance['archive']} has now, add this under `source`:\n  {lines}"
            break
        return UsageError(Reason.INVALID_FILE, message, advice)

    def _first_served(
        self, pins: list[Pin], old: Fetched | None, transfer: Transfer, refusals: Refusals
    ) -> tuple[Pin, Fetched] | None:
        for pin in pins:
            if (found := self._from_cache(self.mirror, transfer.name, pin)) and not (old and found.is_untested):
                return pin, found
        # A branch that is checked out never gives way to another origin.
        only = old.origin if old and old.can_move and not old.is_untested else None
        for pin in pins:
            if found := self._from_cache(self.cache, transfer.name, pin):
                return pin, found
            origins = [each for each in origins_of(pin, self.workspace, self.settings) if only in (None, each.name)]
            if isinstance(pin, Source) and pin.tree:  # all give the same files, so one that is in the store goes first
                origins.sort(key=lambda origin: not self._index(origin).exists())
            last_resort = [each for each in origins if _is_unchecked(pin, each)]
            for group in ([each for each in origins if each not in last_resort], last_resort):
                if found := self._from_origins(pin, group, transfer, refusals):
                    return pin, found
                if _mismatches(refusals):  # a sign of tampering or of a wrong recipe, which nothing unchecked may hide
                    return None
        return None

    def _from_origins(self, pin: Pin, origins: list[Origin], transfer: Transfer, refusals: Refusals) -> Fetched | None:
        """Every origin gets its turn before babs waits for one that has asked for that."""
        for rounds_left in reversed(range(_ROUNDS)):
            waits = {}
            for origin in origins:
                refusals.pop(origin, None)
                try:
                    return self._checked(pin, origin, self._download(origin, pin, transfer))
                except BabsError as error:
                    if error.reason == Reason.DISK_FULL:
                        raise
                    refusals[origin] = error
                    if isinstance(error, Unavailable) and 0 < error.until < time.time() + _LONGEST_WAIT:
                        waits[origin] = error.until - time.time()
            if not (waits and rounds_left):
                break
            origins = sorted(waits, key=waits.__getitem__)
            self.emit(Notice(f"{transfer.name} waits for its source: {refusals[origins[0]].message}."))
            stopping.wait(waits[origins[0]])
        return None

    def _download(self, origin: Origin, pin: Pin, transfer: Transfer) -> Download:
        """Downloads what the store lacks. Recipes with the same source wait for each other, and share it."""
        if origin.obstacle:
            raise Unavailable(origin.obstacle)
        index, key = self._index(origin), digest(origin.key)
        with locked(self.store.root / "locks" / key, f"the store to fetch {transfer.name}", self.emit):
            if key in self._this_run:
                return self._this_run[key]
            known = read_record(index) or migrate.stored_source(self.store, pin, origin.key)
            if known and self.store.repository(known["commit"]).exists():
                return Download(**known)
            self.emit(Started(transfer.name, "fetch"))
            with self.store.scratch() as scratch:
                (scratch / "downloads").mkdir()
                download = origin.download(scratch / "repository", scratch / "downloads", transfer)
                repositories.keep(self.store, scratch / "repository/.git", download.commit)
            if not download.can_move:
                write_record(index, asdict(download))
            return self._this_run.setdefault(key, download)

    def _index(self, origin: Origin) -> Path:
        return self.store.root / "pins" / f"{digest(origin.key)}.json"

    def _checked(self, pin: Pin, origin: Origin, download: Download) -> Fetched:
        expected, only = (pin.tree, pin.only) if isinstance(pin, Source) else (None, [])
        tree = repositories.tree_id(self.store, download.commit, only) if expected else ""
        is_untested = tree != expected and _is_unchecked(pin, origin)
        if expected and tree != expected and not is_untested:
            self._index(origin).unlink(missing_ok=True)  # upstream may put its tag back
            advice = "If you changed the source on purpose, correct or remove `source.tree`."
            raise BabsError(Reason.DOWNLOAD_HASH_MISMATCH, f"its tree is {tree}, not the recipe's {expected}", advice)
        provenance = origin.provenance | ({"commit": download.upstream} if download.upstream else {})
        return Fetched(origin.name, download.commit, provenance, download.can_move and tree != expected, is_untested)

    def _from_cache(self, cache: BinaryCache | None, name: str, pin: Pin) -> Fetched | None:
        if not cache:
            return None
        entry = pull_source(cache, self.store, name, [pin.content_id])
        return self._adopt(pin, entry or migrate.cached_source(cache, self.store, name, pin), cache is self.mirror)

    def _adopt(self, pin: Pin, record: Record, may_be_untested: bool = False) -> Fetched | None:
        """Checks a source that is already in the store as if it had just been downloaded."""
        for origin in origins_of(pin, self.workspace, self.settings) if record else ():
            if origin.name == record.get("origin"):
                with contextlib.suppress(BabsError, FileNotFoundError):
                    download = Download(record["commit"], record["can_move"], record["upstream"])
                    found = self._checked(pin, origin, download)
                    return found if may_be_untested or not found.is_untested else None
        return None

    def _record(self, name: str, pin: Pin, found: Fetched) -> None:
        self._records[name] = {"pin": pin.id, **asdict(found)}
        write_record(self.workspace.record("sources", name), self._records[name])
        migrate.forget_fetched_source(self.workspace, name)

    def _failure(self, transfer: Transfer, refusals: Refusals) -> BabsError:
        reasons = [f"{origin.name}: {error.message}" for origin, error in refusals.items()]
        reasons += [f"mirror: it is not in {self.mirror.backend}"] if self.mirror else []
        if _mismatches(refusals):
            reasons.append("After wrong files, nothing unchecked is tried. See Trees in docs/reference/recipes.md.")
        definite = [*_mismatches(refusals), *(error for error in refusals.values() if error.advice)]
        retry = (
            f"Check the network or proxy and the `origins` setting, then run `babs fetch {transfer.name}` now or later."
        )
        return BabsError(
            definite[0].reason if definite else Reason.DOWNLOAD_FAILED,
            "no origin serves its source" + "".join(f"\n  {reason}" for reason in dict.fromkeys(reasons)),
            f"{definite[0].advice if definite else retry} Log: {transfer.log}",
        )


def _is_unchecked(pin: Pin, origin: Origin) -> bool:
    return isinstance(pin, Source) and pin.prefer_archive and origin.name == "git"


def _mismatches(refusals: Refusals) -> list[BabsError]:
    return [error for error in refusals.values() if error.reason == Reason.DOWNLOAD_HASH_MISMATCH]
