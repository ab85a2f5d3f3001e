"""The GPU code in a ROCm install, a wheel or a single library."""

import re
import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from rocmbuild.gpu.code_objects import MAGICS, targets_in
from rocmbuild.gpu.targets import serves

Opener = Callable[[], AbstractContextManager[IO[bytes]]]

# Tensile's kernels lie beside the library, and the runtime finds them through this index of each target.
_TENSILE_INDEX = re.compile(r"TensileLibrary(?:_lazy)?_(gfx[\w-]+?)(?:-xnack[+-])?\.(?:dat|yaml)")
_CANDIDATE = re.compile(r".*\.(so(\.[\w.-]+)?|hipfb|co|hsaco)")


@dataclass
class Inventory:
    libraries: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    unreadable: dict[str, str] = field(default_factory=dict)

    def missing(self, library: str, targets: list[str]) -> list[str]:
        """Returns those of `targets` that the library holds no code for."""
        held = self.libraries[library]
        return [target for target in targets if target not in held and not any(serves(code, target) for code in held)]


def take_inventory(path: Path) -> Inventory:
    inventory = Inventory()
    for name, opener in _files(path):
        file = PurePosixPath(name)
        if index := _TENSILE_INDEX.fullmatch(file.name):
            inventory.libraries[f"{file.parent} (Tensile)"].add(index[1])
        elif (_CANDIDATE.fullmatch(file.name) and "library" not in file.parent.parts) or name == path.name:
            try:
                with opener() as content:
                    if name == path.name and not content.read(32).startswith(MAGICS):
                        raise ValueError("not a program, shared library or wheel; unpack it, and name the folder")
                    content.seek(0)
                    if targets := targets_in(content):
                        inventory.libraries[name] = targets
            except (ValueError, OSError, zipfile.BadZipFile) as error:
                inventory.unreadable[name] = str(error)
    return inventory


def _files(path: Path) -> Iterator[tuple[str, Opener]]:
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            if file.is_file() and not file.is_symlink():
                yield str(file.relative_to(path)), partial(_opened, file)
    elif path.suffix in (".whl", ".zip"):
        with zipfile.ZipFile(path) as wheel:
            for name in sorted(wheel.namelist()):
                yield name, partial(_extracted, wheel, name)
    else:
        yield path.name, partial(_opened, path)
        beside = path.parent / path.name.removeprefix("lib").partition(".")[0]
        for file in sorted(beside.glob("**/library/Tensile*")):
            yield str(file.relative_to(path.parent)), partial(_opened, file)


def _opened(path: Path) -> IO[bytes]:
    return path.open("rb")


@contextmanager
def _extracted(wheel: zipfile.ZipFile, name: str) -> Iterator[IO[bytes]]:
    """Opens a copy of a zip member, because seeking backwards in the member would inflate it again."""
    with wheel.open(name) as member, tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(member, copy)
        copy.seek(0)
        yield copy
