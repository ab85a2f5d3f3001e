"""Which kind of container this process is in, and how each kind is given a GPU."""

import os
from dataclasses import dataclass
from pathlib import Path

from rocmbuild.gpu.detect import exists


@dataclass(frozen=True)
class Cure:
    advice: str
    command: str


@dataclass(frozen=True)
class Container:
    """In the cures, {count} is a number of GPUs and {gid} the device's group."""

    add_devices: Cure
    add_group: Cure
    map_group: Cure  # for a group that the container's user namespace does not map


_DEVICES = "--device /dev/kfd --device /dev/dri"
_JOIN = 'sudo usermod -aG "$(stat -c %G /dev/kfd)" "$USER"'
_JOIN_ON_HOST = Cure(
    "The container has your groups of the host. Join the device's group there, then log in again.", _JOIN
)
_POD_GROUP = Cure("List {gid} under the pod's securityContext.supplementalGroups.", "kubectl edit deployment/NAME")
_RESTART_BOX = Cure(
    "On the host, join the device's group and log in again. Then stop the box and enter it again. "
    "A box keeps your groups only with podman and crun.",
    _JOIN,
)

_POD = Container(
    Cure(
        "Ask for `amd.com/gpu: {count}` under the pod's resources.limits.",
        "kubectl set resources deployment/NAME --limits=amd.com/gpu={count}",
    ),
    _POD_GROUP,
    Cure("Run the pod with `hostUsers: true`, and with the device's group.", "kubectl edit deployment/NAME"),
)
_APPTAINER = Container(
    Cure(
        "Bind the devices into the container; --rocm does so too.", "apptainer exec --bind=/dev/kfd,/dev/dri IMAGE sh"
    ),
    _JOIN_ON_HOST,
    _JOIN_ON_HOST,
)
_DISTROBOX = Container(
    Cure(
        "A box shares the host's /dev unless it was made with --unshare-devsys or --unshare-all. Make a new one.",
        "distrobox create --name NAME --image IMAGE",
    ),
    _RESTART_BOX,
    _RESTART_BOX,
)
_PODMAN = Container(
    Cure("Start the container with the devices.", f"podman run {_DEVICES} --group-add keep-groups IMAGE"),
    Cure("Add the device's group to the container.", f"podman run {_DEVICES} --group-add {{gid}} IMAGE"),
    Cure(
        "Join the device's group (usually render) on the host, log in again, and keep your groups in the container. "
        "That needs crun; otherwise map the group in /etc/subgid.",
        f"podman run {_DEVICES} --group-add keep-groups IMAGE",
    ),
)
_LXC = Container(
    Cure(
        "On the host, add /dev/kfd and the render node to the container's configuration.",
        "incus config device add NAME kfd unix-char path=/dev/kfd; incus config device add NAME gpu gpu",
    ),
    Cure("Join the device's group in the container, then log in again.", 'sudo usermod -aG {gid} "$USER"'),
    Cure("On the host, pass each device with a `gid` of the container's own.", "getent group render"),
)
_DOCKER = Container(
    Cure("Start the container with the devices.", f"docker run {_DEVICES} IMAGE"),
    Cure("Add the device's group to the container.", f"docker run --group-add {{gid}} {_DEVICES} IMAGE"),
    Cure(
        "A rootless container loses your groups. On the host, let your user open the devices.",
        'sudo setfacl -m "u:$USER:rw" /dev/kfd /dev/dri/renderD*',
    ),
)


def current_container() -> Container | None:
    """Detects the container. Specific kinds come first, since a pod or a distrobox also looks like podman or Docker."""
    engine = os.environ.get("container", "")  # noqa: SIM112 - the engines write it in lower case
    signs = [
        (_APPTAINER, _any_set("APPTAINER_CONTAINER", "SINGULARITY_CONTAINER") or exists(Path("/.singularity.d"))),
        (_POD, _any_set("KUBERNETES_SERVICE_HOST")),
        (_DISTROBOX, _any_set("DISTROBOX_ENTER_PATH", "DISTROBOX_HOST_HOME") or exists(Path("/run/.toolboxenv"))),
        (_DISTROBOX, engine and _any_set("CONTAINER_ID")),
        (_PODMAN, engine == "podman" or exists(Path("/run/.containerenv"))),
        (_LXC, engine.startswith("lxc") or exists(Path("/dev/.lxc-boot-id"))),
        (_DOCKER, engine or Path("/.dockerenv").is_file()),
    ]
    return next((container for container, is_there in signs if is_there), None)


def _any_set(*names: str) -> bool:
    return any(name in os.environ for name in names)
