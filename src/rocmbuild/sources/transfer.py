"""What the origins share: a logged download that is tried again when the connection drops, and heeds a throttle."""

import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from rocmbuild.errors import BabsError, Reason, disk_full, without_credentials
from rocmbuild.events import Emit, Progressed, Started
from rocmbuild.host.process import run_logged, stopping, tail
from rocmbuild.model.source import public_url
from rocmbuild.store.artifacts import Store

T = TypeVar("T")

_PAUSES = (0.5, 2)
_NETWORK_TROUBLE = re.compile(
    r"resolv(e|ing|ution)|[Ff]ailed to connect|(unable|not|n't) (to )?connect"
    r"|[Cc]onnection (refused|reset|closed|failed|broken)|Broken pipe"
    r"|timed out|unreachable|No route|RPC failed|early EOF|disconnect|hung up|Empty reply|Recv failure|transfer closed"
    r"|too slow|CONNECT tunnel|from proxy|\b(TLS|SSL)\b|gnutls|returned error: (403|5\d\d)|  5\d\d  |IncompleteRead"
    r"|HTTP/?2|\b[Pp]roxy\b|certificate|CERTIFICATE|  40[78]  "
    # git's word for any failure of HTTP itself, unless the server has answered for good
    r"|fatal: unable to access(?!.*returned error: (400|401|404|410))"
)
_NAMES = r"'[^' ]*'|ref \S+|\w+://\S+|^(Collecting|Get:|Processing|Cloning).*"  # these may hold any word
# With a reason before it, this is a missing repository or key. As git's first words, the server hung up.
_GIT_MET_THE_END = "fatal: Could not read from remote repository"
_THROTTLE = re.compile(r"temporarily limiting|rate limit|(error:|Error|HTTP) 429")
_LOGIN = re.compile(r"could not read (Username|Password)|Authentication failed|(error:|Error|HTTP) 401")

_closed_until: dict[str, float] = {}  # by host, the time that its Retry-After named


class Unavailable(BabsError):
    """An origin cannot serve this source now. `until` is when it said that it would."""

    def __init__(self, reason: str, until: float = 0) -> None:
        super().__init__(Reason.DOWNLOAD_FAILED, reason)
        self.until = until


class NetworkTrouble(Unavailable):
    """A failure that may be over in a moment."""


@dataclass(frozen=True)
class Transfer:
    name: str
    log: Path
    store: Store
    emit: Emit

    def retrying(self, attempt: Callable[[], T]) -> T:
        for pause in _PAUSES:
            try:
                return attempt()
            except NetworkTrouble:
                self.emit(Started(self.name, "fetch again"))
                stopping.wait(pause)
        return attempt()

    def run(
        self,
        command: Sequence[str | Path],
        cwd: Path,
        env: Mapping[str, str] | None = None,
        on_failure: Callable[[str], None] = lambda output: None,
    ) -> str | None:
        """Returns None on success, and else the command's output. Raises Unavailable if the network keeps failing."""

        def attempt() -> str | None:
            start = self.log.stat().st_size if self.log.exists() else 0
            try:
                status = run_logged(
                    command, self.log, cwd, {**(env or os.environ), "LC_ALL": "C"}, self.progress
                ).status
            finally:
                self._hide_credentials()
            if not status:
                return None
            output = tail(self.log, min(8000, self.log.stat().st_size - start)).decode(errors="replace")
            if "No space left" in output:
                raise disk_full(f"cannot download {self.name}")
            on_failure(output)
            if trouble := network_trouble(output, status):
                raise NetworkTrouble(trouble)
            return output

        return self.retrying(attempt)

    def require(self, command: Sequence[str | Path], cwd: Path) -> None:
        if output := self.run(command, cwd):
            raise Unavailable(complaint_in(output))

    def _hide_credentials(self) -> None:
        text = self.log.read_bytes().decode("latin-1") if self.log.exists() else ""
        if (hidden := without_credentials(text)) != text:
            self.log.write_bytes(hidden.encode("latin-1"))

    def progress(self, done: int, total: int) -> None:
        self.emit(Progressed(self.name, done, total))


def require_turn(url: str) -> None:
    """Refuses to ask a host before the time that it named."""
    host = _host_of(url)
    if (seconds := (until := _closed_until.get(host, 0)) - time.time()) > 0:
        raise Unavailable(f"{host} is limiting downloads, and asks to wait for {seconds:.0f} more seconds", until)


def check_throttle(url: str, answer: str, headers: str) -> None:
    """Raises Unavailable if a server's refusal is a throttle or a demand for a login."""
    from email.utils import mktime_tz, parsedate_tz

    host = _host_of(url)
    for value in re.findall(r"(?i)\bRetry-After: *([^\r\n]+)", headers)[-1:]:
        date = parsedate_tz(value)
        _closed_until[host] = time.time() + max(1, int(value)) if value.isdecimal() else mktime_tz(date) if date else 0
        require_turn(url)
    if _THROTTLE.search(answer):
        raise Unavailable(f"{host} is limiting downloads for now; try again later")
    if _LOGIN.search(answer):
        raise Unavailable(
            f"{host} asks for a login, because {public_url(url)} is private or missing, or to limit anonymous downloads"
        )


def _host_of(url: str) -> str:
    return public_url(url).split("://")[-1].partition("/")[0]


def network_trouble(output: str, status: int) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    if not lines:  # SIGPIPE, for one
        return f"it ended with status {status} and no message"
    if lines[0].startswith(_GIT_MET_THE_END):
        return lines[0]
    return next((line for line in lines if _NETWORK_TROUBLE.search(re.sub(_NAMES, "", line))), "")


def complaint_in(output: str) -> str:
    lines = [line for line in output.splitlines() if line.strip()] or ["no reason given"]
    return next((line for line in lines if re.match(r"(?i)fatal:|error:|E:", line)), lines[-1]).strip()
