"""Fetched sources in a mirror or the shared cache."""

from rocmbuild.cache.binary_cache import BinaryCache, field
from rocmbuild.records import Record, digest
from rocmbuild.store.artifacts import Store
from rocmbuild.store.repositories import write_config
from rocmbuild.store.tree import walk


def pull_source(cache: BinaryCache, store: Store, name: str, key: list[str]) -> Record:
    """Downloads a source into the store and returns its entry, which is empty if the cache lacks it."""
    with cache.tolerating(f"The source of {name} is not taken from"):
        if entry := cache.read("sources", digest(key)):
            commit = field(entry, "commit", "[0-9a-f]{40,64}")
            if not store.repository(commit).exists():
                with store.temp_for(store.repository(commit)) as temp:
                    cache.download(entry.get("parcel", {}), temp)
                    write_config(temp, commit)  # git runs what a repository's settings name
            return entry
    return {}


def push_source(cache: BinaryCache, store: Store, key: list[str], entry: Record) -> None:
    if cache.intact_entry("sources", digest(key)).get("commit") != entry["commit"]:
        repository = store.repository(entry["commit"])
        needed = [path for path in walk(repository) if path.split("/")[0] in ("HEAD", "objects", "refs", "shallow")]
        cache.write("sources", digest(key), entry | {"parcel": cache.upload(repository, needed)})
