"""The places that a source can be downloaded from."""

from rocmbuild.model.settings import Settings
from rocmbuild.model.source import Archive, Packages, Pin
from rocmbuild.sources.origins.base import Origin
from rocmbuild.sources.origins.conda import CondaForge
from rocmbuild.sources.origins.debian import DebianPackages, DebianSources
from rocmbuild.sources.origins.pypi import Pypi
from rocmbuild.sources.origins.repository import Repository
from rocmbuild.sources.origins.url import Url
from rocmbuild.workspace.paths import Workspace


def origins_of(pin: Pin, workspace: Workspace, settings: Settings) -> list[Origin]:
    """In the order of the setting `origins`, after those on the local disk, which are always allowed."""
    if isinstance(pin, Packages):
        return [CondaForge(pin) if pin.conda else DebianPackages(pin, settings.debian_mirror)]
    allowed = settings.origins
    at_urls = [Archive.model_construct(package="", version="", sha256=pin.sha256, ref=pin.ref, url=u) for u in pin.url]
    at_urls += [archive for archive in (pin.debian, pin.pypi) if archive and archive.url]
    origins: list[Origin] = [Repository(pin, workspace, only_local="git" not in allowed)] if pin.git else []
    origins += [Url(archive, pin.ref, workspace) for archive in at_urls]
    origins += [DebianSources(pin.debian, pin.ref, settings.debian_mirror)] if pin.debian else []
    origins += [Pypi(pin.pypi, pin.ref)] if pin.pypi else []
    for origin in origins:
        if not origin.is_local and origin.name not in allowed:
            origin.obstacle = f"not among the origins ({', '.join(allowed)})"
    return sorted(origins, key=lambda origin: allowed.index(origin.name) if origin.name in allowed else -1)
