"""The one HTTP client, for sources and for the shared cache."""

import base64
import re
from http.client import HTTPResponse
from typing import IO
from urllib.error import URLError
from urllib.parse import unquote_to_bytes
from urllib.request import Request, urlopen

IDLE_SECONDS = 60  # a transfer may take any time while bytes move


def open_url(url: str, method: str = "GET", body: IO[bytes] | None = None, **headers: str) -> HTTPResponse:
    """A login in the URL is sent to that host alone, and not to one that it redirects to."""
    start, login, rest = re.findall(r"^(\w+://)(?:([^/]*)@)?(.*)", url)[0]
    try:
        request = Request(start + rest, body, {"User-Agent": "babs", **headers}, method=method)
        if login:
            pair = base64.b64encode(unquote_to_bytes(login if ":" in login else f"{login}:"))
            request.add_unredirected_header("Authorization", f"Basic {pair.decode()}")
        return urlopen(request, timeout=IDLE_SECONDS)  # type: ignore[no-any-return]
    except ValueError:  # its message may quote a password
        raise URLError("it is not a valid URL; percent-encode signs such as / ? # in a password") from None
