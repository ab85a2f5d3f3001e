"""Standard streams that a reader may close, as `babs build | head` does, without ending the command."""

import errno
import io
import locale
import os
import sys
from typing import Any, TextIO


class _ForgivingOutput(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EIO, errno.EBADF):  # EIO: the terminal has gone
                raise
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())  # for the programs that babs starts, too
            return len(data)


def _encoding(stream: TextIO | None) -> str:
    """Returns the terminal's encoding, which is still the locale's after babs has restarted in UTF-8 mode."""
    if "utf8" in sys._xoptions:
        return locale.nl_langinfo(locale.CODESET)
    return stream.encoding if stream else "utf-8"


def reopen() -> None:
    # A closed one gets /dev/null, or the next file that is opened would take its number.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(
            io.BufferedWriter(_ForgivingOutput(number, "w", closefd=False)),
            encoding=_encoding(old),
            errors="backslashreplace",
            line_buffering=True,
        )
        for number, old in ((1, sys.stdout), (2, sys.stderr))
    )
