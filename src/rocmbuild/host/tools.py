"""The host's compilers and Python."""

import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import SpecifierSet

from rocmbuild.errors import Reason, UsageError
from rocmbuild.host.process import SYSTEM_PATH, output_of
from rocmbuild.records import digest

PYTHONS = [f"3.{minor}" for minor in range(15, 8, -1)]
_CXX_OF = {"gcc": "g++", "clang": "clang++", "cc": "c++"}


@dataclass(frozen=True)
class Compiler:
    cc: Path
    cxx: Path
    family: str
    version: str
    identity: str


@dataclass(frozen=True)
class Python:
    path: Path  # relative to the SDK, if the SDK holds it
    version: str
    abi: str

    @property
    def site_packages(self) -> str:
        return f"lib/python{self.version}/site-packages"


@dataclass(frozen=True)
class Toolchain:
    compiler: Compiler
    python: Python | None  # only where a recipe needs one


def find_compiler(setting: str | None) -> Compiler | None:
    """Finds the named compiler, or else the system's own, even if an environment such as conda is active."""
    found = shutil.which(setting) if setting else shutil.which("cc", path=SYSTEM_PATH)
    if not found:
        if setting:
            raise UsageError(
                Reason.NO_COMPILER, f"host_compiler: '{setting}' was not found", "Install it, or name another."
            )
        return None
    cc = Path(found).absolute()
    cxx = cc.with_name(re.sub(r"(gcc|clang|cc)(?!.*(cc|clang))", lambda word: _CXX_OF[word[1]], cc.name))
    if not cxx.exists():
        if setting:
            raise UsageError(
                Reason.NO_COMPILER, f"host_compiler: {cc} has no {cxx.name} beside it", "Install that too."
            )
        return None
    banner = output_of(cc, "--version").partition("\n")[0]
    family = "clang" if "clang" in banner else "gcc"
    # What stands in brackets is the packager's revision, which routine updates change.
    numbers = re.search(r" (\d+(\.\d+)+)", re.sub(r"\(.*?\)", "", banner))
    version = numbers[1] if numbers else banner
    return Compiler(cc, cxx, family, version, " ".join([family, version, *map(_wrapper, (cc, cxx))]).strip())


def _wrapper(program: Path) -> str:
    """Returns a hash of the program if it is a wrapper script, because such a script can add any flag."""
    with program.open("rb") as file:
        return digest(file.read().hex())[:8] if file.read(2) == b"#!" else ""


def supported_pythons(versions: str) -> list[str]:
    """Returns the Python versions that satisfy the specifier, the newest first."""
    return list(SpecifierSet(versions).filter(PYTHONS))


def find_python(setting: str | None, versions: str = "") -> Python | None:
    supported = SpecifierSet(versions)
    names = [setting] if setting else ["/usr/bin/python3", *(f"python{version}" for version in PYTHONS)]
    question = (
        "import sys, sysconfig; print(*sys.version_info[:2], sysconfig.get_config_var('SOABI'), sys._base_executable)"
    )
    for name in names if setting else [*names, sys.executable]:
        if answer := output_of(name, "-Ic", question):
            major, minor, abi, path = answer.split(" ", 3)
            if supported.contains(f"{major}.{minor}"):
                return Python(Path(path), f"{major}.{minor}", abi)
    return None
