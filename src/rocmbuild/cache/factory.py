"""The shared cache and the mirror that the settings name."""

from pathlib import Path

from rocmbuild.cache.backends import Backend, Folder
from rocmbuild.cache.binary_cache import BinaryCache
from rocmbuild.cache.signing import Keys
from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.events import Emit, Notice
from rocmbuild.model.settings import Settings
from rocmbuild.store.artifacts import Store
from rocmbuild.workspace.paths import Workspace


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


def warn_of_missing_folder(cache: BinaryCache | None, emit: Emit) -> None:
    """Warns if the cache's folder is missing, because an unmounted share would look like an empty cache."""
    if cache and isinstance(cache.backend, Folder) and not cache.backend.exists():
        emit(Notice(f"The cache {cache.backend} is not a folder here. `babs build --push` makes it."))


def require_pushable(settings: Settings, cache: BinaryCache | None) -> None:
    if not settings.cache:
        raise UsageError(Reason.NO_CACHE, "--push needs a shared cache", "Set `cache:` in babs.yaml, or add --cache.")
    if not cache:
        raise BabsError(Reason.PUSH_FAILED, "--push cannot use a cache for which no key is trusted")
    if not cache.keys.trusts_own_signature:
        advice = "Set `signing_key` to the private half of one of `trusted_keys`."
        raise UsageError(Reason.BAD_KEY, "what --push adds would be refused by your own `trusted_keys`", advice)
