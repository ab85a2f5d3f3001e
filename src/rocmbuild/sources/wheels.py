"""The wheels of pinned Python requirements, each in a folder of the store."""

from dataclasses import dataclass
from pathlib import Path

from rocmbuild.cache.binary_cache import BinaryCache
from rocmbuild.events import Finished, Started
from rocmbuild.host.tools import Python
from rocmbuild.records import digest
from rocmbuild.sources.fetcher import Fetcher
from rocmbuild.sources.origins import pypi


@dataclass(frozen=True)
class Wheels:
    fetcher: Fetcher
    name: str  # of the recipe that needs them
    pins: list[str]
    python: Python | None

    @property
    def folders(self) -> dict[str, Path]:
        python, root = self.python, self.fetcher.store.root / "wheels"
        return {pin: root / digest([pin, python.abi]) for pin in self.pins} if python else {}

    def fetch(self, python_root: Path | None) -> dict[str, Path]:
        """`python_root` is the artifact that holds the Python, where that is not the host's."""
        fetcher = self.fetcher
        for pin, folder in self.folders.items():
            for cache in (fetcher.mirror, fetcher.cache):
                if cache and not folder.exists():
                    self._pull(cache, pin, folder)
        missing = {pin: folder for pin, folder in self.folders.items() if not folder.exists()}
        if self.python and missing:
            fetcher.emit(Started(self.name, "fetch"))
            for pin, folder in missing.items():
                with fetcher.store.temp_for(folder) as temp:
                    pypi.wheel(pin, (python_root or Path()) / self.python.path, temp, fetcher.transfer(self.name))
            fetcher.emit(Finished(self.name, ""))
        return self.folders

    def push(self, cache: BinaryCache) -> None:
        for pin, folder in self.folders.items():
            if not cache.intact_entry("wheels", folder.name):
                cache.write("wheels", folder.name, {"pin": pin, "parcel": cache.upload(folder)})

    def _pull(self, cache: BinaryCache, pin: str, folder: Path) -> None:
        with cache.tolerating(f"{pin} is not taken from"):
            if entry := cache.read("wheels", folder.name):
                with self.fetcher.store.temp_for(folder) as temp:
                    cache.download(entry.get("parcel", {}), temp)
