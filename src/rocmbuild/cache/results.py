"""What a build takes from the shared cache, and gives to it or to a mirror."""

from pathlib import Path

from packaging.version import Version

from rocmbuild.build.wheels import requirements
from rocmbuild.cache import sources as shelved
from rocmbuild.cache.backends import Folder
from rocmbuild.cache.binary_cache import BinaryCache, Refused, field
from rocmbuild.errors import Reason, UsageError
from rocmbuild.events import Notice, Started
from rocmbuild.execute.results import Result
from rocmbuild.execute.session import HOST, Session
from rocmbuild.host import machine
from rocmbuild.records import Record
from rocmbuild.store.artifacts import Artifact, Store


def offer(session: Session, name: str, key: str) -> Record:
    """The cache's entry for a key, if this host can run what it names."""
    if cache := session.cache:
        with cache.tolerating(f"{name} is not taken from"):
            entry = cache.read("keys", key)
            if entry and (lack := _what_the_host_lacks(entry)):
                session.emit(Notice(f"{name} is not taken from {cache.place}: this host lacks {lack}."))
            else:
                return entry
    return {}


def _what_the_host_lacks(entry: Record) -> str:
    if Version(glibc := field(entry, "glibc", r"\d+(\.\d+)*")) > Version(machine.glibc()):
        return f"version {glibc} of the C library"
    if not isinstance(entry.get("host_needs"), list):
        raise Refused("its entry is damaged")
    return ", ".join(path for path in map(str, entry["host_needs"]) if not Path(path).exists())


def pull_result(session: Session, name: str, key: str) -> Result | None:
    if (cache := session.cache) and (entry := offer(session, name, key)):
        session.emit(Started(name, "fetch"))
        with cache.tolerating(f"{name} is not taken from"):
            artifact = pull_artifact(cache, session.store, field(entry, "artifact", r"\w+"), entry.get("parcel", {}))
            return Result(artifact, entry["host_needs"])
    return None


def pull_artifact(cache: BinaryCache, store: Store, artifact_id: str, parcel: Record) -> Artifact:
    if artifact := store.get(artifact_id):
        return artifact
    with store.scratch() as folder:
        cache.download(parcel, folder)
        if (artifact := store.add(folder)).id != artifact_id:
            raise Refused("its files are another artifact's")
    return artifact


def has_passed(session: Session, name: str, checks_record: Path) -> bool:
    if cache := session.cache:
        with cache.tolerating(f"The checks of {name} are not taken from"):
            return bool(cache.read("checked", checks_record.stem))
    return False


def note_missing_folder(session: Session) -> None:
    """A share that is not mounted would otherwise pass for an empty cache."""
    if (cache := session.cache) and isinstance(cache.place, Folder) and not cache.place.exists():
        session.emit(Notice(f"The cache {cache.place} is not a folder here. `babs build --push` makes it."))


def require_pushable(session: Session) -> None:
    if not session.settings.cache:
        raise UsageError(Reason.NO_CACHE, "--push needs a shared cache", "Set `cache:` in babs.yaml, or add --cache.")
    if session.cache and session.cache.keys.refuse_their_own:
        advice = "Set `signing_key` to the private half of one of `trusted_keys`."
        raise UsageError(Reason.BAD_KEY, "what --push adds would be refused by your own `trusted_keys`", advice)


def push(session: Session, name: str, key: str, result: Result, checks_record: Path) -> None:
    """The first artifact under a key stays, unless it is damaged."""
    if not (cache := session.cache):
        return
    with cache.tolerating(f"{name} is not pushed to"):
        if not cache.sound_entry("keys", key):
            session.emit(Started(name, "push"))
            artifact = result.artifact
            entry = {"recipe": name, "artifact": artifact.id, "host_needs": result.host_needs, "glibc": machine.glibc()}
            cache.write("keys", key, {**entry, "parcel": cache.upload(artifact.root, artifact.files)})
        if checks_record.exists() and not cache.sound_entry("checked", checks_record.stem):
            cache.write("checked", checks_record.stem, {"recipe": name})
        push_sources(session, cache, name, fixed_only=True)


def push_sources(session: Session, cache: BinaryCache, name: str, fixed_only: bool = False) -> None:
    """A key needs the source, so with these a newcomer asks nobody else. A branch stays its origin's to answer."""
    fetched = session.fetcher.fetched(name, session.catalog.recipes[name])
    if fetched and session.origin(name) != HOST and not (fixed_only and fetched.can_move):
        shelved.push_source(cache, session.store, fetched.origin, fetched.pin, fetched.commit)
    if python := session.python_for([name]):
        for pin in requirements(session.recipe(name)):
            shelved.push_wheel(cache, pin, session.fetcher.wheel_folder(pin, python))
