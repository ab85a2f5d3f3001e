"""`doctor` with the real rocminfo and runtime over a made-up machine, and `kernels` beside LLVM's own reader."""

import errno
import re
import subprocess

import pytest
from harness import write
from machine import Machine, needs_root

from rocmbuild.gpu.targets import known_targets, version_of


@pytest.fixture
def machine(workspace, built):
    workspace.settings(prefix=str(built / "sdk"))
    return Machine(workspace, reach=[built / "sdk"])


@needs_root
def test_rocminfo_with_no_driver_or_one_that_is_starting(machine):
    assert "NOT loaded" in machine.doctor()["rocminfo-no-device"]["seen"]
    machine.gpu("gfx1100")
    write(machine.root / "sys/module/amdgpu/initstate", "coming\n")
    assert "NOT live" in machine.doctor()["rocminfo-no-device"]["seen"]


@needs_root
def test_rocminfo_cannot_open_the_device(machine):
    machine.gpu("gfx1100")
    for number, words in {errno.EPERM: "not permitted", errno.ENOMEM: "allocate", errno.EINVAL: "Invalid"}.items():
        assert words in machine.doctor(KFD_ERRNO=str(number))["rocminfo-no-device"]["seen"]
    machine.groups = []
    assert "Permission denied" in machine.doctor()["rocminfo-no-device"]["seen"]
    assert machine.first == "login-needed"
    machine.remove_devices()
    assert "No such file" in machine.doctor()["rocminfo-no-device"]["seen"]


@needs_root
def test_rocminfo_meets_a_runtime_error(machine):
    machine.gpu("gfx1100")
    assert "hsa api call failure" in machine.doctor(HSA_OVERRIDE_GFX_VERSION="eleven")["rocminfo-fails"]["seen"]
    assert machine.first == "override-malformed"


@needs_root
def test_rocminfo_lists_the_gpus_and_a_kernel_that_cannot_run_is_reported(machine, built):
    target = (built / "sdk/.info/gpu-targets").read_text().split()[-1]
    machine.gpu("gfx1030")  # not one of the SDK's
    machine.gpu(target)
    findings = machine.doctor(BABS_DOCTOR_SECONDS="5")
    assert findings["rocminfo-ok"]["seen"] == f"rocminfo lists gfx1030, {target}."
    assert machine.first in ("kernel-fails", "kernel-hangs") and "GPU 1" in findings[machine.first]["seen"]
    assert "rocminfo-no-gpu" in machine.doctor(ROCR_VISIBLE_DEVICES="-1")


@needs_root
def test_a_gpu_that_the_runtime_skips_is_named_and_not_counted(machine, built):
    machine.gpu("gfx1250", version=120500)  # newer than the runtime
    machine.gpu((built / "sdk/.info/gpu-targets").read_text().split()[-1])
    findings = machine.doctor(BABS_DOCTOR_SECONDS="5")
    assert "gfx1250" in findings["rocminfo-skips-gpu"]["seen"] and "GPU 0" in findings[machine.first]["seen"]


@needs_root
@pytest.mark.parametrize(
    ("target", "version"),
    [(target, int("{}{:02}{:02}".format(*version_of(target)))) for target in known_targets()]
    + [("gfx1036", 100307), ("gfx1101", 110005)],  # as some kernels report them
)
def test_the_runtime_knows_every_target_of_the_menu(machine, built, target, version):
    machine.gpu(target, version=version)
    listing = subprocess.check_output([*machine.entrance(), built / "sdk/bin/rocminfo"], env=machine.env, text=True)
    assert re.search(rf"amdgcn-amd-amdhsa--{target}\b", listing)


def assert_kernels_agrees_with_llvm(workspace, built, library):
    listing = subprocess.check_output([built / "sdk/llvm/bin/llvm-readobj", "--offloading", library], text=True)
    targets = sorted(set(re.findall(r"amdhsa--(gfx[\w:+-]+)", listing)))
    found = {row["path"]: row["targets"] for row in workspace.json("kernels", library)["libraries"]}
    assert targets and found[library.name] == targets


def test_kernels_on_our_rocrand(workspace, built):
    assert_kernels_agrees_with_llvm(workspace, built, built / "sdk/lib/librocrand.so")


@pytest.mark.parametrize("package", ["librocrand1", "librocblas4"])
def test_kernels_on_debians_binaries(real, built, package):
    if not (config := real.cache / "apt/sid-deb/apt.conf").exists():
        pytest.skip("the build took nothing from Debian sid")
    subprocess.run(["apt-get", "-qq", "-c", config, "download", package], cwd=real.folder, check=True)
    subprocess.run(["dpkg-deb", "-x", *real.folder.glob("*.deb"), real.folder / "deb"], check=True)
    assert_kernels_agrees_with_llvm(real, built, next(real.folder.glob("deb/usr/lib/*/*.so.*")).resolve())
