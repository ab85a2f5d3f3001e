"""Known faults of particular chips, their firmware and their driver. A small kernel passes in spite of them."""

from collections.abc import Iterator

from rocmbuild.diagnose import driver
from rocmbuild.diagnose.finding import Finding
from rocmbuild.gpu.detect import Card, Gpu
from rocmbuild.gpu.targets import target_warnings

_MES_THAT_HANGS = 0x83


def check_errata(gpu: Gpu, card: Card | None) -> Iterator[Finding]:
    for warning in target_warnings([gpu.target or ""]):
        advice = (
            "No cure is known, so do not trust its results. Vulkan avoids that queue, and llama.cpp can use Vulkan."
        )
        yield Finding("unreliable-gpu", "error", warning, advice, "vulkaninfo --summary")
    # Distributions backport the fix, so the kernel's version does not tell. The fix also added this property.
    if gpu.target == "gfx1151" and not gpu.states_save_area and driver.saves_waves():
        seen = "This kernel sets aside too little memory to save the registers of gfx1151 when it interrupts its work."
        advice = "Small programs pass, but real ones crash or hang. Use Linux 6.18.4 or later."
        yield Finding("save-area-too-small", "error", seen, advice, "uname -r")
    if gpu.target in ("gfx1150", "gfx1151") and card and card.mes_firmware == _MES_THAT_HANGS:
        seen = f"The {gpu.target} runs version {_MES_THAT_HANGS:#x} of the MES firmware, which hangs in compute work."
        advice = (
            "That version came with linux-firmware 20251125, and was withdrawn. "
            "Install a later linux-firmware, rebuild the initramfs, and reboot."
        )
        command = f"cat /sys/bus/pci/devices/{card.address}/fw_version/mes_fw_version"
        yield Finding("firmware-hangs", "error", seen, advice, command)
    if gpu.target == "gfx1103" and driver.saves_waves():
        seen = "Owners of gfx1103 (Radeon 780M) report that it resets under sustained load."
        advice = "If yours does, add amdgpu.cwsr_enable=0 to the kernel's command line and reboot. This shows resets:"
        yield Finding("resets-under-load", "warning", seen, advice, "sudo journalctl -k -g 'GPU reset'")
    if gpu.target == "gfx803":
        seen = "Owners of gfx803 report that printf in a kernel hangs, and that reusing freed memory corrupts results."
        advice = (
            "Do not call printf in a kernel. The runtime that babs builds delays the reuse, but that cure has not been "
            "tried on a real card. This command checks the libraries' results on yours:"
        )
        yield Finding("polaris-faults", "warning", seen, advice, "babs test")
