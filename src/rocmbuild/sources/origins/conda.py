"""conda-forge, through rattler and so through the user's own settings for it."""

import asyncio
import os
import sys
from pathlib import Path

from rocmbuild.errors import BabsError, Reason
from rocmbuild.events import Notice
from rocmbuild.model.source import CondaPackage
from rocmbuild.sources.transfer import Transfer, Unavailable, complaint_in
from rocmbuild.store.tree import sha256_of

_SECONDS_PER_PACKAGE = 1800


def pin_of(packages: list[CondaPackage]) -> str:
    return " ".join(f"{package.file}={package.sha256}" for package in packages)


def download(packages: list[CondaPackage], folder: Path, transfer: Transfer) -> None:
    transfer.emit(Notice(f"Downloading from conda-forge: {', '.join(package.name for package in packages)}."))
    # In a process of its own, so that it is logged and stopped like any other download.
    if said := transfer.run([sys.executable, "-Im", __name__, *(package.file for package in packages)], folder):
        raise Unavailable(complaint_in(said))
    for package in packages:
        if (found := sha256_of(folder / Path(package.file).name)) != package.sha256:
            message = f"conda-forge's {package.file} has the SHA-256 {found}, not the pinned {package.sha256}"
            raise BabsError(Reason.DOWNLOAD_HASH_MISMATCH, message, "Check your proxy or mirror, and try again.")


async def _save(files: list[str]) -> None:
    from rattler import Channel, Client, Config
    from rattler.package_streaming import download_to_path

    client = Client.from_config(Config.load_from_default_locations("babs"), timeout=_SECONDS_PER_PACKAGE)
    for done, file in enumerate(files):
        print(f"[{done}/{len(files)}] {file}", flush=True)
        await download_to_path(client, Channel("conda-forge").base_url + file, Path(Path(file).name))


if __name__ == "__main__":
    # It leaves by `_exit`, because rattler's threads can crash Python's own shutdown.
    try:
        asyncio.run(_save(sys.argv[1:]))
    except Exception as error:
        print(f"error: {error}", flush=True)
        os._exit(1)
    os._exit(0)
