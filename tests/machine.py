"""A made-up /sys, /dev, /run and /etc/group, in which babs runs as an ordinary user."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROOT, write

from rocmbuild.gpu.targets import known_targets, version_of

USER, GROUP = 4321, 4322
SHAPE = {
    "array_count": 2,
    "simd_arrays_per_engine": 2,
    "cu_per_simd_array": 2,
    "max_waves_per_simd": 8,
    "lds_size_in_kb": 64,
    "num_xcc": 1,
    "max_slots_scratch_cu": 32,
    "num_sdma_engines": 2,
    "num_cp_queues": 8,
    "max_engine_clk_fcompute": 1000,
    "fw_version": 1000,
}
# No file's mode can make `open` fail with EPERM or EINVAL.
REFUSING_OPEN = """
    #define _GNU_SOURCE
    #include <dlfcn.h>
    #include <errno.h>
    #include <string.h>
    int open(const char *path, int flags, int mode) {
      if (!strcmp(path, "/dev/kfd")) return errno = REFUSAL, -1;
      return ((typeof(&open))dlsym(RTLD_NEXT, "open"))(path, flags, mode);
    }
    int open64(const char *, int, int) __attribute__((alias("open")));
"""

needs_root = pytest.mark.skipif(
    os.geteuid() != 0 or subprocess.run(["unshare", "-m", "true"]).returncode != 0,
    reason="only root can make devices that belong to other groups",
)


def properties(path, **facts):
    write(path / "properties", "".join(f"{name} {value}\n" for name, value in facts.items()))


class Machine:
    """With an SDK, its emulator serves the made-up GPUs."""

    def __init__(self, workspace, sdk=None):
        self.workspace = workspace
        self.root = workspace.folder / "machine"
        self.nodes = self.root / "sys/devices/virtual/kfd/kfd/topology/nodes"
        self.reach = [Path(sys.base_prefix), ROOT, workspace.folder, *([sdk] if sdk else [])]
        self.groups = [GROUP]
        self.cards = self.gpus = 0
        self.env = {"LD_PRELOAD": str(sdk / "lib/gpu_emulator/libgpu_emulator.so")} if sdk else {}
        for folder in ("sys/bus/pci/devices", "sys/class/kfd", "sys/devices/system", "dev", "run"):
            (self.root / folder).mkdir(parents=True)
        (self.root / "sys/class/kfd/kfd").symlink_to("../../devices/virtual/kfd/kfd")
        write(
            self.root / "passwd",
            f"root:x:0:0::/root:/bin/sh\ngpu-owner:x:{USER}:{USER}::{workspace.env['HOME']}:/bin/sh\n",
        )
        self.set_members("gpu-owner")

    def set_members(self, members):
        write(self.root / "group", f"root:x:0:\ngpu-users:x:{GROUP}:{members}\n")

    def card(self, device_id=0x744C, driver="amdgpu", kind="0x030000", **files):
        self.cards += 1
        folder = self.root / f"sys/bus/pci/devices/0000:0{self.cards}:00.0"
        for name, text in {"vendor": "0x1002", "device": f"{device_id:#06x}", "class": kind, **files}.items():
            write(folder / name, f"{text}\n")
        if driver:
            (folder / "driver").symlink_to(f"../../drivers/{driver}")
        if driver == "amdgpu":
            write(self.root / "sys/module/amdgpu/initstate", "live\n")
            self.device("kfd")
            write(self.nodes.parent / "generation_id", "1\n")
            write(self.nodes.parent / "system_properties", "platform_oem 0\nplatform_id 0\nplatform_rev 0\n")
            self.node(0, 0, 8 << 30, cpu_cores_count=1, simd_count=0)

    def gpu(self, target, memory=16 << 30, version=None, link_flags=1, node_facts=None, **card_files):
        version = version or int("{}{:02}{:02}".format(*version_of(target)))
        pci_ids = known_targets()[target].pci_ids if target in known_targets() else []
        device_id = int(pci_ids[0], 16) if pci_ids else 0xFFFF
        self.card(device_id, **card_files)
        index, self.gpus = self.gpus, self.gpus + 1
        self.device(f"dri/renderD{128 + index}")
        is_rdna = version >= 100000
        facts = {
            "gfx_target_version": version,
            "vendor_id": 0x1002,
            "device_id": device_id,
            "unique_id": 0xABC0 + index,
            "location_id": self.cards << 8,
            "drm_render_minor": 128 + index,
            "capability": 0x2000 if version >= 90000 else 0x1000,  # the kind of doorbell
            "simd_count": 8 if is_rdna else 16,
            "simd_per_cu": 2 if is_rdna else 4,
            "wave_front_size": 32 if is_rdna else 64,
        }
        node = self.node(index + 1, 1000 + index, memory, **SHAPE, **facts, **node_facts or {})
        properties(node / "caches/0", processor_id_low=0, level=1, size=32, cache_line_size=128, type=9, sibling_map=1)
        properties(node / "io_links/0", type=2, node_from=index + 1, node_to=0, weight=20, flags=link_flags)
        return node

    def node(self, number, gpu_id, memory, **facts):
        folder = self.nodes / str(number)
        write(folder / "gpu_id", f"{gpu_id}\n")
        properties(folder, mem_banks_count=1, caches_count=int(gpu_id > 0), io_links_count=int(gpu_id > 0), **facts)
        properties(
            folder / "mem_banks/0",
            heap_type=2 * (gpu_id > 0),
            size_in_bytes=memory,
            flags=0,
            width=64,
            mem_clk_max=1000,
        )
        return folder

    def device(self, name, mode=0o660, group=GROUP):
        path = write(self.root / "dev" / name, "")
        os.chown(path, 0, group)
        path.chmod(mode)

    def refusing(self, number):
        """The environment in which opening /dev/kfd fails with this errno."""
        source, library = write(self.root / "refuse.c", REFUSING_OPEN), self.root / f"refuse-{number}.so"
        subprocess.run(["cc", "-shared", "-fPIC", f"-DREFUSAL={number}", source, "-o", library], check=True, timeout=60)
        return {"LD_PRELOAD": str(library)}

    def build_driver_in(self):
        (self.root / "sys/module/amdgpu").mkdir(parents=True, exist_ok=True)
        (self.root / "sys/module/amdgpu/initstate").unlink(missing_ok=True)

    def remove_devices(self):
        for path in [*self.root.glob("dev/dri/*"), self.root / "dev/kfd"]:
            path.unlink()

    def entrance(self):
        """The words that run a command inside."""
        root = shlex.quote(str(self.root))
        lines = [
            f"touch {root}/dev/{name}; mount --bind /dev/{name} {root}/dev/{name}"
            for name in ("null", "zero", "urandom")
        ]
        lines += ["mount --bind /dev/null /.dockerenv"] if Path("/.dockerenv").exists() else []
        lines += [f"mount --rbind /sys/devices/system {root}/sys/devices/system"]
        lines += [f"mount --rbind {root}/{folder} /{folder}" for folder in ("sys", "dev", "run")]
        lines += [f"mount --bind {root}/{file} /etc/{file}" for file in ("passwd", "group")]
        # Python or the checkout may lie behind a folder that is closed to others, so mount them past it.
        closed = {path: [each for each in path.parents if not each.stat().st_mode & 1] for path in self.reach}
        hidden = dict(enumerate((path for path, folders in closed.items() if folders), 4))
        lines += [f"exec {number}<{shlex.quote(str(path))}" for number, path in hidden.items()]
        lines += [
            f"mount -t tmpfs none {shlex.quote(str(top))}" for top in {closed[path][-1] for path in hidden.values()}
        ]
        lines += [
            f"mount -c --bind --mkdir /proc/$$/fd/{number} {shlex.quote(str(path))}" for number, path in hidden.items()
        ]
        groups = f"--groups={','.join(map(str, self.groups))}" if self.groups else "--clear-groups"
        lines += [f'cd "$PWD"; exec setpriv --reuid={USER} --regid={USER} {groups} "$@"']
        self.workspace.folder.chmod(0o755)
        return ["unshare", "-m", "sh", "-ec", "\n".join(lines), "sh"]

    def run(self, *arguments, status=0, **env):
        return self.workspace.run(*arguments, status=status, env=self.env | env, under=self.entrance())

    def doctor(self, *arguments, status=1, **env):
        """The findings by code, the first broken link first."""
        report = self.workspace.json("doctor", *arguments, status=status, env=self.env | env, under=self.entrance())
        assert all(
            finding["command"] and "666" not in finding["command"]
            for finding in report["findings"]
            if finding["severity"] != "ok"
        )
        self.problems = [finding for finding in report["findings"] if finding["severity"] != "ok"]
        self.first = report["findings"][0]["code"]
        return {finding["code"]: finding for finding in reversed(report["findings"])}
