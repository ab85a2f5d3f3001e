"""The cards on the PCI bus, their driver, their link to the CPU, and the memory of integrated GPUs."""

from collections.abc import Iterator
from pathlib import Path

from rocmbuild.diagnose.driver import missing_driver
from rocmbuild.diagnose.finding import DRIVER_LOG, Finding, Severity
from rocmbuild.gpu.detect import KFD, Card, Gpu, Topology, exists

_LITTLE_MEMORY = 2 << 30
_PAGE = 4096


def check_cards(cards: list[Card], topology: Topology) -> Iterator[Finding]:
    if exists(Path("/dev/dxg")) and not exists(KFD):
        advice = "This SDK needs Linux's own amdgpu driver. You can build it here, but must run it on native Linux."
        yield Finding("wsl", "error", "This is WSL, which has /dev/dxg and no /dev/kfd.", advice, "uname -r")
        return
    if not (cards or topology.gpus or topology.withheld or exists(KFD)):
        advice = "A build does not need one. If this host has a card, check that it is seated and enabled in the BIOS."
        yield Finding("no-amd-gpu", "error", "No AMD GPU is on the PCI bus.", advice, "lspci -nn -d 1002:")
    offered = {gpu.device_id for gpu in topology.gpus}
    severity: Severity = "warning" if topology.gpus or topology.withheld else "error"
    if driverless := [f"the {_name(card)}" for card in cards if not card.driver]:
        yield missing_driver(" or ".join(driverless), severity)
    for card in cards:
        if card.driver not in (None, "amdgpu"):
            seen = f"The {_name(card)} is held by {card.driver}."
            advice = "Give the card to amdgpu. A kernel parameter or a file in /etc/modprobe.d chose the other driver."
            yield Finding("other-driver", severity, seen, advice, f"lspci -k -s {card.address}")
        elif card.driver and card.device_id not in offered and not topology.withheld:
            seen = f"The {_name(card)} is not offered by the compute driver, KFD."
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


def check_integrated_memory(gpu: Gpu, card: Card | None) -> Iterator[Finding]:
    """KFD offers either what the firmware set aside (VRAM), or what the kernel lends of the system's memory (GTT)."""
    vram, gtt = (card.vram, card.gtt) if card else (0, 0)
    seen = f"The integrated GPU ({gpu.target}) may use {_size(gpu.memory)}"
    if gpu.memory < 0.8 * vram:
        seen += f", although the firmware set aside {_size(vram)}."
        advice = (
            "This kernel offers only as much as its limit for shared memory. Use Linux 6.18.4 or later. Or set little "
            f"memory aside in the firmware, and add ttm.pages_limit={vram // _PAGE} to the kernel's command line."
        )
        yield Finding("integrated-gpu-kernel-limit", "warning", seen, advice, "uname -r")
    elif gtt > vram and gpu.memory > 0.9 * gtt:
        seen += " of the system's memory, which is the kernel's limit."
        advice = "The kernel parameter ttm.pages_limit sets it, in pages of 4 KiB, unless amdgpu.gttsize is also given."
        if gpu.memory < _LITTLE_MEMORY:
            yield Finding("integrated-gpu-kernel-limit", "warning", seen, advice, "cat /proc/cmdline")
        else:
            yield Finding("integrated-gpu-memory", "ok", seen, advice)
    elif gpu.memory < _LITTLE_MEMORY:
        advice = (
            "Raise the UMA frame buffer size in the firmware's settings. "
            "Since Linux 6.10, the GPU can also borrow the system's memory."
        )
        command = "systemctl reboot --firmware-setup"
        yield Finding("integrated-gpu-little-memory", "warning", f"{seen} only.", advice, command)


def _name(card: Card) -> str:
    return f"AMD GPU at {card.address} ({card.target or '1002:' + card.device_id})"


def _size(count: int) -> str:
    return f"{count >> 20} MiB" if count < _LITTLE_MEMORY else f"{count / 2**30:.1f} GiB"
