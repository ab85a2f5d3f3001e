"""A patch file. It is read once, so that a run works with one version of it."""

import codecs
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Patch:
    path: Path
    content: bytes

    @classmethod
    def read(cls, path: Path) -> "Patch":
        content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # as PowerShell's `>` writes it
            content = content.decode("utf-16", "replace").encode()
        # git ends its own lines with LF even in a patch for CRLF files, so a CR there came from an editor.
        header = re.search(rb"^(\+\+\+ |diff --git |Subject: ).*", content, re.MULTILINE)
        if header and header[0].endswith(b"\r"):
            content = content.replace(b"\r\n", b"\n")
        return cls(path, content if content.endswith(b"\n") else content + b"\n")

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def description(self) -> bytes:
        """The text before the diff."""
        return re.split(rb"^(?:---|diff )", self.content, maxsplit=1, flags=re.MULTILINE)[0]

    @property
    def diff_digest(self) -> str:
        """A hash that stays the same when only the description changes."""
        return hashlib.sha256(self.content[len(self.description) :]).hexdigest()
