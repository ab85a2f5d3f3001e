"""The `url` origin: a tar archive on a web server or on the local disk."""

import base64
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

from rocmbuild.errors import BabsError, Reason, Stopped, without_credentials
from rocmbuild.events import Started
from rocmbuild.host.process import stopping
from rocmbuild.model.source import Source
from rocmbuild.sources.transfer import PAUSES, Transfer, Unavailable
from rocmbuild.store.tree import sha256_of
from rocmbuild.workspace.paths import Workspace

_STALL_SECONDS = 120
_MAY_PASS = (403, 407, 408, 429)  # as do a server's own errors


def archive(source: Source, workspace: Workspace, folder: Path, transfer: Transfer) -> Path:
    url, file = source.url or "", folder / "archive"
    if url.startswith(("http://", "https://")):
        _download(url, file, transfer)
    else:
        path = workspace.resolve(unquote(urlsplit(url).path) if url.startswith("file://") else url)
        if not path.is_file():
            raise BabsError(Reason.NO_FILE, f"{path} is not a file", "Check `source.url`.")
        shutil.copyfile(path, file)
    if (found := sha256_of(file)) != source.sha256:
        message = f"{without_credentials(url)} has the SHA-256 {found}, not the recipe's {source.sha256}"
        raise BabsError(Reason.DOWNLOAD_HASH_MISMATCH, message, "Check `source.url` and `source.sha256`.")
    return file


def _download(url: str, file: Path, transfer: Transfer) -> None:
    import http.client
    import urllib.error
    import urllib.request

    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    request = urllib.request.Request(parts._replace(netloc=host).geturl(), headers={"User-Agent": "babs"})
    if login:
        secret = base64.b64encode(unquote(login if ":" in login else f"{login}:").encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {secret}")
    for pause in PAUSES:
        try:
            with urllib.request.urlopen(request, timeout=_STALL_SECONDS) as answer, file.open("wb") as output:
                size = answer.length
                while chunk := answer.read1(1 << 20):
                    if stopping.is_set():
                        raise Stopped
                    output.write(chunk)
                    transfer.progress(output.tell(), size or output.tell())
                if size in (None, output.tell()):
                    return
                trouble = "the connection closed early"
        except urllib.error.HTTPError as error:
            trouble = str(error)
            if error.code < 500 and error.code not in _MAY_PASS:
                message = f"cannot fetch {without_credentials(url)}: {error}"
                raise BabsError(Reason.FETCH_FAILED, message, "Check `source.url`.") from None
        except (urllib.error.URLError, http.client.HTTPException, ConnectionError, TimeoutError) as error:
            trouble = str(getattr(error, "reason", None) or type(error).__name__)
        if pause:
            transfer.emit(Started(transfer.name, "fetch again"))
            stopping.wait(pause)
    raise Unavailable(f"{without_credentials(url)}: {trouble}")
