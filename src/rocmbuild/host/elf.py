"""Reads the libraries, symbols and versions that an ELF file needs or exports."""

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
    """Returns None for anything but a host program or shared library."""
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


def exports(path: Path) -> list[str] | None:
    """Returns what the linker sees of a shared library: its soname and symbols. Returns None for any other file."""
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    with path.open("rb") as file:
        try:
            elf = ELFFile(file)
            if elf["e_type"] != "ET_DYN" or elf["e_machine"] == "EM_AMDGPU" or any(elf.iter_segments("PT_INTERP")):
                return None
            if not (symbols := elf.get_section_by_name(".dynsym")):
                return None
            tags = [tag for segment in elf.iter_segments("PT_DYNAMIC") for tag in segment.iter_tags()]
            numbers, defined = elf.get_section_by_name(".gnu.version"), elf.get_section_by_name(".gnu.version_d")
            versions = {each["vd_ndx"]: next(names).name for each, names in defined.iter_versions()} if defined else {}
            found = [f"soname {tag.soname}" for tag in tags if hasattr(tag, "soname")]
            for index, symbol in enumerate(symbols.iter_symbols()):
                if symbol["st_shndx"] != "SHN_UNDEF":
                    kind, number = symbol["st_info"], numbers.get_symbol(index)["ndx"] if versions else None
                    # A program copies a variable, so its size counts. A function's does not.
                    size = "" if "FUNC" in kind["type"] else symbol["st_size"]
                    found.append(f"{symbol.name} {versions.get(number, number)} {kind['type']} {kind['bind']} {size}")
        except ELFError:
            return None
    return sorted(found)


def needed_versions(path: Path) -> list[str]:
    """Returns the symbol versions that a file needs from its libraries, such as GLIBC_2.34."""
    from elftools.elf.elffile import ELFFile

    if not read_linkage(path):
        return []
    with path.open("rb") as file:
        section = ELFFile(file).get_section_by_name(".gnu.version_r")
        return [version.name for _, versions in section.iter_versions() for version in versions] if section else []


@cache
def host_libraries() -> dict[str, str]:
    """Maps each library name that the loader knows to its file."""
    listing = output_of("ldconfig", "-p", env={"PATH": f"/usr/sbin:/sbin:{SYSTEM_PATH}"})
    lines = [line for line in listing.splitlines() if " => " in line and "64" in line.partition(" => ")[0].split()[1]]
    return {line.split()[0]: line.partition(" => ")[2] for line in reversed(lines)}
