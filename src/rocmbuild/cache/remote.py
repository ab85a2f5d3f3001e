"""Cache backends at a URL: HTTP through urllib, SSH through OpenSSH's sftp, and S3 and the rest through fsspec."""

import contextlib
import re
import shutil
import subprocess
import threading
import uuid
from collections.abc import Iterator
from functools import cached_property
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urlsplit

from rocmbuild.cache.backends import Backend, Forbidden, Unreachable
from rocmbuild.errors import BabsError, Reason, UsageError, only_host, without_credentials
from rocmbuild.extras import extra_module, lacking_extra
from rocmbuild.host import http

_ssh_connections = threading.Semaphore(4)  # sshd starts to drop logins when ten are under way


def remote_backend(url: str) -> Backend:
    scheme = url.partition("://")[0].lower()
    return (Http if scheme in ("http", "https") else Ssh if scheme in ("ssh", "sftp") else Fsspec)(url)


class _Remote:
    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")
        try:
            self._parts = urlsplit(self._url)
            self._port = self._parts.port
        except ValueError:  # its message quotes what may be a password
            advice = "Check the host and port, and percent-encode signs such as / ? # in a password."
            raise UsageError(Reason.WRONG_CALL, f"cache: {self} is not a valid URL", advice) from None

    def __str__(self) -> str:
        return only_host(self._url)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self._url,)  # a connection does not travel to a worker

    def _refuse_password(self, advice: str) -> None:
        if self._parts.password:
            raise UsageError(Reason.WRONG_CALL, f"cache: {self} has a password, which it cannot use", advice)

    def _describe(self, error: object) -> str:
        """Returns an error's text without the URL's secrets, which libraries may quote."""
        text = without_credentials(str(error))
        for secret in filter(None, (self._parts.password, self._parts.query, self._parts.path.removeprefix("/~"))):
            for spelling in (secret, unquote(secret), quote(secret)):
                text = text.replace(spelling, "***")
        return text


class Http(_Remote):
    def get(self, name: str, local: Path) -> None:
        with local.open("wb") as file, self._request("GET", name) as response:
            shutil.copyfileobj(response, file)
            if response.length:
                raise HTTPException("the download was cut short")

    def size(self, name: str) -> int:
        with self._request("HEAD", name) as response:
            return int(response.headers.get("Content-Length", -1))

    def put(self, local: Path, name: str) -> None:
        headers = {"Content-Length": str(local.stat().st_size), "Content-Type": "application/octet-stream"}
        with local.open("rb") as file, self._request("PUT", name, file, **headers):
            pass

    @contextlib.contextmanager
    def _request(self, method: str, name: str, body: IO[bytes] | None = None, **headers: str) -> Iterator[HTTPResponse]:
        path = quote(f"{self._parts.path.rstrip('/')}/{name}", safe="/%:@+,=")
        try:
            with http.open_url(self._parts._replace(path=path).geturl(), method, body, **headers) as response:
                yield response
        except (OSError, HTTPException) as error:
            if body:  # a server that refuses uploads may still be read
                raise OSError(self._describe(error)) from None
            if isinstance(error, HTTPError) and error.code in (HTTPStatus.NOT_FOUND, HTTPStatus.FORBIDDEN):
                raise (Forbidden if error.code == HTTPStatus.FORBIDDEN else FileNotFoundError)(name) from None
            raise Unreachable(self, self._describe(error)) from None


class Ssh(_Remote):
    """Runs OpenSSH's sftp, which handles host keys, logins and jump hosts. An SFTP-only account is enough."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._refuse_password("Log in with a key instead; `ssh-copy-id HOST` sets that up.")
        self._root = PurePosixPath(re.sub(r"^/~(/|$)", "", unquote(self._parts.path)))

    def get(self, name: str, local: Path) -> None:
        self._sftp(("get", self._root / name, local))

    def size(self, name: str) -> int:
        return int(self._sftp(("ls -ln", self._root / name)).splitlines()[-1].split()[4])

    def put(self, local: Path, name: str) -> None:
        target = self._root / name
        temp = target.with_name(f".{target.name}.{uuid.uuid4().hex[:12]}.draft")
        folders = [("-mkdir", folder) for folder in reversed(target.parents)]  # the dash lets a command fail
        self._sftp(*folders, ("put", local, temp), ("rename", temp, target))

    def _sftp(self, *commands: tuple[object, ...]) -> str:
        batch = "".join(" ".join([str(verb), *map(_sftp_word, paths)]) + "\n" for verb, *paths in commands)
        options = {"ConnectTimeout": http.IDLE_SECONDS, "ServerAliveInterval": http.IDLE_SECONDS // 3}
        login = self._parts.netloc if self._port is None else self._parts.netloc.rpartition(":")[0]
        command = ["sftp", "-b", "-", *(f"-o{name}={value}" for name, value in options.items())]
        command += [*(["-P", str(self._port)] if self._port else []), "--", unquote(login)]
        try:
            with _ssh_connections:
                done = subprocess.run(command, input=batch, capture_output=True, errors="replace", check=False)
        except FileNotFoundError:
            raise Unreachable(self, "OpenSSH's sftp is not installed") from None
        lines = [
            line.strip(". ") for line in done.stderr.splitlines() if not re.search("mkdir|^Connection closed$", line)
        ]
        complaint = self._describe("; ".join(lines[-2:]))
        if not done.returncode:
            return done.stdout
        if not done.stdout:  # it echoes each command, once it is logged in
            raise Unreachable(self, complaint)
        if re.search(r"""^(File|Can't ls:) ".*" not found""", done.stderr, re.MULTILINE):
            raise FileNotFoundError(complaint)
        raise OSError(complaint)


def _sftp_word(path: object) -> str:
    text = str(path).replace("\n", " ")
    return re.sub(r"[^\w/.]", r"\\\g<0>", text if text.startswith("/") else f"./{text}")


class Fsspec(_Remote):
    def __init__(self, url: str) -> None:
        super().__init__(url)
        if self._parts.scheme == "s3":
            self._refuse_password("Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY instead.")

    def get(self, name: str, local: Path) -> None:
        with self._open(name) as (system, path):
            system.get_file(path, str(local))

    def size(self, name: str) -> int:
        with self._open(name) as (system, path):
            return int(system.size(path))

    def put(self, local: Path, name: str) -> None:
        try:
            with self._open(name) as (system, path):
                system.put_file(str(local), path)
        except Forbidden:
            raise PermissionError("writing to it is denied") from None

    @cached_property
    def _connection(self) -> tuple[Any, str]:
        try:
            system, root = extra_module("fsspec", "cache").url_to_fs(self._url, use_listings_cache=False)
        except ImportError as error:
            raise lacking_extra("cache") from error
        return system, root

    @contextlib.contextmanager
    def _open(self, name: str) -> Iterator[tuple[Any, str]]:
        try:
            system, root = self._connection
            yield system, f"{root}/{name}"
        except BabsError:
            raise
        except Exception as error:  # each file system has its own kinds
            code = _s3_code(error)
            if code in ("AccessDenied", "403"):  # a wrong or expired key has other codes
                raise Forbidden(name) from None
            if isinstance(error, FileNotFoundError) and code != "NoSuchBucket":
                raise FileNotFoundError(name) from None
            raise Unreachable(self, self._describe(error)) from None


def _s3_code(error: Exception) -> str | None:
    response = getattr(error.__cause__, "response", None)
    return response.get("Error", {}).get("Code") if isinstance(response, dict) else None
