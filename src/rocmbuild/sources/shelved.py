"""Sources and wheels on a shelf: a mirror, or the shared cache."""

from pathlib import Path

from rocmbuild.errors import without_credentials
from rocmbuild.records import digest
from rocmbuild.store.artifacts import Store
from rocmbuild.store.shelf import Shelf, field
from rocmbuild.store.tree import walk

_BARE = "[core]\nbare = true\n"


def take_source(shelf: Shelf, store: Store, name: str, origin: str, pin: str) -> str | None:
    """The commit that the shelf has for a pin, now in the store."""
    with shelf.tolerating(f"The source of {name} is not taken from"):
        if entry := shelf.read("sources", digest([origin, pin])):
            commit = field(entry, "commit", "[0-9a-f]{40,64}")
            if not store.repository(commit).exists():
                with store.draft_of(store.repository(commit)) as draft:
                    shelf.download(entry.get("parcel", {}), draft)
                    (draft / "config").write_text(_BARE)  # git runs what a repository's settings name
            return commit
    return None


def give_source(shelf: Shelf, store: Store, origin: str, pin: str, commit: str) -> None:
    if shelf.sound_entry("sources", name := digest([origin, pin])).get("commit") != commit:
        repository = store.repository(commit)
        needed = [path for path in walk(repository) if path.split("/")[0] in ("HEAD", "objects", "refs", "shallow")]
        shelf.write(
            "sources",
            name,
            {"pin": without_credentials(pin), "commit": commit, "parcel": shelf.upload(repository, needed)},
        )


def take_wheel(shelf: Shelf, store: Store, requirement: str, folder: Path) -> bool:
    with shelf.tolerating(f"{requirement} is not taken from"):
        if entry := shelf.read("wheels", folder.name):
            with store.draft_of(folder) as draft:
                shelf.download(entry.get("parcel", {}), draft)
    return folder.exists()


def give_wheel(shelf: Shelf, requirement: str, folder: Path) -> None:
    if not shelf.sound_entry("wheels", folder.name):
        shelf.write("wheels", folder.name, {"pin": requirement, "parcel": shelf.upload(folder)})
