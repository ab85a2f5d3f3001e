"""The JSON files that babs keeps. Each is replaced whole, and names its format."""

import contextlib
import hashlib
import json
import shutil
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rocmbuild.errors import BabsError, Reason, UsageError

FORMAT = 1

Record = dict[str, Any]


def read_record(path: Path) -> Record:
    """Returns the record at `path`, or an empty one if the file is missing or damaged."""
    try:
        record = json.loads(path.read_text("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    if not isinstance(record, dict) or not isinstance(found := record.pop("format", None), int):
        return {}
    require_format(found, path)
    return record


def require_format(found: int, path: Path) -> None:
    if found > FORMAT:
        raise UsageError(
            Reason.NEWER_FORMAT,
            f"{path} has format {found}, from a newer babs; this one reads format {FORMAT}",
            "Get the newer babs: `git pull` in its checkout, or upgrade it with pip.",
        )


def write_record(path: Path, record: Record) -> None:
    write_whole(path, json.dumps({"format": FORMAT, **record}, sort_keys=True).encode())


def write_disposable(path: Path, record: Record) -> None:
    """Writes a record that only saves time, and so ignores a failure to write it."""
    with contextlib.suppress(OSError):
        write_record(path, record)


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as temp:
        temp.write_bytes(content)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary file to write, which then replaces `path` in one step."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temp = path.with_name(f".{path.name}.{uuid.uuid4().hex[:12]}.draft")
    try:
        yield temp
        if path.exists():
            shutil.copymode(path, temp)
        temp.replace(path)
    finally:
        temp.unlink(missing_ok=True)


def require_replaceable(path: Path, is_ours: Callable[[Path], bool]) -> None:
    """Refuses to overwrite a file that the user named, unless it is empty or an earlier output of this kind."""
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_ours(path))):
        advice = "Name another file, or move that one away."
        raise BabsError(Reason.FILE_EXISTS, f"{path} exists, and is not an earlier output of this command", advice)


def starts_with(path: Path, start: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(start)) == start


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
