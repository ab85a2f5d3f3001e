"""The shared cache and the mirror that the settings name."""

from pathlib import Path

from rocmbuild.events import Emit, Notice
from rocmbuild.store.artifacts import Store
from rocmbuild.store.places import Folder, Remote
from rocmbuild.store.shelf import Shelf
from rocmbuild.store.signing import Keys
from rocmbuild.workspace.paths import Workspace
from rocmbuild.workspace.settings import Settings


def open_cache(settings: Settings, workspace: Workspace, store: Store, emit: Emit) -> Shelf | None:
    if not settings.cache:
        return None
    location = settings.cache.removeprefix("file://")
    place = Remote(location) if "://" in location else Folder(workspace.resolve(location))
    if isinstance(place, Remote) and not (settings.trusted_keys or settings.trust_unsigned):
        advice = "Name its signers under `trusted_keys`, or set `trust_unsigned: true` to run whatever is there."
        emit(Notice(f"The cache {place} is not used, because no key is trusted. {advice}"))
        return None
    trusted = [
        key if key.startswith("ssh-") and " " in key else workspace.resolve(key) for key in settings.trusted_keys
    ]
    signing = workspace.resolve(settings.signing_key) if settings.signing_key else None
    return Shelf(place, Keys(trusted, signing), store, emit)


def open_mirror(folder: Path, store: Store, emit: Emit) -> Shelf:
    return Shelf(Folder(folder), Keys([], None), store, emit)
