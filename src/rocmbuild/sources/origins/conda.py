"""conda-forge, through rattler and so through the user's own settings for it."""

import os
import sys
from pathlib import Path

from rocmbuild.events import Notice
from rocmbuild.model.node import CONDA_FORGE, LLVM
from rocmbuild.model.source import Packages
from rocmbuild.sources.archives import commit_folder, require_sha256
from rocmbuild.sources.origins.base import Download, Origin
from rocmbuild.sources.transfer import Transfer, Unavailable

_SECONDS_PER_PACKAGE = 1800


class CondaForge(Origin):
    """The packages stay packed."""

    name = CONDA_FORGE

    def __init__(self, pin: Packages) -> None:
        self._packages = pin.conda
        self.key = [pin.content_id]
        contained = [{"name": each.name, "version": each.version, **each.model_dump()} for each in pin.conda]
        self.provenance = {"version": pin.conda[0].version, "contains": contained}

    def download(self, repository: Path, folder: Path, transfer: Transfer) -> Download:
        transfer.emit(Notice(f"Downloading from conda-forge: {', '.join(each.name for each in self._packages)}."))
        try:
            # In a process of its own, so that it is logged and stopped like any other download.
            transfer.require([sys.executable, "-Im", __name__, *(each.file for each in self._packages)], folder)
        except Unavailable as error:
            if transfer.name == LLVM:
                error.advice = "Check the network or proxy, or set `toolchain: source` to compile it."
            raise
        for each in self._packages:
            require_sha256(folder / Path(each.file).name, each.sha256, each.file)
        return Download(commit_folder(folder, repository, self.key[0]))


async def _save(files: list[str]) -> None:
    from rattler import Channel, Client, Config
    from rattler.package_streaming import download_to_path

    client = Client.from_config(Config.load_from_default_locations("babs"), timeout=_SECONDS_PER_PACKAGE)
    for done, file in enumerate(files):
        print(f"[{done}/{len(files)}] {file}", flush=True)
        await download_to_path(client, Channel("conda-forge").base_url + file, Path(Path(file).name))


if __name__ == "__main__":
    import asyncio

    # It leaves by `_exit`, because rattler's threads can crash Python's own shutdown.
    try:
        asyncio.run(_save(sys.argv[1:]))
    except Exception as error:
        print(f"error: {error}", flush=True)
        os._exit(1)
    os._exit(0)
