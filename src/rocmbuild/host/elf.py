"""What an ELF file asks of the loader."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rocmbuild.host.process import SYSTEM_PATH, output_of

MAGIC = b"\x7fELF"


@dataclass(frozen=True)
class Linkage:
    needed: list[str]
    run_paths: list[str]
    executable_stack: bool


def read_linkage(path: Path) -> Linkage | None:
    """None for anything but a host program or shared library."""
    from elftools.common.exceptions import ELFError
    from elftools.elf.constants import P_FLAGS
    from elftools.elf.elffile import ELFFile

    with path.open("rb") as file:
        if file.read(4) != MAGIC:
            return None
        try:
            elf = ELFFile(file)
            if elf["e_type"] not in ("ET_DYN", "ET_EXEC") or elf["e_machine"] == "EM_AMDGPU":
                return None
            tags = [tag for segment in elf.iter_segments("PT_DYNAMIC") for tag in segment.iter_tags()]
            stacks = [segment["p_flags"] & P_FLAGS.PF_X for segment in elf.iter_segments("PT_GNU_STACK")]
            is_library = elf["e_type"] == "ET_DYN" and not any(elf.iter_segments("PT_INTERP"))
        except ELFError:
            return None
    paths = [getattr(tag, "runpath", "") or getattr(tag, "rpath", "") for tag in tags]
    return Linkage(
        needed=[tag.needed for tag in tags if hasattr(tag, "needed")],
        run_paths=[folder for listed in paths for folder in listed.split(":") if folder],
        executable_stack=is_library and any(stacks),
    )


@cache
def host_libraries() -> dict[str, str]:
    """The file behind each library name that the loader knows."""
    listing = output_of("ldconfig", "-p", env={"PATH": f"/usr/sbin:/sbin:{SYSTEM_PATH}"})
    lines = [line for line in listing.splitlines() if " => " in line and "64" in line.partition(" => ")[0].split()[1]]
    return {line.split()[0]: line.partition(" => ")[2] for line in reversed(lines)}
