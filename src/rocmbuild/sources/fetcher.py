"""Gets each source from the first origin that serves it, into the store, as a git commit."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from rocmbuild.cache.binary_cache import BinaryCache
from rocmbuild.cache.downloads import pull_source, pull_wheel
from rocmbuild.errors import BabsError, Reason
from rocmbuild.events import Emit, Notice, Started
from rocmbuild.host.git import Git
from rocmbuild.host.tools import Python
from rocmbuild.model.node import CONDA_FORGE, LLVM, STAND_IN
from rocmbuild.model.recipe import Recipe, StandIn
from rocmbuild.model.source import CondaPackage, Source
from rocmbuild.records import Record, digest, read_record, write_record
from rocmbuild.sources import archives, stored
from rocmbuild.sources.origins import conda, pypi
from rocmbuild.sources.origins import repository as upstream
from rocmbuild.sources.origins import url as download
from rocmbuild.sources.origins.debian import Debian
from rocmbuild.sources.transfer import Transfer, Unavailable
from rocmbuild.store.artifacts import Store
from rocmbuild.workspace.mutex import locked
from rocmbuild.workspace.paths import Workspace


@dataclass(frozen=True)
class Fetched:
    """What a workspace got for a pin. It stands until the pin changes."""

    pin: str
    origin: str
    commit: str
    by_choice: bool  # a stand-in that the settings named, so its source was never tried
    can_move: bool = False
    upstream: str = ""  # upstream's own commit; a record without it is from before submodules were checked


def pin_of(source: Source) -> str:
    if source.sha256:
        return source.sha256
    archives = [] if source.git else [archive.identity for archive in (source.debian, source.pypi) if archive]
    extras = ["with submodules"] * source.submodules + [f"only {folder}" for folder in source.only]
    extras += [f"submodule {folder}" for folder in source.only_submodules]
    extras += [f"at {source.commit}"] if source.commit else []
    return " ".join([source.address, source.version, *archives, *extras]).strip()


def stand_in_pin(stand_in: StandIn) -> str:
    return " ".join([*(f"{pin.package}={pin.version}" for pin in stand_in.packages), *stand_in.wheels])


def _offer(recipe: Recipe, origin: str) -> Any:
    """The part of the recipe that names what `origin` has; None if it has nothing."""
    return recipe.stand_in if origin == STAND_IN else getattr(recipe.source, origin)


def _pin(recipe: Recipe, origin: str) -> str:
    assert recipe.source
    pin = pin_of(recipe.source)
    if origin == STAND_IN:
        return f"{pin} as {stand_in_pin(recipe.stand_in)}" if recipe.stand_in else ""
    archive = getattr(recipe.source, origin) if origin in ("debian", "pypi") else None
    return f"{pin} as {archive.identity}" if archive else pin


def _spellings(recipe: Recipe, origin: str) -> list[str]:
    """The pin, and how earlier records and mirrors have it: with the credentials in its URL."""
    assert recipe.source
    pin, source = _pin(recipe, origin), recipe.source
    return list(dict.fromkeys([pin, pin.replace(source.address, source.git, 1) if source.git else pin]))


class Fetcher:
    def __init__(
        self,
        workspace: Workspace,
        store: Store,
        origins: list[str],
        mirror: BinaryCache | None,
        cache: BinaryCache | None,
        emit: Emit,
        debian_mirror: str | None = None,
    ) -> None:
        self._workspace = workspace
        self._store = store
        self._origins = origins
        self._mirror = mirror
        self._cache = cache
        self._emit = emit
        self._records: dict[str, Record] = {}
        self._this_run: dict[str, tuple[str, bool]] = {}  # so that recipes that share a branch ask for it once
        self._debian = Debian(store.root / "apt", debian_mirror)

    def fetched(self, name: str, recipe: Recipe) -> Fetched | None:
        if not (found := self._recorded(name)) or not recipe.source or found.pin != _pin(recipe, found.origin):
            return None
        return None if found.origin == "git" and recipe.source.submodules and not found.upstream else found

    def _recorded(self, name: str) -> Fetched | None:
        if name not in self._records:
            self._records.setdefault(name, read_record(self._workspace.record("fetched", name)))
        return Fetched(**self._records[name]) if self._records[name] else None

    def _record(self, name: str, found: Fetched) -> Fetched:
        write_record(self._workspace.record("fetched", name), asdict(found))
        self._records[name] = asdict(found)
        return found

    def fetch(self, name: str, recipe: Recipe, origins: list[str], by_choice: bool) -> Fetched:
        """Tries each of `origins`. A ref that can move is always asked for again."""
        source = recipe.source
        assert source
        own = "url" if source.url else "git"
        url = upstream.locate(source.git, self._workspace) if source.git else source.url or ""
        if url and upstream.is_local(url) and own not in origins and not by_choice:
            origins = [own, *origins]
        transfer = self._transfer(name)
        transfer.log.unlink(missing_ok=True)

        def note(origin: str, commit: str, can_move: bool) -> Fetched:
            theirs = stored.upstream_commit(self._store, commit, source) if origin == "git" else ""
            return self._record(name, Fetched(_pin(recipe, origin), origin, commit, by_choice, can_move, theirs))

        old = None if self.fetched(name, recipe) else self._recorded(name)
        is_unreviewed = old and old.origin in origins and old.pin in _spellings(recipe, old.origin)
        if old and is_unreviewed and (commit := self._reviewed(old.commit, source, old.origin)):
            return note(old.origin, commit, old.can_move)
        reasons = [f"{own}: not among the origins ({', '.join(origins)})"] if url and own not in origins else []
        for origin in origins:
            if commit := self._from_cache(self._mirror, name, recipe, origin):
                return note(origin, commit, origin == "git")
        reasons += [f"mirror: it is not in {self._mirror.backend}"] if self._mirror else []
        for origin in origins:
            try:
                commit = self._from_cache(self._cache, name, recipe, origin)
                commit, can_move = (commit, False) if commit else self._from(origin, recipe, url, transfer)
            except Unavailable as refusal:
                reasons.append(f"{origin}: {refusal.message}")
                continue
            if commit:
                if url and own in origins[: origins.index(origin)]:
                    why = next(why for why in reasons if why.startswith(own))
                    self._emit(Notice(f"{name} comes from {origin}. {why}"))
                return note(origin, commit, can_move)
        raise BabsError(
            Reason.DOWNLOAD_FAILED,
            "no origin serves its source" + "".join(f"\n  {reason}" for reason in reasons),
            f"Check the network or proxy and the `origins` setting, then run `babs fetch {name}`. Log: {transfer.log}",
        )

    def fetched_packages(self, name: str, packages: list[CondaPackage]) -> Fetched | None:
        found = self._recorded(name)
        return found if found and found.pin == conda.pin_of(packages) and self._if_stored(found.commit) else None

    def fetch_packages(self, name: str, packages: list[CondaPackage]) -> Fetched:
        """conda-forge's packages, still packed, as one commit."""
        pin, transfer = conda.pin_of(packages), self._transfer(name)
        transfer.log.unlink(missing_ok=True)

        def get(repository: Path, folder: Path) -> tuple[str, bool]:
            conda.download(packages, folder, transfer)
            return archives.commit_folder(folder, Git.init(repository), pin), False

        caches = filter(None, (self._mirror, self._cache))
        commit = next(filter(None, (pull_source(each, self._store, name, CONDA_FORGE, pin) for each in caches)), None)
        try:
            commit = commit or self._once(digest([pin]), get, self._if_stored, transfer)[0]
        except Unavailable as refusal:
            instead = ", or set `toolchain: source` to compile it" * (name == LLVM)
            advice = f"Check the network or proxy{instead}. Log: {transfer.log}"
            raise BabsError(Reason.DOWNLOAD_FAILED, f"conda-forge: {refusal.message}", advice) from None
        return self._record(name, Fetched(pin, CONDA_FORGE, commit, by_choice=False))

    def wheel_folder(self, requirement: str, python: Python) -> Path:
        return self._store.root / "wheels" / digest([requirement, python.abi])

    def fetch_wheel(self, name: str, requirement: str, python: Python) -> None:
        folder, caches = self.wheel_folder(requirement, python), filter(None, (self._mirror, self._cache))
        if not folder.exists() and not any(pull_wheel(each, self._store, requirement, folder) for each in caches):
            self._emit(Started(name, "fetch"))
            with self._store.temp_for(folder) as temp:
                pypi.wheel(requirement, python, temp, self._transfer(name))

    def _transfer(self, name: str) -> Transfer:
        return Transfer(name, self._workspace.log(name, "fetch"), self._emit)

    def _reviewed(self, commit: str | None, source: Source, origin: str) -> str | None:
        commit = self._if_stored(commit)
        return stored.reviewed(self._store, commit, source) if commit and origin == "git" else commit

    def _if_stored(self, commit: str | None) -> str | None:
        return commit if commit and self._store.repository(commit).exists() else None

    def _from_cache(self, cache: BinaryCache | None, name: str, recipe: Recipe, origin: str) -> str | None:
        source = recipe.source
        assert source
        if not cache or not _offer(recipe, origin):
            return None
        commits = (pull_source(cache, self._store, name, origin, pin) for pin in _spellings(recipe, origin))
        return next(filter(None, (self._reviewed(commit, source, origin) for commit in commits)), None)

    def _from(self, origin: str, recipe: Recipe, url: str, transfer: Transfer) -> tuple[str | None, bool]:
        """The commit that `origin` gives, and whether it can move. None if the recipe has no such origin."""
        source = recipe.source
        assert source
        if not (pin := _offer(recipe, origin)):
            return None, False

        def from_git(repository: Path, folder: Path) -> tuple[str, bool]:
            remote = upstream.Upstream(source, url, transfer, only_local="git" not in self._origins)
            if source.only:
                return self._from_shared_clone(remote, repository)
            commit, can_move = remote.fetch(folder if source.submodules else repository)
            return remote.flatten(Git(folder), commit, Git.init(repository)) if source.submodules else commit, can_move

        def from_url(repository: Path, folder: Path) -> tuple[str, bool]:
            root = archives.unpacked_root(download.archive(source, self._workspace, folder, transfer))
            return archives.commit_folder(root, Git.init(repository), f"The archive {source.sha256}"), False

        def from_archive(repository: Path, folder: Path) -> tuple[str, bool]:
            get = self._debian.source if origin == "debian" else pypi.sdist
            root = archives.unpacked_root(get(pin, folder, transfer), pin.subdir)
            for index, (place, part) in enumerate(sorted(getattr(pin, "fill", {}).items())):
                (own := folder / f"part{index}").mkdir()
                archives.fill(root, place, get(part, own, transfer), part.subdir)
            message = f"{pin.package} {pin.version}, from {origin}"
            return archives.commit_folder(root, Git.init(repository), message), False

        def from_packages(repository: Path, folder: Path) -> tuple[str, bool]:
            (root := folder / "unpacked").mkdir()
            for package in pin.packages:
                self._debian.unpack_binary(package, folder, root, transfer)
            return archives.commit_folder(root, Git.init(repository), stand_in_pin(pin)), False

        if origin == "git":
            what, get_it = [url, pin_of(source)], from_git
        elif origin == "url":
            what, get_it = [origin, pin_of(source)], from_url
        elif origin == STAND_IN:
            what, get_it = [stand_in_pin(pin)], from_packages
        elif pin.equals(source.ref):
            what, get_it = [pin.identity], from_archive
        else:
            raise Unavailable(f"it has {pin.version}, which is not '{source.ref}'")
        return self._once(digest(what), get_it, lambda commit: self._reviewed(commit, source, origin), transfer)

    def _once(
        self,
        key: str,
        get: Callable[[Path, Path], tuple[str, bool]],
        review: Callable[[str | None], str | None],
        transfer: Transfer,
    ) -> tuple[str, bool]:
        """Downloads what the store lacks. Recipes with the same source wait for each other, and share it."""
        index = self._store.root / "pins" / f"{key}.json"
        with locked(self._store.root / "locks" / key, f"the store to fetch {transfer.name}", self._emit):
            if key in self._this_run:
                return self._this_run[key]
            if commit := review(read_record(index).get("commit")):
                return commit, False
            self._emit(Started(transfer.name, "fetch"))
            with self._store.scratch() as scratch:
                (scratch / "downloads").mkdir()
                commit, can_move = get(scratch / "repository", scratch / "downloads")
                stored.keep(self._store, scratch / "repository/.git", commit)
            if not can_move:
                write_record(index, {"commit": commit})
            self._this_run[key] = commit, can_move
        return commit, can_move

    def _from_shared_clone(self, remote: upstream.Upstream, repository: Path) -> tuple[str, bool]:
        """A monorepo's commit is fetched once, without files. Each recipe then adds those of its own folders."""
        key = digest(["clone", remote.url, remote.source.ref, remote.source.commit])
        clone = self._store.root / "tmp" / key  # `gc` clears that folder
        is_whole = clone / ".git/babs.json"
        with locked(self._store.root / "locks" / key, f"the store to fetch {remote.transfer.name}", self._emit):
            known = read_record(is_whole)
            is_whole.unlink(missing_ok=True)
            if not known or (known["can_move"] and key not in self._this_run):
                self._this_run[key] = remote.fetch(clone)
            commit, can_move = self._this_run.get(key) or (known["commit"], False)
            flat = remote.flatten(Git(clone), commit, Git.init(repository))
            write_record(is_whole, {"commit": commit, "can_move": can_move})
        return flat, can_move
