"""Gets each source from the first origin that serves it, into the cache, as a git commit."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from rocmbuild.cache import sources as shelved
from rocmbuild.cache.binary_cache import BinaryCache
from rocmbuild.errors import BabsError, Reason
from rocmbuild.events import Emit, Notice, Started
from rocmbuild.host.tools import Python
from rocmbuild.model.node import STAND_IN
from rocmbuild.model.recipe import Recipe, StandIn
from rocmbuild.model.source import Source
from rocmbuild.records import Record, digest, read_record, write_record
from rocmbuild.sources import archives, pypi, upstream
from rocmbuild.sources.debian import Debian
from rocmbuild.sources.git import Git
from rocmbuild.sources.transfer import Transfer, Unavailable
from rocmbuild.store.artifacts import Store, publish
from rocmbuild.workspace.paths import Workspace


@dataclass(frozen=True)
class Fetched:
    """What a workspace got for a pin. It stands until the pin changes."""

    pin: str
    origin: str
    commit: str
    by_choice: bool  # a stand-in that the settings named, so its source was never tried
    can_move: bool = False


def pin_of(source: Source) -> str:
    archives = [] if source.git else [archive.identity for archive in (source.debian, source.pypi) if archive]
    extras = ["with submodules"] * source.submodules + [f"only {folder}" for folder in source.only]
    return " ".join([source.git or "", source.version, *archives, *extras]).strip()


def stand_in_pin(stand_in: StandIn) -> str:
    return " ".join(f"{pin.package}={pin.version}" for pin in stand_in.packages)


class Fetcher:
    def __init__(
        self,
        workspace: Workspace,
        store: Store,
        origins: list[str],
        mirror: BinaryCache | None,
        cache: BinaryCache | None,
        emit: Emit,
    ) -> None:
        self._workspace = workspace
        self._store = store
        self._origins = origins
        self._mirror = mirror
        self._cache = cache
        self._emit = emit
        self._records: dict[str, Record] = {}
        self._debian = Debian(store.root / "apt")

    def fetched(self, name: str, recipe: Recipe) -> Fetched | None:
        if name not in self._records:
            self._records.setdefault(name, read_record(self._workspace.record("fetched", name)))
        if not (record := self._records[name]) or not recipe.source:
            return None
        found = Fetched(**record)
        return found if found.pin == self._pin(recipe, found.origin) else None

    def fetch(self, name: str, recipe: Recipe, origins: list[str], by_choice: bool) -> Fetched:
        """Tries each of `origins`. A ref that can move is always asked for again."""
        assert recipe.source
        url = upstream.locate(recipe.source.git, self._workspace) if recipe.source.git else ""
        if url and upstream.is_local(url) and "git" not in origins and not by_choice:
            origins = ["git", *origins]
        transfer = self._transfer(name)
        transfer.log.unlink(missing_ok=True)
        reasons = [f"git: not among the origins ({', '.join(origins)})"] if url and "git" not in origins else []
        for origin in origins:
            if commit := self._from_cache(self._mirror, name, recipe, origin):
                return self._note(name, Fetched(self._pin(recipe, origin), origin, commit, by_choice, origin == "git"))
        reasons += [f"mirror: it is not in {self._mirror.backend}"] if self._mirror else []
        for origin in origins:
            try:
                commit = self._from_cache(self._cache, name, recipe, origin)
                commit, can_move = (commit, False) if commit else self._from(origin, recipe, url, transfer)
            except Unavailable as refusal:
                reasons.append(f"{origin}: {refusal.message}")
                continue
            if commit:
                if "git" in origins[: origins.index(origin)] and url:
                    self._emit(
                        Notice(f"{name} comes from {origin}. {next(why for why in reasons if why.startswith('git'))}")
                    )
                return self._note(name, Fetched(self._pin(recipe, origin), origin, commit, by_choice, can_move))
        raise BabsError(
            Reason.DOWNLOAD_FAILED,
            "no origin serves its source" + "".join(f"\n  {reason}" for reason in reasons),
            f"Check the network or proxy and the `origins` setting, then run `babs fetch {name}`. Log: {transfer.log}",
        )

    def _note(self, name: str, found: Fetched) -> Fetched:
        write_record(self._workspace.record("fetched", name), asdict(found))
        self._records[name] = asdict(found)
        return found

    def _from_cache(self, cache: BinaryCache | None, name: str, recipe: Recipe, origin: str) -> str | None:
        return shelved.pull_source(cache, self._store, name, origin, self._pin(recipe, origin)) if cache else None

    def wheel_folder(self, requirement: str, python: Python) -> Path:
        return self._store.root / "wheels" / digest([requirement, python.abi])

    def fetch_wheel(self, name: str, requirement: str, python: Python) -> None:
        folder, caches = self.wheel_folder(requirement, python), filter(None, (self._mirror, self._cache))
        if not folder.exists() and not any(
            shelved.pull_wheel(each, self._store, requirement, folder) for each in caches
        ):
            self._emit(Started(name, "fetch"))
            with self._store.temp_for(folder) as temp:
                pypi.wheel(requirement, python, temp, self._transfer(name))

    def _transfer(self, name: str) -> Transfer:
        return Transfer(name, self._workspace.log(name, "fetch"), self._emit)

    def _pin(self, recipe: Recipe, origin: str) -> str:
        assert recipe.source
        pin = pin_of(recipe.source)
        if origin == STAND_IN:
            return f"{pin} as {stand_in_pin(recipe.stand_in)}" if recipe.stand_in else ""
        archive = getattr(recipe.source, origin) if origin != "git" else None
        return f"{pin} as {archive.identity}" if archive else pin

    def _from(self, origin: str, recipe: Recipe, url: str, transfer: Transfer) -> tuple[str | None, bool]:
        """The commit that `origin` gives, and whether it can move. None if the recipe has no such origin."""
        source, stand_in = recipe.source, recipe.stand_in
        assert source

        def from_git(git: Git, _: Path) -> tuple[str, bool]:
            commit, can_move = upstream.fetch(source, url, git, transfer, only_local="git" not in self._origins)
            return commit, can_move or upstream.is_local(url)

        def from_archive(git: Git, folder: Path) -> tuple[str, bool]:
            download = self._debian.source if origin == "debian" else pypi.sdist
            root = archives.unpacked_root(download(archive, folder, transfer))
            for index, (place, part) in enumerate(sorted(getattr(archive, "fill", {}).items())):
                (own := folder / f"part{index}").mkdir()
                archives.fill(root, place, download(part, own, transfer), part.subdir)
            return archives.commit_folder(root, git, f"{archive.package} {archive.version}, from {origin}"), False

        def from_packages(git: Git, folder: Path) -> tuple[str, bool]:
            assert stand_in
            (root := folder / "unpacked").mkdir()
            for pin in stand_in.packages:
                self._debian.unpack_binary(pin, folder, root, transfer)
            return archives.commit_folder(root, git, stand_in_pin(stand_in)), False

        if origin == "git":
            return self._cached([url, pin_of(source)], from_git, transfer) if url else (None, False)
        if origin == STAND_IN:
            return self._cached([stand_in_pin(stand_in)], from_packages, transfer) if stand_in else (None, False)
        if not (archive := getattr(source, origin)):
            return None, False
        if not archive.equals(source.ref):
            raise Unavailable(f"it has {archive.version}, which is not '{source.ref}'")
        return self._cached([archive.identity], from_archive, transfer)

    def _cached(
        self, what: list[str], download: Callable[[Git, Path], tuple[str, bool]], transfer: Transfer
    ) -> tuple[str, bool]:
        index = self._store.root / "pins" / f"{digest(what)}.json"
        if (commit := read_record(index).get("commit")) and self._store.repository(commit).exists():
            return str(commit), False
        self._emit(Started(transfer.name, "fetch"))
        with self._store.scratch() as scratch:
            git = Git.init(scratch / "repository")
            (scratch / "downloads").mkdir()
            commit, can_move = download(git, scratch / "downloads")
            publish(upstream.keep_only(git, commit), self._store.repository(commit))
        if not can_move:
            write_record(index, {"commit": commit})
        return commit, can_move
