"""The shared cache and the mirror that the settings name."""

from pathlib import Path

from rocmbuild.cache.backends import Folder, Remote
from rocmbuild.cache.binary_cache import BinaryCache
from rocmbuild.cache.signing import Keys
from rocmbuild.events import Emit, Notice
from rocmbuild.store.artifacts import Store
from rocmbuild.workspace.paths import Workspace
from rocmbuild.workspace.settings import Settings


def open_cache(settings: Settings, workspace: Workspace, store: Store, emit: Emit) -> BinaryCache | None:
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
    return BinaryCache(place, Keys(trusted, signing), store, emit)


def open_mirror(folder: Path, store: Store, emit: Emit) -> BinaryCache:
    return BinaryCache(Folder(folder), Keys([], None), store, emit)
