"""The chain from the PCI bus to device files that this user can open."""

import errno
import grp
import os
import pwd
import shlex
import stat
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.diagnose.finding import Finding, Severity
from rocmbuild.gpu.detect import Card, Topology

KFD = Path("/dev/kfd")
_DRIVER_LOG = "sudo dmesg | grep -iE 'amdgpu|kfd'"


def check_hardware(cards: list[Card], topology: Topology) -> Iterator[Finding]:
    if Path("/dev/dxg").exists() and not KFD.exists():
        advice = "This SDK needs Linux's own amdgpu driver. Build here if you like, and run it on native Linux."
        yield Finding("wsl", "error", "This is WSL, which has /dev/dxg and no /dev/kfd.", advice, "uname -r")
        return
    if not (cards or topology.gpus or topology.withheld or KFD.exists()):
        advice = (
            "A host with no GPU can build the SDK, but not run it. If there is a card, "
            "check its seat and the firmware's settings."
        )
        yield Finding("no-amd-gpu", "error", "No AMD GPU is on the PCI bus.", advice, "lspci -nn -d 1002:")
    in_use = {gpu.device_id for gpu in topology.gpus}
    for card in cards:
        name = f"The AMD GPU at {card.address} ({card.target or '1002:' + card.device_id})"
        severity: Severity = "warning" if topology.gpus else "error"
        if not card.driver:
            advice = (
                "Load it. If that fails, take `nomodeset` off the kernel's command line, "
                "and update the kernel and its firmware."
            )
            yield Finding(
                "no-driver", severity, f"{name} has no driver; it needs amdgpu.", advice, "sudo modprobe amdgpu"
            )
        elif card.driver != "amdgpu":
            advice = (
                "Give the card to amdgpu; a kernel parameter or a file in /etc/modprobe.d has chosen the other driver."
            )
            yield Finding(
                "other-driver", severity, f"{name} is held by {card.driver}.", advice, f"lspci -k -s {card.address}"
            )
        elif card.device_id not in in_use and not topology.withheld:
            advice = (
                "The card may be too old, too new for this kernel, or in a slot without PCIe atomics. "
                "The kernel's log says which."
            )
            yield Finding(
                "kfd-unsupported", severity, f"{name} is not offered by the compute driver, KFD.", advice, _DRIVER_LOG
            )
    if topology.withheld and topology.gpus:
        seen = (
            f"This container was granted {len(topology.gpus)} of the host's {len(topology.gpus) + topology.withheld} "
            "GPUs."
        )
        yield Finding("some-gpus-withheld", "warning", seen, *_how_to_grant(len(topology.gpus) + topology.withheld))


def check_access(cards: list[Card], topology: Topology) -> Iterator[Finding]:
    """The first findings are about /dev/kfd, the rest about the GPUs' render nodes."""
    expected = bool(topology.gpus or topology.withheld or any(card.driver == "amdgpu" for card in cards))
    reported = set()
    for device in (KFD, *(gpu.render_node for gpu in topology.gpus)):
        finding = _try_to_open(device, expected)
        if (finding.code, finding.command) not in reported:
            reported.add((finding.code, finding.command))
            yield finding
    if topology.withheld and not topology.gpus and not any(code == "container-no-devices" for code, _ in reported):
        yield Finding(
            "container-no-devices", "error", "This container was granted none of the host's GPUs.", *_how_to_grant()
        )


def _try_to_open(device: Path, expected: bool) -> Finding:
    try:
        os.close(os.open(device, os.O_RDWR))
    except OSError as error:
        seen = f"{device} cannot be opened: {error.strerror}."
        if error.errno == errno.EACCES:
            return _permission_finding(device, seen)
        if error.errno == errno.EPERM or (error.errno == errno.ENOENT and expected and _in_container()):
            return Finding("container-no-devices", "error", seen, *_how_to_grant())
        if error.errno == errno.ENOENT:
            advice = "The amdgpu driver makes it when it finds a GPU."
            code = "no-kfd" if device == KFD else "no-render-node"
            return Finding(code, "error", f"{device} does not exist.", advice, _DRIVER_LOG)
        if error.errno == errno.ENOMEM:
            return Finding("kfd-unsupported", "error", seen, "KFD supports none of this host's GPUs.", _DRIVER_LOG)
        return Finding("driver-stuck", "error", seen, "The driver is stuck. Read its log, then reboot.", _DRIVER_LOG)
    return Finding("device-ok", "ok", f"{device} can be opened.")


def _permission_finding(device: Path, seen: str) -> Finding:
    status = device.stat()
    group = next((entry for entry in grp.getgrall() if entry.gr_gid == status.st_gid), None)
    user = next((entry.pw_name for entry in pwd.getpwall() if entry.pw_uid == os.getuid()), str(os.getuid()))
    group_may = status.st_mode & stat.S_IRGRP and status.st_mode & stat.S_IWGRP
    if not group_may or status.st_gid in (0, os.getegid(), *os.getgroups()):
        rule = 'KERNEL=="kfd|renderD*", GROUP="render", MODE="0660"'
        command = f"echo '{rule}' | sudo tee /etc/udev/rules.d/70-amdgpu.rules && sudo udevadm trigger"
        return Finding(
            "device-closed", "error", seen, "No ordinary group may use it. Give it to the render group.", command
        )
    if _in_container():
        advice = (
            "Add the device's group to the container; in a pod, "
            f"list {status.st_gid} under securityContext.supplementalGroups."
        )
        return Finding(
            "not-in-group",
            "error",
            seen,
            advice,
            f"docker run --group-add {status.st_gid} --device /dev/kfd --device /dev/dri IMAGE",
        )
    name = shlex.quote(group.gr_name if group else str(status.st_gid))
    if group and user in group.gr_mem:
        advice = "Log out and in again. For this shell alone:"
        return Finding(
            "login-needed",
            "error",
            f"{seen} You are in its group, {name}, but this login is older.",
            advice,
            f"newgrp {name}",
        )
    advice = "Join that group, then log out and in again."
    return Finding(
        "not-in-group",
        "error",
        f"{seen} You are not in its group, {name}.",
        advice,
        f"sudo usermod -aG {name} {shlex.quote(user)}",
    )


def _in_pod() -> bool:
    return "KUBERNETES_SERVICE_HOST" in os.environ


def _in_container() -> bool:
    return (
        _in_pod()
        or "container" in os.environ
        or any(Path(file).is_file() for file in ("/.dockerenv", "/run/.containerenv"))
    )


def _how_to_grant(count: int = 1) -> tuple[str, str]:
    if _in_pod():
        return (
            f"Ask for `amd.com/gpu: {count}` under the pod's resources.limits.",
            f"kubectl set resources deployment/NAME --limits=amd.com/gpu={count}",
        )
    return "Start the container with the devices.", "docker run --device /dev/kfd --device /dev/dri IMAGE"
