"""Names for what --force sets aside. A time or a process id can repeat, so each name is checked to be free."""

import itertools
import os
import time
from pathlib import Path


def move_aside(file: Path) -> Path:
    """Renames the file to NAME.replaced, or else to NAME.2.replaced and so on. Returns the new path."""
    return file.rename(_first_free(file, ".replaced"))


def new_backup_folder(parent: Path, prefix: str = "") -> Path:
    """Makes an empty folder that is named after the current time."""
    folder = _first_free(parent / f"{prefix}{time.strftime('%Y%m%d-%H%M%S')}")
    folder.mkdir(parents=True)
    return folder


def _first_free(path: Path, suffix: str = "") -> Path:
    names = itertools.chain([path.name], (f"{path.name}.{number}" for number in itertools.count(2)))
    return next(free for name in names if not os.path.lexists(free := path.with_name(name + suffix)))
