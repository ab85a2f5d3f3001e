"""An archive on a web server or on the local disk."""

import shutil
from pathlib import Path
from urllib.parse import unquote

from rocmbuild.errors import BabsError, Reason, Stopped
from rocmbuild.host.process import stopping
from rocmbuild.model.source import Archive, public_url
from rocmbuild.sources.archives import require_sha256
from rocmbuild.sources.origins.base import ArchiveOrigin
from rocmbuild.sources.transfer import NetworkTrouble, Transfer, Unavailable, check_throttle, require_turn
from rocmbuild.workspace.paths import Workspace

_MAY_PASS = (403, 407, 408)  # as do a server's own errors


class Url(ArchiveOrigin):
    name = "url"

    def __init__(self, archive: Archive, ref: str | None, workspace: Workspace) -> None:
        super().__init__(archive, ref)
        self._workspace = workspace
        self.is_local = not archive.url.startswith(("http://", "https://"))
        self.provenance["archive"] = public_url(archive.url)

    def get(self, archive: Archive, folder: Path, transfer: Transfer) -> Path:
        url, file = archive.url, folder / "archive"
        if not url:
            raise Unavailable(f"{archive.package}, named under `fill`, has no `url`")
        if url.startswith(("http://", "https://")):
            transfer.retrying(lambda: _download(url, file, transfer))
        else:
            path = self._workspace.resolve(unquote(url.removeprefix("file://")) if url.startswith("file://") else url)
            if not path.is_file():
                raise BabsError(Reason.NO_FILE, f"{path} is not a file", "Check `source.url`.")
            shutil.copyfile(path, file)
        with file.open("rb") as content:
            if content.read(100).lstrip().lower().startswith((b"<!doctype html", b"<html")):
                raise Unavailable(f"{public_url(url)} is a web page, as when a network or a server wants a login")
        return require_sha256(file, archive.sha256, public_url(url)) if archive.sha256 else file


def _download(url: str, file: Path, transfer: Transfer) -> None:
    from http.client import HTTPException
    from urllib.error import HTTPError, URLError

    from rocmbuild.host.http import open_url

    require_turn(url)
    try:
        with open_url(url) as answer, file.open("wb") as output:
            size = answer.length
            while chunk := answer.read1(1 << 20):
                if stopping.is_set():
                    raise Stopped
                output.write(chunk)
                transfer.progress(output.tell(), size or output.tell())
            if size not in (None, output.tell()):
                raise ConnectionError("the connection closed early")
    except HTTPError as error:
        answer_text = f"{public_url(url)}: {error}"
        check_throttle(url, f"{error}\n{error.read(2000).decode(errors='replace')}", str(error.headers))
        if error.code >= 500 or error.code in _MAY_PASS:
            raise NetworkTrouble(answer_text) from None
        raise BabsError(Reason.FETCH_FAILED, answer_text, "Check `source.url`.") from None
    except (URLError, HTTPException, ConnectionError, TimeoutError) as error:
        raise NetworkTrouble(f"{public_url(url)}: {getattr(error, 'reason', None) or error}") from None
