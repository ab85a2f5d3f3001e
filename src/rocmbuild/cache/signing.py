"""Ed25519 signatures, with the keys that `ssh-keygen -t ed25519` makes."""

import contextlib
from pathlib import Path
from typing import Any

from rocmbuild.errors import Reason, UsageError
from rocmbuild.extras import extra_module

_ADVICE = "`ssh-keygen -t ed25519 -N '' -f NAME` makes the signing key NAME and the trusted key NAME.pub."


class Keys:
    def __init__(self, trusted: list[str | Path], signing: Path | None) -> None:
        """A trusted key is a public key's line or its file."""
        self._trusted = [_load("trusted_keys", key, "Public") for key in trusted]
        self._signing = _load("signing_key", signing, "Private") if signing else None

    @property
    def trusts_own_signature(self) -> bool:
        return self.verify(b"", self.sign(b""))

    def sign(self, message: bytes) -> str:
        return str(self._signing.sign(message).hex()) if self._signing else ""

    def verify(self, message: bytes, signature: str) -> bool:
        for key in self._trusted:
            with contextlib.suppress(extra_module("cryptography.exceptions", "cache").InvalidSignature, ValueError):
                key.verify(bytes.fromhex(signature), message)
                return True
        return not self._trusted


def _load(setting: str, key: str | Path, kind: str) -> Any:
    reader = extra_module("cryptography.hazmat.primitives.serialization", "cache")
    try:
        text = key.read_text(encoding="utf-8-sig").strip().encode() if isinstance(key, Path) else key.encode()
        loaded = reader.load_ssh_public_key(text) if kind == "Public" else reader.load_ssh_private_key(text, None)
    except Exception as error:  # a missing file, a passphrase, another format
        raise UsageError(Reason.BAD_KEY, f"{setting}: cannot read {key}: {error}", _ADVICE) from error
    if "Ed25519" not in type(loaded).__name__:
        raise UsageError(Reason.BAD_KEY, f"{setting}: {key} is not an Ed25519 key", _ADVICE)
    return loaded
