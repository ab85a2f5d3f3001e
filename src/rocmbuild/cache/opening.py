"""The shared cache and the mirror that the settings name."""

from pathlib import Path

from rocmbuild.cache.backends import Backend, Folder
from rocmbuild.cache.binary_cache import BinaryCache
from rocmbuild.cache.signing import Keys
from rocmbuild.events import Emit, Notice
from rocmbuild.store.artifacts import Store
from rocmbuild.workspace.paths import Workspace
from rocmbuild.workspace.settings import Settings


def open_cache(settings: Settings, workspace: Workspace, store: Store, emit: Emit) -> BinaryCache | None:
    if not settings.cache:
        return None
    backend = _backend_at(settings.cache.removeprefix("file://"), workspace)
    if not isinstance(backend, Folder) and not (settings.trusted_keys or settings.trust_unsigned):
        advice = "Name its signers under `trusted_keys`, or set `trust_unsigned: true` to run whatever is there."
        emit(Notice(f"The cache {backend} is not used, because no key is trusted. {advice}"))
        return None
    trusted = [
        key if key.startswith("ssh-") and " " in key else workspace.resolve(key) for key in settings.trusted_keys
    ]
    signing = workspace.resolve(settings.signing_key) if settings.signing_key else None
    return BinaryCache(backend, Keys(trusted, signing), store, emit)


def _backend_at(location: str, workspace: Workspace) -> Backend:
    if "://" not in location:
        return Folder(workspace.resolve(location))
    from rocmbuild.cache.remote import remote_backend

    return remote_backend(location)


def open_mirror(folder: Path, store: Store, emit: Emit) -> BinaryCache:
    return BinaryCache(Folder(folder), Keys([], None), store, emit)
