"""How the kernel holds the amdgpu driver, and why a card may be without it."""

from pathlib import Path

from rocmbuild.diagnose.finding import DRIVER_LOG, Finding, Severity
from rocmbuild.gpu.detect import exists, read_text

_MODULE = Path("/sys/module/amdgpu")
_SECURE_BOOT = Path("/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c")


def is_built_in() -> bool:
    """Only a loadable module has an `initstate`."""
    return exists(_MODULE) and not exists(_MODULE / "initstate")


def saves_waves() -> bool:
    """Whether the driver may interrupt a kernel and save its waves, which amdgpu.cwsr_enable=0 turns off."""
    return read_text(_MODULE / "parameters/cwsr_enable") != "0"


def missing_driver(cards: str, severity: Severity) -> Finding:
    """The finding for the cards, named in `cards`, that no driver has taken."""
    seen = f"No driver has taken {cards}"
    if is_built_in():
        advice = (
            "A built-in driver starts before the disks are mounted, so its firmware must be in the kernel "
            "(CONFIG_EXTRA_FIRMWARE) or in the initramfs. The kernel's log names a missing file."
        )
        return Finding("no-driver", severity, f"{seen}, although amdgpu is built into the kernel.", advice, DRIVER_LOG)
    if exists(_MODULE):
        advice = "A firmware file may be missing, or the card may be too new for this kernel. Its log says which."
        return Finding("no-driver", severity, f"{seen}, although amdgpu is loaded.", advice, DRIVER_LOG)
    if _needs_signed_modules():
        seen += ". This kernel loads only signed modules, as it does under Secure Boot."
        advice = (
            'If modprobe says "Key was rejected", your amdgpu is unsigned, as that of amdgpu-dkms is. Remove that '
            "package to use the kernel's own driver, or enrol its key with `mokutil --import`, or turn Secure Boot "
            "off. Otherwise take `nomodeset` off the kernel's command line."
        )
        return Finding("secure-boot", severity, seen, advice, "sudo modprobe amdgpu")
    advice = (
        "Load amdgpu. If that fails, take `nomodeset` off the kernel's command line, "
        "and update the kernel and its firmware."
    )
    return Finding("no-driver", severity, f"{seen}.", advice, "sudo modprobe amdgpu")


def _needs_signed_modules() -> bool:
    lockdown = read_text(Path("/sys/kernel/security/lockdown"))
    return (
        read_text(Path("/sys/module/module/parameters/sig_enforce")) == "Y"
        or any(mode in lockdown for mode in ("[integrity]", "[confidentiality]"))
        or read_text(_SECURE_BOOT).endswith("\1")  # the value follows four bytes of attributes
    )
