"""What the origins share: a logged download that is tried again when the connection drops."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocmbuild.errors import BabsError, Reason, disk_full, without_credentials
from rocmbuild.events import Emit, Progressed, Started
from rocmbuild.host.process import run_logged, stopping, tail

PAUSES = (0.5, 2, None)
_NETWORK_TROUBLE = re.compile(
    r"resolv(e|ing|ution)|[Ff]ailed to connect|(unable|not|n't) (to )?connect"
    r"|[Cc]onnection (refused|reset|closed|failed|broken)|Broken pipe"
    r"|timed out|unreachable|No route|RPC failed|early EOF|disconnect|hung up|Empty reply|Recv failure|transfer closed"
    r"|too slow|CONNECT tunnel|from proxy|\b(TLS|SSL)\b|gnutls|returned error: (403|429|5\d\d)|  5\d\d  |IncompleteRead"
    r"|HTTP/?2|\b[Pp]roxy\b|certificate|CERTIFICATE|  40[78]  "
    # git's word for any failure of HTTP itself, unless the server has answered for good
    r"|fatal: unable to access(?!.*returned error: (400|401|404|410))"
)
_NAMES = r"'[^' ]*'|ref \S+|\w+://\S+|^(Collecting|Get:|Processing|Cloning).*"  # these may hold any word
# With a reason before it, this is a missing repository or key. As git's first words, the server hung up.
_GIT_MET_THE_END = "fatal: Could not read from remote repository"


class Unavailable(BabsError):
    """An origin cannot serve this source now, so the next one may."""

    def __init__(self, reason: str) -> None:
        super().__init__(Reason.DOWNLOAD_FAILED, reason)


@dataclass(frozen=True)
class Transfer:
    name: str
    log: Path
    emit: Emit

    def run(self, command: Sequence[str | Path], cwd: Path, env: Mapping[str, str] | None = None) -> str | None:
        """None on success, else what the command said. Raises Unavailable if the network keeps failing."""
        variables = {**(env or os.environ), "LC_ALL": "C"}
        for pause in PAUSES:
            start = self.log.stat().st_size if self.log.exists() else 0
            try:
                status = run_logged(command, self.log, cwd, variables, self.progress).status
            finally:
                self._hide_credentials()
            if not status:
                return None
            said = tail(self.log, min(8000, self.log.stat().st_size - start)).decode(errors="replace")
            if "No space left" in said:
                raise disk_full(f"cannot download {self.name}")
            if not (trouble := network_trouble(said, status)):
                return said
            if pause:
                self.emit(Started(self.name, "fetch again"))
                stopping.wait(pause)
        raise Unavailable(trouble)

    def _hide_credentials(self) -> None:
        text = self.log.read_bytes().decode("latin-1") if self.log.exists() else ""
        if (hidden := without_credentials(text)) != text:
            self.log.write_bytes(hidden.encode("latin-1"))

    def progress(self, done: int, total: int) -> None:
        self.emit(Progressed(self.name, done, total))


def network_trouble(said: str, status: int) -> str:
    lines = [line.strip() for line in said.splitlines() if line.strip()]
    if not lines:  # SIGPIPE, for one
        return f"it ended with status {status} and no message"
    if lines[0].startswith(_GIT_MET_THE_END):
        return lines[0]
    return next((line for line in lines if _NETWORK_TROUBLE.search(re.sub(_NAMES, "", line))), "")


def complaint_in(said: str) -> str:
    lines = [line for line in said.splitlines() if line.strip()] or ["no reason given"]
    return next((line for line in lines if re.match(r"(?i)fatal:|error:|E:", line)), lines[-1]).strip()
