"""Which targets a file holds GPU code for.

clang puts one offload bundle per source file in the ELF section `.hip_fatbin`, with zeros between them.
A bundle's magic also occurs inside payloads, so bundles are walked by their sizes and never searched for.
"""

import io
import struct
import sys
import zlib
from collections.abc import Iterator
from typing import IO

from rocmbuild.host.elf import MAGIC as ELF

_PLAIN = b"__CLANG_OFFLOAD_BUNDLE__"
_COMPRESSED = b"CCOB"
MAGICS = (ELF, _PLAIN, _COMPRESSED)  # how the files start that `targets_in` can read
_SIZE_FIELDS = {1: "<I8x", 2: "<I12x", 3: "<Q16x"}  # by version; from 2 on, the first is the whole bundle's size
_CHUNK = 1 << 16


def targets_in(file: IO[bytes]) -> set[str]:
    """Target ids such as `gfx90a:xnack-`. Raises ValueError for a damaged file."""
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    head = file.read(len(_PLAIN))
    try:
        if head.startswith(ELF):
            section = ELFFile(file).get_section_by_name(".hip_fatbin")
            if not section or section["sh_type"] == "SHT_NOBITS":
                return set()
            start, end = section["sh_offset"], section["sh_offset"] + section["sh_size"]
        elif head.startswith((_PLAIN, _COMPRESSED)):
            start, end = 0, file.seek(0, io.SEEK_END)
        else:
            return set()
        ids = set(_bundle_ids(file, start, end))
    except (ELFError, struct.error, KeyError, OverflowError, zlib.error) as error:
        raise ValueError(f"its GPU code cannot be read: {error}") from error
    return {name.partition("amdhsa-")[2].lstrip("-") for name in ids if "amdgcn-amd-amdhsa-" in name}


def _bundle_ids(file: IO[bytes], position: int, end: int) -> Iterator[str]:
    while position < end:
        file.seek(position)
        head = file.read(min(_CHUNK, end - position))
        if head.startswith(_PLAIN):
            ids, size = _entries(head)
        elif head.startswith(_COMPRESSED):
            ids, size = _compressed_entries(file, position, head)
        else:
            ids, size = [], len(head) - len(head.lstrip(b"\0"))
        if not size:
            raise ValueError(f"its GPU code cannot be read: no bundle at byte {position}")
        yield from ids
        position += size


def _entries(bundle: bytes) -> tuple[list[str], int]:
    (count,) = struct.unpack_from("<Q", bundle, len(_PLAIN))
    ids, position, size = [], len(_PLAIN) + 8, 0
    for _ in range(count):
        offset, length, id_length = struct.unpack_from("<3Q", bundle, position)
        position += 24 + id_length
        ids.append(bundle[position - id_length : position].decode(errors="replace"))
        size = max(size, position, offset + length)
    return ids, size


def _compressed_entries(file: IO[bytes], start: int, head: bytes) -> tuple[list[str], int]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    version, method = struct.unpack_from("<HH", head, len(_COMPRESSED))
    (size,) = struct.unpack_from(_SIZE_FIELDS[version], head, 8)
    file.seek(start + 8 + struct.calcsize(_SIZE_FIELDS[version]))
    inflater = zstd.ZstdDecompressor() if method else zlib.decompressobj()
    table = b""
    # Version 1 states no size, so only reading to the end of its stream finds the next bundle.
    while not inflater.eof and (version == 1 or len(table) < _CHUNK) and (chunk := file.read(_CHUNK)):
        try:
            table += inflater.decompress(chunk)[: _CHUNK - len(table)]
        except zstd.ZstdError as error:
            raise ValueError(f"its GPU code cannot be read: {error}") from error
    return _entries(table)[0], size if version > 1 else file.tell() - len(inflater.unused_data) - start
