"""The host's AMD GPUs, as the kernel shows them. Nothing here opens a GPU."""

import contextlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from rocmbuild.gpu.targets import known_targets, name_of

KFD = Path("/dev/kfd")
TOPOLOGY = Path("/sys/class/kfd/kfd/topology/nodes")
_MISREPORTED = {"gfx1037": "gfx1036", "gfx1105": "gfx1101"}
_LINK_FLAGS_VALID, _LINK_LACKS_ATOMICS = 0b1, 0b1100


@dataclass(frozen=True)
class Card:
    """A display or compute device on the PCI bus."""

    address: str
    device_id: str
    driver: str | None
    target: str | None
    vram: int  # bytes of its own, or set aside by the firmware; 0 if unknown
    gtt: int  # bytes of the system's memory that the kernel would lend it
    mes_firmware: int  # the version of its scheduler's firmware; 0 if unknown


@dataclass(frozen=True)
class Gpu:
    """A GPU that the compute driver, KFD, offers to this process."""

    node: int
    target: str | None
    device_id: str
    render_node: Path
    memory: int
    uuid: str
    has_atomics: bool  # on its link to the CPU
    states_save_area: bool  # the driver gives the size of the memory in which it saves interrupted waves

    @property
    def integrated(self) -> bool:
        return self.target in known_targets() and known_targets()[self.target].integrated


@dataclass(frozen=True)
class Topology:
    gpus: list[Gpu]
    withheld: int  # GPUs that are listed, but were not granted to this container


def cards() -> list[Card]:
    found = []
    for device in sorted(_entries(Path("/sys/bus/pci/devices"))):
        # 0x03 is a display and 0x12 an accelerator; the card's audio function has the same vendor.
        if read_text(device / "vendor") == "0x1002" and read_text(device / "class")[:4] in ("0x03", "0x12"):
            device_id = read_text(device / "device").removeprefix("0x")
            driver = (device / "driver").readlink().name if (device / "driver").is_symlink() else None
            vram, gtt = (_read_number(device / f"mem_info_{kind}_total") for kind in ("vram", "gtt"))
            mes = _read_number(device / "fw_version/mes_fw_version")
            target = _by_core(device) or _by_pci_id(device_id)
            found.append(Card(device.name, device_id, driver, target, vram, gtt, mes))
    return found


def topology() -> Topology:
    gpus, withheld = [], 0
    cpus: set[int] = set()  # the kernel numbers them first
    nodes = [node for node in _entries(TOPOLOGY) if node.name.isdecimal()]
    for node in sorted(nodes, key=lambda node: int(node.name)):
        try:
            facts = _properties(node)
            if facts.get("simd_count"):
                gpus.append(_gpu(node, facts, cpus))
            else:
                cpus.add(int(node.name))
        except PermissionError:
            withheld += 1
    # With no device cgroup, as in rootless podman, every GPU is listed. The runtime skips one with no render node.
    granted = [gpu for gpu in gpus if exists(gpu.render_node)] or gpus
    return Topology(granted, withheld + len(gpus) - len(granted))


def detected_targets() -> list[str]:
    drm = [_by_core(card / "device") for card in _entries(Path("/sys/class/drm"))]
    seen = [gpu.target for gpu in topology().gpus] or [*(card.target for card in cards()), *drm]
    return sorted({target for target in seen if target in known_targets()})


def _gpu(node: Path, facts: dict[str, int], cpus: set[int]) -> Gpu:
    links = [link for link in map(_properties, _entries(node / "io_links")) if link.get("node_to", 0) in cpus]
    link_flags = [link.get("flags", 0) for link in links]
    device_id = f"{facts.get('device_id', 0):04x}"
    version = facts.get("gfx_target_version")
    name = name_of(version // 10000, version // 100 % 100, version % 100) if version else None
    return Gpu(
        node=int(node.name),
        target=_MISREPORTED.get(name, name) if name else _by_pci_id(device_id),
        device_id=device_id,
        render_node=Path(f"/dev/dri/renderD{facts.get('drm_render_minor', 0)}"),
        memory=sum(_properties(bank).get("size_in_bytes", 0) for bank in _entries(node / "mem_banks")),
        uuid=f"GPU-{facts.get('unique_id', 0):016x}",
        has_atomics=not any(flags & _LINK_FLAGS_VALID and flags & _LINK_LACKS_ATOMICS for flags in link_flags),
        states_save_area="cwsr_size" in facts,
    )


def _properties(folder: Path) -> dict[str, int]:
    """Raises PermissionError, which is how the driver answers for a GPU that was not granted."""
    try:
        text = (folder / "properties").read_bytes()
    except PermissionError:
        raise
    except OSError:  # the GPU is being reset or removed
        return {}
    return {name.decode(): int(value) for name, value in re.findall(rb"(?m)^(\w+) (\d+)$", text)}


def _by_core(device: Path) -> str | None:
    version = ".".join(read_text(device / "ip_discovery/die/0/GC/0" / part) for part in ("major", "minor", "revision"))
    return next((name for name, target in known_targets().items() if version in target.gc_versions), None)


def _by_pci_id(device_id: str) -> str | None:
    return next((name for name, target in known_targets().items() if device_id in target.pci_ids), None)


def read_text(path: Path) -> str:
    """A small file of the kernel's; empty if it cannot be read."""
    with contextlib.suppress(OSError):
        return path.read_text("utf-8", "replace").strip()
    return ""


def exists(path: Path) -> bool:
    """Unlike Path.exists, it raises nothing behind a closed folder, or where a security module refuses."""
    return os.path.exists(path)  # noqa: PTH110


def _read_number(path: Path) -> int:
    with contextlib.suppress(ValueError):
        return int(read_text(path), 0)
    return 0


def _entries(folder: Path) -> list[Path]:
    with contextlib.suppress(OSError):
        return list(folder.iterdir())
    return []
