"""`doctor` with the real rocminfo and runtime over a made-up machine, and `kernels` beside LLVM's own reader."""

import errno
import re
import subprocess

import pytest
from harness import write
from machine import Machine, needs_root


@pytest.fixture
def machine(workspace, built):
    workspace.settings(prefix=str(built / "sdk"))
    return Machine(workspace, built / "sdk")


@pytest.fixture
def target(built):
    return (built / "sdk/.info/gpu-targets").read_text().split()[-1]


def errors_in(findings):
    return [code for code, finding in findings.items() if finding["severity"] == "error"]


@needs_root
def test_rocminfo_with_no_driver_or_one_that_is_starting(machine, target):
    assert errors_in(machine.doctor()) == ["no-amd-gpu"]
    machine.gpu(target)
    write(machine.root / "sys/module/amdgpu/initstate", "coming\n")
    assert "NOT live" in machine.doctor()["rocminfo-no-device"]["seen"]


@needs_root
def test_rocminfo_meets_a_runtime_error(machine, target):
    machine.gpu(target)
    assert errors_in(machine.doctor(HSA_OVERRIDE_GFX_VERSION="eleven")) == ["override-malformed"]
    (machine.nodes.parent / "system_properties").unlink()
    assert "hsa api call failure" in machine.doctor()["rocminfo-fails"]["seen"]


@needs_root
def test_a_driver_that_is_built_into_the_kernel(machine, target):
    machine.gpu(target)
    machine.build_driver_in()
    assert "kernel-ok" in machine.doctor(status=0)


@needs_root
def test_a_refused_queue_is_blamed_on_the_gpu_that_it_was_refused_on(machine, target):
    machine.gpu(target, node_facts={"cwsr_size": 1 << 24, "ctl_stack_size": 1 << 16})  # not what the driver wants
    machine.gpu(target)
    findings = machine.doctor(HIP_VISIBLE_DEVICES="1,0")
    assert errors_in(findings) == ["queue-refused"]
    assert "GPU 1" in findings["queue-refused"]["seen"] and "GPU 0" in findings["kernel-ok"]["seen"]


@needs_root
def test_a_healthy_host_runs_the_kernel_on_its_own_gpu(machine, target):
    machine.gpu("gfx900")  # not one of the SDK's
    machine.gpu(target)
    findings = machine.doctor(status=0)
    assert findings["rocminfo-ok"]["seen"] == f"rocminfo lists gfx900, {target}."
    assert f"kernel on GPU 1 ({target})" in findings["kernel-ok"]["seen"]
    assert target not in findings.get("emulated-kernel-ok", {}).get("seen", "")


@needs_root
def test_a_broken_host_is_told_from_a_broken_sdk(machine, target):
    machine.gpu(target)
    findings = machine.doctor(**machine.refusing(errno.EINVAL))
    assert errors_in(findings) == ["driver-stuck"]
    assert f"works for {target}, so look for the fault in the driver" in machine.workspace.stdout


@needs_root
def test_a_gpu_that_the_container_lacks_is_not_counted(machine, target):
    machine.gpu("gfx900")
    machine.gpu(target)
    (machine.root / "dev/dri/renderD128").unlink()
    findings = machine.doctor(status=0, container="podman")
    assert "some-gpus-withheld" in findings and "GPU 0" in findings["kernel-ok"]["seen"]
    assert errors_in(machine.doctor(ROCR_VISIBLE_DEVICES="-1")) == ["gpus-hidden"]


@needs_root
@pytest.mark.parametrize(("name", "version"), [("gfx1036", 100307), ("gfx1101", 110005)])
def test_the_runtime_accepts_what_some_kernels_misreport(machine, built, name, version):
    machine.gpu(name, version=version)
    command = [*machine.entrance(), built / "sdk/bin/rocminfo"]
    assert f"amdhsa--{name}" in subprocess.check_output(command, env=machine.env, text=True, timeout=60)


def test_run_gives_a_command_the_emulated_gpus_in_order(workspace, built):
    workspace.settings(prefix=str(built / "sdk"))
    listing = workspace.run("run", "--emulate", "gfx1151", "--emulate", "gfx90a", "--", "rocminfo")
    assert re.findall(r"emulated (gfx\w+)", listing) == ["gfx1151", "gfx90a"]


def test_a_wrong_wavefront_size_in_the_sdk_is_caught_on_the_emulator(workspace, built):
    subprocess.run(["cp", "-a", built / "sdk", workspace.sdk], check=True, timeout=300)
    header = workspace.sdk / "include/hip/amd_detail/amd_warp_functions.h"
    header.write_text(header.read_text().replace("warpSize = __AMDGCN_WAVEFRONT_SIZE;", "warpSize = 16;"))
    output = workspace.run("doctor", status=1, env={"ROCR_VISIBLE_DEVICES": "-1"})
    assert "failed: wrong result [emulated-kernel-fails]" in output and "emulated-kernel-ok" not in output


def assert_kernels_agrees_with_llvm(workspace, built, library):
    listing = subprocess.check_output([built / "sdk/llvm/bin/llvm-readobj", "--offloading", library], text=True)
    targets = sorted(set(re.findall(r"amdhsa--(gfx[\w:+-]+)", listing)))
    found = {row["path"]: row["targets"] for row in workspace.json("kernels", library, status=None)["libraries"]}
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
