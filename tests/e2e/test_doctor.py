"""Each state that `doctor` tells apart, before anything is built. tests/real has the ones that need the SDK."""

import errno
import os
import re
import subprocess

import pytest
import yaml
from harness import ROOT, write
from machine import USER, Machine, needs_root

pytestmark = needs_root

SAYS_NOT_LOADED = "mkdir bin; printf '#!/bin/sh\\necho ROCk module is NOT loaded; false' >bin/rocminfo; chmod +x bin/*"


@pytest.fixture
def machine(workspace):
    workspace.settings(targets=["gfx1100"])
    return Machine(workspace)


@pytest.fixture
def card(machine):
    machine.gpu("gfx1100")
    return machine


def test_a_host_with_no_gpu_builds_but_fails_the_doctor(workspace, machine):
    machine.card(0xAB30, driver="snd_hda_intel", kind="0x040300")
    machine.doctor()
    assert machine.first == "no-amd-gpu"
    workspace.script("base", SAYS_NOT_LOADED)
    subprocess.run(["chown", "-R", str(USER), workspace.root])
    os.chown(workspace.folder, USER, USER)
    assert re.findall(r"warning: .*\[(.*)\]", machine.run("build", "base")) == ["no-amd-gpu"]


def test_an_earlier_sdks_rocminfo_is_no_error_with_the_driver_built_in(workspace, card):
    workspace.script("base", SAYS_NOT_LOADED)
    workspace.build("base")
    assert "NOT loaded" in card.doctor()["rocminfo-no-device"]["seen"]
    card.build_driver_in()
    assert card.doctor(status=0)["rocminfo-outdated"]["command"] == "babs build"


def test_no_file_of_the_host_stops_doctor_or_report(workspace, card):
    card.gpu("gfx1151", mem_info_vram_total="N/A")
    for name in ("device", "fw_version/mes_fw_version", "ip_discovery/die/0/GC/0/major"):
        write(card.root / "sys/bus/pci/devices/0000:02:00.0" / name, b"\xe9\n")
    write(card.nodes / "2/io_links/0/properties", b"flags \xb2\nnode_to \xc2\xb2\n")
    (card.nodes / "3/properties").mkdir(parents=True)
    (card.root / "run").chmod(0o700)
    (loop := workspace.folder / "loop").symlink_to("loop")
    env = {"LD_LIBRARY_PATH": f"{loop}:/run/closed/lib", "HSA_OVERRIDE_GFX_VERSION_2": "\udce9"}
    assert "override-malformed" in card.doctor(**env)
    assert "[device-ok]" in card.run("report", **env)


@pytest.mark.parametrize(
    ("driver", "code"), [(None, "no-driver"), ("vfio-pci", "other-driver"), ("amdgpu", "kfd-unsupported")]
)
def test_a_card_that_kfd_does_not_offer(machine, driver, code):
    machine.card(driver=driver)
    assert "gfx1100" in machine.doctor()[code]["seen"]
    assert [finding["code"] for finding in machine.problems] == [code, "no-rocminfo"]


def test_wsl(machine):
    machine.device("dxg")
    machine.doctor()
    assert machine.first == "wsl"


def test_a_healthy_card(card):
    assert {"device-ok", "target-ok"} <= card.doctor(status=0).keys()


def test_groups(card):
    card.groups = []
    assert card.doctor()["login-needed"]["command"] == "newgrp gpu-users"
    card.set_members("")
    assert card.doctor()["not-in-group"]["command"] == "sudo usermod -aG gpu-users gpu-owner"
    assert "--group-add 4322" in card.doctor(container="docker")["not-in-group"]["command"]
    card.device("kfd", 0o600)
    assert "udev" in card.doctor()["device-closed"]["command"]


def test_a_container_or_pod_without_the_devices(card):
    card.remove_devices()
    assert (
        "docker run --device /dev/kfd --device /dev/dri"
        in card.doctor(container="docker")["container-no-devices"]["command"]
    )
    assert "amd.com/gpu" in card.doctor(KUBERNETES_SERVICE_HOST="set")["container-no-devices"]["advice"]


def test_a_host_without_the_device_files_gets_one_finding(card):
    card.remove_devices()
    assert "no-render-node" not in card.doctor() and card.first == "no-kfd"


def test_only_some_gpus_granted(card):
    (card.gpu("gfx90a") / "properties").chmod(0o600)
    findings = card.doctor(status=0, container="podman")
    assert "1 of the host's 2" in findings["some-gpus-withheld"]["seen"]
    assert "kfd-unsupported" not in findings


@pytest.mark.parametrize(
    ("number", "code"),
    [(errno.EPERM, "container-no-devices"), (errno.ENOMEM, "kfd-unsupported"), (errno.EINVAL, "driver-stuck")],
)
def test_kfd_refuses(card, number, code):
    card.doctor(**card.refusing(number))
    assert card.first == code


