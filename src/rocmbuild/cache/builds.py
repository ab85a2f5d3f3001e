"""Build results in the shared cache."""

from pathlib import Path

from packaging.version import Version

from rocmbuild.cache.binary_cache import BinaryCache, Refused, field
from rocmbuild.events import Emit, Started
from rocmbuild.host import machine
from rocmbuild.records import Record
from rocmbuild.store.artifacts import Artifact, Result, Store


def find_result(cache: BinaryCache, name: str, key: str) -> Result | None:
    """Returns the cache's result for a key, if this host can run it."""
    with cache.tolerating(f"{name} is not taken from"):
        if entry := cache.read("keys", key):
            result = _result_in(entry)
            if Version(glibc := field(entry, "glibc", r"\d+(\.\d+)*")) > Version(machine.glibc()):
                raise Refused(f"this host lacks version {glibc} of the C library")
            if lacking := [path for path in result.host_needs if not Path(path).exists()]:
                raise Refused(f"this host lacks {', '.join(lacking)}")
            return result
    return None


def _result_in(entry: Record) -> Result:
    host_needs, rebuilt = entry.get("host_needs"), entry.get("rebuilt")
    if not (isinstance(host_needs, list) and isinstance(rebuilt, int)):
        raise Refused("its entry is damaged")
    return Result(
        field(entry, "artifact", r"\w+"), field(entry, "interface", r"\w+"), list(map(str, host_needs)), rebuilt
    )


def pull_result(cache: BinaryCache, store: Store, name: str, key: str, emit: Emit) -> Artifact | None:
    emit(Started(name, "fetch"))
    with cache.tolerating(f"{name} is not taken from"):
        entry = cache.read("keys", key)
        return pull_artifact(cache, store, _result_in(entry).artifact, entry.get("parcel", {}))
    return None


def pull_artifact(cache: BinaryCache, store: Store, artifact_id: str, archive: Record) -> Artifact:
    if artifact := store.get(artifact_id):
        return artifact
    with store.scratch() as folder:
        cache.download(archive, folder)
        if (artifact := store.add(folder)).id != artifact_id:
            raise Refused("its files are another artifact's")
    return artifact


def has_passed(cache: BinaryCache, name: str, checks_record: Path) -> bool:
    with cache.tolerating(f"The checks of {name} are not taken from"):
        return bool(cache.read("checked", checks_record.stem))
    return False


def push_result(
    cache: BinaryCache, name: str, key: str, result: Result, artifact: Artifact, checks_record: Path, emit: Emit
) -> None:
    """Pushes a result. An artifact already under the key stays, unless it is damaged or this is a later rebuild."""
    rebuilt = cache.intact_entry("keys", key).get("rebuilt")
    if not isinstance(rebuilt, int) or rebuilt < result.rebuilt:
        emit(Started(name, "push"))
        archive = cache.upload(artifact.root, artifact.files)
        cache.write("keys", key, {**vars(result), "recipe": name, "glibc": machine.glibc(), "parcel": archive})
    if checks_record.exists() and not cache.intact_entry("checked", checks_record.stem):
        cache.write("checked", checks_record.stem, {"recipe": name})
