"""The cards on the PCI bus, their driver, their link to the CPU, and the memory of integrated GPUs."""

from collections.abc import Iterator
from pathlib import Path

from rocmbuild.diagnose.finding import DRIVER_LOG, Finding, Severity
from rocmbuild.gpu.detect import KFD, Card, Gpu, Topology

_LITTLE_MEMORY = 2 << 30
_PAGE = 4096


def is_wsl() -> bool:
    return Path("/dev/dxg").exists() and not KFD.exists()


def check_cards(cards: list[Card], topology: Topology) -> Iterator[Finding]:
    if is_wsl():
        advice = "This SDK needs Linux's own amdgpu driver. Build here if you like, and run it on native Linux."
        yield Finding("wsl", "error", "This is WSL, which has /dev/dxg and no /dev/kfd.", advice, "uname -r")
        return
    if not (cards or topology.gpus or topology.withheld or KFD.exists()):
        advice = "Building needs none. If there is a card, check its seat and the firmware's settings."
        yield Finding("no-amd-gpu", "error", "No AMD GPU is on the PCI bus.", advice, "lspci -nn -d 1002:")
    offered = {gpu.device_id for gpu in topology.gpus}
    severity: Severity = "warning" if topology.gpus else "error"
    for card in cards:
        name = f"The AMD GPU at {card.address} ({card.target or '1002:' + card.device_id})"
        if not card.driver:
            seen = f"{name} has no driver; it needs amdgpu."
            advice = (
                "Load it. If that fails, take `nomodeset` off the kernel's command line, "
                "and update the kernel and its firmware."
            )
            yield Finding("no-driver", severity, seen, advice, "sudo modprobe amdgpu")
        elif card.driver != "amdgpu":
            seen = f"{name} is held by {card.driver}."
            advice = "Give the card to amdgpu; a kernel parameter or a file in /etc/modprobe.d chose the other driver."
            yield Finding("other-driver", severity, seen, advice, f"lspci -k -s {card.address}")
        elif card.device_id not in offered and not topology.withheld:
            seen = f"{name} is not offered by the compute driver, KFD."
            advice = (
                'This card needs PCIe atomics. If the kernel\'s log says "PCI rejects atomics", '
                "use a slot wired to a CPU that has them."
                if card.target == "gfx803"
                else "The card may be too old, too new for this kernel, or in a slot without PCIe atomics. "
                "The kernel's log says which."
            )
            yield Finding("kfd-unsupported", severity, seen, advice, DRIVER_LOG)


def check_atomics(gpus: list[Gpu]) -> Iterator[Finding]:
    for gpu in gpus:
        if not gpu.has_atomics:
            seen = f"The link from the {gpu.target or 'GPU'} (KFD node {gpu.node}) to the CPU has no PCIe atomics."
            advice = (
                'Kernels that use printf, assert or malloc fail with "hostcall not supported"; others run. '
                "Use a slot wired to the CPU. A virtual machine must pass atomics through."
            )
            yield Finding("no-pcie-atomics", "warning", seen, advice, "sudo lspci -vv | grep -E '^[0-9a-f]|AtomicOps'")


def check_integrated_memory(gpu: Gpu, cards: list[Card]) -> Iterator[Finding]:
    """KFD offers either what the firmware set aside (VRAM), or what the kernel lends of the system's memory (GTT)."""
    vram, gtt = next(((card.vram, card.gtt) for card in cards if card.device_id == gpu.device_id), (0, 0))
    seen = f"The integrated GPU ({gpu.target}) may use {_size(gpu.memory)}"
    if gpu.memory < 0.8 * vram:
        seen += f", although the firmware set aside {_size(vram)}."
        advice = (
            "The kernel offers only its limit for shared memory. Use Linux 6.16.9 or later. Or set little aside in the "
            f"firmware, and raise that limit with ttm.pages_limit={vram // _PAGE} on the kernel's command line."
        )
        yield Finding("integrated-gpu-kernel-limit", "warning", seen, advice, "uname -r")
    elif gtt > vram and gpu.memory > 0.9 * gtt:
        seen += " of the system's memory, which is the kernel's limit."
        advice = "ttm.pages_limit on the kernel's command line sets it, in pages of 4 KiB; amdgpu.gttsize overrides it."
        if gpu.memory < _LITTLE_MEMORY:
            yield Finding("integrated-gpu-kernel-limit", "warning", seen, advice, "cat /proc/cmdline")
        else:
            yield Finding("integrated-gpu-memory", "ok", seen, advice)
    elif gpu.memory < _LITTLE_MEMORY:
        advice = (
            "Raise the UMA frame buffer size in the firmware's settings. "
            "From Linux 6.10 on it can borrow system memory too."
        )
        command = "systemctl reboot --firmware-setup"
        yield Finding("integrated-gpu-little-memory", "warning", f"{seen} only.", advice, command)


def _size(count: int) -> str:
    return f"{count >> 20} MiB" if count < _LITTLE_MEMORY else f"{count / 2**30:.1f} GiB"