def test_an_integrated_gpu_beside_the_card(machine):
    machine.gpu("gfx1036", version=100307)  # as some kernels report it
    machine.gpu("gfx1100")
    findings = machine.doctor(status=0)
    assert findings["integrated-gpu-beside-card"]["command"] == "export ROCR_VISIBLE_DEVICES=1"
    assert findings["target-not-built"]["seen"].startswith("gfx1036")
    assert (
        not {"integrated-gpu-beside-card", "target-not-built"}
        & machine.doctor(status=0, ROCR_VISIBLE_DEVICES="1").keys()
    )
    assert "gpus-hidden" in machine.doctor(ROCR_VISIBLE_DEVICES="1", HIP_VISIBLE_DEVICES="1")
    assert "gpus-hidden" in machine.doctor(ROCR_VISIBLE_DEVICES="")
    assert "gpus-hidden" not in machine.doctor(
        status=0, ROCR_VISIBLE_DEVICES="GPU-000000000000abc1", CUDA_VISIBLE_DEVICES="0"
    )


def test_a_gpu_that_is_not_a_target_and_has_little_memory(machine):
    machine.gpu("gfx1035", memory=512 << 20)
    assert machine.doctor()["target-not-built"]["command"] == "babs build --gfx gfx1035 --gfx gfx1100"
    assert "512 MiB" in machine.doctor("--gfx", "gfx1035", status=0)["integrated-gpu-little-memory"]["seen"]


def test_a_gpu_that_the_runtime_does_not_know(workspace, card):
    workspace.script("base", "mkdir bin; printf '#!/bin/sh\\necho Name: gfx1100' >bin/rocminfo; chmod +x bin/*")
    workspace.build("base")
    card.gpu("gfx1030")
    assert "rocminfo-skips-gpu" not in card.doctor(HSA_OVERRIDE_GFX_VERSION_2="12.5.0")  # the override is to blame
    card.gpu("gfx1250")
    assert "gfx1250 that rocminfo does not list" in card.run("doctor", status=None)


def test_other_software_ahead_of_the_sdk(workspace, card):
    write(workspace.folder / "rocm/bin/hipcc", "")
    write(workspace.folder / "conda/conda-meta/history", "")
    others = {"PATH": f"{workspace.folder}/rocm/bin:/usr/bin", "LD_LIBRARY_PATH": f"{workspace.folder}/conda/lib"}
    assert {"other-rocm-first", "conda-first"} <= card.doctor(status=0, **others).keys()
    behind = {name: f"{workspace.sdk}/bin:{value}" for name, value in others.items()}
    assert not {"other-rocm-first", "conda-first"} & card.doctor(status=0, **behind).keys()


def test_a_library_that_does_not_load(workspace, card):
    link = "echo 'int x;' >$BUILD_DIR/x.c; cc -shared $BUILD_DIR/x.c -o $BUILD_DIR/libgone.so; mkdir lib\n"
    workspace.script("base", link + "cc -shared $BUILD_DIR/x.c -o lib/libx.so -Wl,--no-as-needed -L$BUILD_DIR -lgone")
    workspace.change("base", finish="cp $INSTALL_DIR/lib/libx.so $INSTALL_DIR/lib/liby.so")
    workspace.build("base")
    assert (
        card.doctor()["library-does-not-load"]["seen"] == "libx.so, liby.so cannot be loaded: libgone.so => not found"
    )


def test_detected_gpus_are_the_default_targets(workspace, machine):
    (workspace.root / "babs.yaml").unlink()
    machine.gpu("gfx90a")
    machine.gpu("gfx1036")
    os.chown(workspace.root, USER, USER)
    machine.run("init")
    assert yaml.safe_load((workspace.root / "babs.yaml").read_text())["targets"] == ["gfx1036", "gfx90a"]


def test_the_report_has_the_failure_and_nothing_personal(workspace, card):
    home = workspace.env["HOME"]
    workspace.project("base", then=f"echo 'x.c:1:1: error: gpu-owner broke {home}/x ```'; false")
    workspace.build("base", status=1)
    report = card.run("report")
    assert "error: USER broke ~/x ```\n" in report and "````" in report and "gfx1100" in report
    assert not re.search(f"gpu-owner|{home}", report)


def test_the_manual_lists_every_code():
    health = ROOT / "src/rocmbuild/diagnose"
    sources = "".join(path.read_text() for path in [*health.glob("*.py"), ROOT / "src/rocmbuild/cli/health.py"])
    codes = re.findall(r'(?:Finding|OpenError|_not_granted)\(\s*"([\w-]+)"', sources) + re.findall(
        r"cause: ([\w-]+)", "".join(path.read_text() for path in health.glob("signatures/*.yaml"))
    )
    page = (ROOT / "docs/reference/codes.md").read_text()
    assert len(codes) > 50 and [code for code in codes if f"`{code}`" not in page] == []
