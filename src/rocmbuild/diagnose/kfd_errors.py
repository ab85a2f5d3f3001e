"""What each errno from opening /dev/kfd or a render node means. `doctor` and `explain` both go by this table."""

import errno
from dataclasses import dataclass


@dataclass(frozen=True)
class OpenError:
    cause: str
    advice: str


_NO_DEVICE = OpenError(
    "no-kfd", "The amdgpu driver makes the device when it finds a GPU. A container has it only if it was passed in."
)
_STUCK = OpenError(
    "driver-stuck",
    "The driver is stuck, as after a GPU reset, passthrough or an unplugged eGPU. Reboot, or load amdgpu again.",
)

OPEN_ERRORS = {
    errno.EACCES: OpenError(
        "device-permission",
        "This user may not open the GPU. `babs doctor` names the group, container flag or SELinux setting to change.",
    ),
    errno.EPERM: OpenError(
        "container-no-devices",
        "A device cgroup refuses it. Start the container with `--device /dev/kfd --device /dev/dri`, "
        "or ask the job's scheduler for a GPU.",
    ),
    errno.ENOMEM: OpenError("kfd-unsupported", "KFD supports none of this host's GPUs. The kernel's log says why."),
    **dict.fromkeys((errno.ENOENT, errno.ENODEV, errno.ENXIO), _NO_DEVICE),
    **dict.fromkeys((errno.EINVAL, errno.EAGAIN, errno.EBUSY, errno.EIO, errno.EFAULT), _STUCK),
}
