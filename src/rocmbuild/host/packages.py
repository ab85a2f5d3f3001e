"""Which distribution packages the host lacks, and the one command that installs them."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from rocmbuild.errors import Reason, UsageError, nearest
from rocmbuild.host import apt, machine
from rocmbuild.host.process import SYSTEM_PATH, output_of
from rocmbuild.yamlfile import read_data

LLVM = "llvm-22"


@cache
def _facts() -> Any:
    return read_data(Path(__file__).with_name("packages.yaml"))


def manager() -> str | None:
    release = machine.os_release()
    return _manager_of({release["ID"], *release.get("ID_LIKE", "").split()})


def _manager_of(kin: set[str]) -> str | None:
    return next((name for name, facts in _facts()["managers"].items() if kin & set(facts["distributions"])), None)


def missing(names: Iterable[str]) -> list[str]:
    return sorted(name for name in set(names) if not _present(name))


def _present(name: str) -> bool:
    known = _facts()["packages"].get(name, {})
    if proof := known.get("has"):
        return any(Path("/usr").glob(proof)) if "/" in proof else bool(shutil.which(proof, path=SYSTEM_PATH))
    if not (tool := manager()):
        return True  # there is nobody to ask; the build will tell
    answer = output_of(*_facts()["managers"][tool]["installed"].split(), _own_name(tool, name))
    return answer not in ("", "not-installed", "config-files")


@cache
def is_offered(package: str) -> bool:
    """Asks the package manager about a package, by the distribution's own name for it."""
    return bool((tool := manager()) and output_of(*_facts()["managers"][tool]["offered"].split(), package))


def python_on_offer(versions: list[str]) -> str | None:
    """Returns the first of these Python versions for which the distribution has a package."""
    names = [
        f"python{version}" for version in versions if manager() in _facts()["packages"].get(f"python{version}", {})
    ]
    return next((name for name, own in zip(names, own_names(names), strict=True) if is_offered(own)), None)


def own_names(names: Iterable[str], tool: str | None = None) -> list[str]:
    """Translates babs's names for packages into this distribution's names, or into those for another manager."""
    return [_own_name(tool or manager(), name) for name in names]


def _own_name(tool: str | None, name: str) -> str:
    """Where releases of a distribution differ, the list has several names, and the package manager decides."""
    choices: list[str] = _facts()["packages"].get(name, {}).get(tool, name).split()
    return next(filter(is_offered, choices), choices[0]) if choices[1:] and tool == manager() else choices[0]


def owner_of(file: Path) -> str | None:
    if not (tool := manager()):
        return None
    # Debian lists some files of /usr/lib under /lib.
    real = str(file.resolve())
    answers = (output_of(*_facts()["managers"][tool]["owner"].split(), at) for at in (real, real.removeprefix("/usr")))
    return next((re.split(r"[:,\s]", answer)[0] for answer in answers if answer), None)


def command_in_image(tool: str, own: list[str]) -> str:
    return str(_facts()["managers"][tool]["in_image"]).format(shlex.join(own))


def command_for(distribution: str, names: list[str]) -> str:
    """Returns the install command for another distribution, whose package manager cannot be asked."""
    if not (tool := _manager_of({distribution.lower()})):
        known = [name for facts in _facts()["managers"].values() for name in facts["distributions"]]
        raise UsageError(Reason.UNKNOWN_NAME, f"unknown distribution '{distribution}'", nearest(distribution, known))
    return _command(tool, names, _facts()["managers"][tool]["llvm"][0]["packages"].split(), "sudo ")


def _command(tool: str, names: list[str], llvm: list[str], sudo: str) -> str:
    spelled = [own for name in names for own in (llvm if name == LLVM else [_own_name(tool, name)])]
    install = " && ".join(sudo + step for step in _facts()["managers"][tool]["install"].split(" && "))
    return f"{install} {shlex.join(spelled)}"


@cache
def llvm_on_offer() -> list[str]:
    for offer in _facts()["managers"].get(manager(), {}).get("llvm", []):
        if machine.distribution() in offer.get("also_on", []) or offer["says"] in output_of(*offer["ask"].split()):
            return list(offer["packages"].split())
    return []


def install_command(names: list[str]) -> str | None:
    """Returns the shell command that installs these, or None if babs does not know the package manager."""
    if not (tool := manager()):
        return None
    sudo = "sudo " if os.geteuid() else ""
    command = _command(tool, names, llvm_on_offer() if LLVM in names else [], sudo)
    # Debian 12 has LLVM 22 in its security suite only, which a bare debootstrap root leaves out.
    if LLVM in names and machine.distribution() == "debian 12" and "bookworm-security" not in apt.suites():
        line = f"deb {(apt.debian_mirror() or '').rstrip('/')}-security bookworm-security main"
        return f"echo {shlex.quote(line)} | {sudo}tee /etc/apt/sources.list.d/bookworm-security.list && {command}"
    return command
