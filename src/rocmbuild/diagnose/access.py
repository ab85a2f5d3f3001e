"""Whether this user can open /dev/kfd and the render nodes, and what refuses it."""

import contextlib
import errno
import grp
import os
import pwd
import shlex
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.diagnose.containers import Cure, current_container
from rocmbuild.diagnose.finding import DRIVER_LOG, Finding, Severity
from rocmbuild.diagnose.kfd_errors import OPEN_ERRORS
from rocmbuild.gpu.detect import KFD, Card, Topology, read_text

_UNMAPPED = 65534  # how a user namespace shows an id that it does not map
_READ_WRITE = 0o6


def check_access(cards: list[Card], topology: Topology) -> Iterator[Finding]:
    """Findings about /dev/kfd, then the render nodes. Each cure is given once."""
    has_driver = bool(topology.gpus or topology.withheld or any(card.driver == "amdgpu" for card in cards))
    devices = [KFD, *(gpu.render_node for gpu in topology.gpus)]
    findings = [_try_to_open(device, has_driver) for device in devices]
    if topology.withheld:
        total = len(topology.gpus) + topology.withheld
        seen = f"This {'container' if current_container() else 'process'} was granted {len(topology.gpus) or 'none'}"
        seen += f" of the host's {total} GPUs."
        if topology.gpus:
            findings.append(_not_granted("some-gpus-withheld", "warning", seen, total))
        else:
            findings.append(_not_granted("container-no-devices", "error", seen))
    first: dict[tuple[str, str], Finding] = {}
    for finding in findings:
        code = "no-kfd" if finding.code == "no-render-node" else finding.code  # one driver makes both
        first.setdefault((code, finding.command), finding)
    yield from first.values()


def _try_to_open(device: Path, has_driver: bool) -> Finding:
    try:
        os.close(os.open(device, os.O_RDWR))
    except OSError as error:
        seen = f"{device} cannot be opened: {error.strerror}."
        if error.errno == errno.EACCES:
            return _permission_finding(device, seen)
        if error.errno == errno.EPERM or (error.errno == errno.ENOENT and has_driver and current_container()):
            return _not_granted("container-no-devices", "error", seen)
        if not (known := OPEN_ERRORS.get(error.errno or 0)):
            return Finding("device-unusable", "error", seen, "The kernel's log may say why.", DRIVER_LOG)
        code = "no-render-node" if known.cause == "no-kfd" and device != KFD else known.cause
        seen = f"{device} does not exist." if error.errno == errno.ENOENT else seen
        return Finding(code, "error", seen, known.advice, DRIVER_LOG)
    return Finding("device-ok", "ok", f"{device} can be opened.")


def _not_granted(code: str, severity: Severity, seen: str, count: int = 1) -> Finding:
    if container := current_container():
        cure = container.add_devices
    elif "SLURM_JOB_ID" in os.environ:
        cure = Cure("A job gets only the GPUs that it asks for.", "srun --gpus={count} COMMAND")
    else:
        cure = Cure("A service's device rules or a sandbox withholds the devices.", "ls -l /dev/kfd /dev/dri")
    return Finding(code, severity, seen, cure.advice.format(count=count), cure.command.format(count=count))


def _permission_finding(device: Path, seen: str) -> Finding:
    try:
        status = device.stat()
    except OSError:  # a security module may refuse this too
        return _refused_by_policy(seen)
    container = current_container()
    # Every unmapped group has the same number, so having that number proves nothing.
    is_unmapped = bool(container) and status.st_gid == _UNMAPPED
    is_member = status.st_gid in (os.getegid(), *os.getgroups()) and not is_unmapped
    shift = 6 if status.st_uid == os.geteuid() else 3 if is_member else 0
    if status.st_mode >> shift & _READ_WRITE == _READ_WRITE:
        return _refused_by_policy(f"{seen} Its mode allows it.")
    if status.st_mode >> 3 & _READ_WRITE != _READ_WRITE or status.st_gid == 0:
        rule = 'KERNEL=="kfd|renderD*", GROUP="render", MODE="0660"'
        command = f"echo '{rule}' | sudo tee /etc/udev/rules.d/70-amdgpu.rules && sudo udevadm trigger"
        advice = f"No ordinary group may use it. Give it to the render group{', on the host' if container else ''}."
        return Finding("device-closed", "error", seen, advice, command)
    if container and is_unmapped:
        seen += f" Its group on the host is not mapped into this rootless container, so it shows as {_UNMAPPED}."
        return Finding("group-not-mapped", "error", seen, container.map_group.advice, container.map_group.command)
    if container:
        advice, command = container.add_group.advice, container.add_group.command
        return Finding("not-in-group", "error", seen, *(text.format(gid=status.st_gid) for text in (advice, command)))
    return _group_finding(status.st_gid, seen)


def _refused_by_policy(seen: str) -> Finding:
    is_confined = ":container_t:" in read_text(Path("/proc/self/attr/current"))  # selinuxfs may not be mounted
    if not is_confined and read_text(Path("/sys/fs/selinux/enforce")) != "1":
        advice = (
            "A security module such as AppArmor, or a `nodev` mount, refuses it. The kernel logs a module's refusal."
        )
        return Finding("device-blocked", "error", seen, advice, "sudo dmesg | grep -iE 'apparmor|avc'")
    if current_container():
        advice = "SELinux refuses it. On the host, allow containers to use their devices, or update container-selinux."
        return Finding("selinux-denies", "error", seen, advice, "sudo setsebool -P container_use_devices on")
    advice = "SELinux is enforcing, and probably refuses it. Its log names the rule."
    return Finding("selinux-denies", "error", seen, advice, "sudo ausearch -m avc -ts recent")


def _group_finding(gid: int, seen: str) -> Finding:
    user, name = str(os.getuid()), str(gid)
    members: list[str] = []
    with contextlib.suppress(KeyError):
        user = pwd.getpwuid(os.getuid()).pw_name
    with contextlib.suppress(KeyError):
        name, _, _, members = grp.getgrgid(gid)
    if user in members:
        seen += f" You are in its group, {name}, but you joined it after logging in."
        advice = "Log out and in again. This command does the same for one shell:"
        return Finding("login-needed", "error", seen, advice, shlex.join(["newgrp", name]))
    seen += f" You are not in its group, {name}."
    advice = "Join that group, then log out and in again."
    return Finding("not-in-group", "error", seen, advice, shlex.join(["sudo", "usermod", "-aG", name, user]))
