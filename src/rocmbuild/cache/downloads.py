"""Sources and wheels in a mirror or the shared cache."""

from pathlib import Path

from rocmbuild.cache.binary_cache import BinaryCache, field
from rocmbuild.records import digest
from rocmbuild.store.artifacts import Store
from rocmbuild.store.tree import walk


def bare_config(commit: str) -> str:
    """All the settings of a stored repository. The length of its commit's id gives its object format."""
    sha256 = "repositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"
    return "[core]\nbare = true\n" + (sha256 if len(commit) == 64 else "")


def pull_source(cache: BinaryCache, store: Store, name: str, origin: str, pin: str) -> str | None:
    """The commit that the cache has for a pin, now in the store."""
    with cache.tolerating(f"The source of {name} is not taken from"):
        if entry := cache.read("sources", digest([origin, pin])):
            commit = field(entry, "commit", "[0-9a-f]{40,64}")
            if not store.repository(commit).exists():
                with store.temp_for(store.repository(commit)) as temp:
                    cache.download(entry.get("parcel", {}), temp)
                    (temp / "config").write_text(bare_config(commit))  # git runs what a repository's settings name
            return commit
    return None


def push_source(cache: BinaryCache, store: Store, origin: str, pin: str, commit: str) -> None:
    if cache.sound_entry("sources", name := digest([origin, pin])).get("commit") != commit:
        repository = store.repository(commit)
        needed = [path for path in walk(repository) if path.split("/")[0] in ("HEAD", "objects", "refs", "shallow")]
        cache.write(
            "sources",
            name,
            {"pin": pin, "commit": commit, "parcel": cache.upload(repository, needed)},
        )


def pull_wheel(cache: BinaryCache, store: Store, requirement: str, folder: Path) -> bool:
    with cache.tolerating(f"{requirement} is not taken from"):
        if entry := cache.read("wheels", folder.name):
            with store.temp_for(folder) as temp:
                cache.download(entry.get("parcel", {}), temp)
    return folder.exists()


def push_wheel(cache: BinaryCache, requirement: str, folder: Path) -> None:
    if not cache.sound_entry("wheels", folder.name):
        cache.write("wheels", folder.name, {"pin": requirement, "parcel": cache.upload(folder)})
