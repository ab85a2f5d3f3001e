"""`doctor` on made-up hosts in the shape of public reports. Each has a healthy twin, which raises nothing."""

import errno

import pytest
from harness import write
from machine import Machine, needs_root

pytestmark = needs_root

GIB = 1 << 30
UNMAPPED = 65534
OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"
PODMAN = {"container": "podman"}
DISTROBOX = {"container": "podman", "CONTAINER_ID": "box"}
APPTAINER = {"SINGULARITY_CONTAINER": "/images/rocm.sif"}
SINCE_6_18_4 = {"cwsr_size": 19226624}


@pytest.fixture
def machine(workspace):
    workspace.settings(targets=["gfx1100"])
    return Machine(workspace)


def problems(machine, *arguments, status=1, **env):
    """The errors and warnings, but for the SDK that is not built."""
    machine.doctor(*arguments, status=status, **env)
    return [finding for finding in machine.problems if finding["code"] != "no-rocminfo"]


def only_problem(machine, code, *arguments, status=1, **env):
    """All that the finding says."""
    (finding,) = problems(machine, *arguments, status=status, **env)
    assert finding["code"] == code
    return " ".join([finding["seen"], finding["advice"], finding["command"]])


def assert_healthy(machine, *arguments, **env):
    assert problems(machine, *arguments, status=0, **env) == []


@pytest.mark.parametrize(
    ("env", "cure"),
    [(PODMAN, "--group-add keep-groups"), (DISTROBOX, "stop the box"), (APPTAINER, "groups of the host")],
)
def test_a_rootless_container_does_not_map_the_devices_group(machine, env, cure):
    machine.gpu("gfx1100")
    assert_healthy(machine, **env)
    for name in ("kfd", "dri/renderD128"):
        machine.device(name, group=UNMAPPED)
    said = only_problem(machine, "group-not-mapped", **env)
    assert cure in said and f"--group-add {UNMAPPED}" not in said


def test_selinux_or_another_policy_refuses_what_the_mode_allows(machine):
    machine.gpu("gfx1100")
    machine.device("kfd", 0o666, group=105)
    refused = machine.refusing(errno.EACCES)
    assert "AppArmor" in only_problem(machine, "device-blocked", **refused)
    write(machine.root / "sys/fs/selinux/enforce", "1")
    assert "ausearch" in only_problem(machine, "selinux-denies", **refused)
    write(machine.root / "run/.containerenv", "")
    assert "setsebool -P container_use_devices on" in only_problem(machine, "selinux-denies", **refused)
    assert_healthy(machine)
    machine.device("kfd", 0o660, group=105)
    assert "--group-add 105" in only_problem(machine, "not-in-group")


def test_rootless_podman_lists_a_gpu_that_it_was_not_given(machine):
    machine.gpu("gfx1101")
    machine.gpu("gfx1100")
    assert_healthy(machine, "--gfx", "gfx1100,gfx1101", **PODMAN)
    (machine.root / "dev/dri/renderD128").unlink()
    said = only_problem(machine, "some-gpus-withheld", status=0, ROCR_VISIBLE_DEVICES="0", **PODMAN)
    assert "1 of the host's 2" in said and "podman run" in said


def test_apptainer_or_a_job_without_the_device(machine):
    machine.gpu("gfx1100")
    assert "srun" in only_problem(machine, "container-no-devices", **machine.refusing(errno.EPERM), SLURM_JOB_ID="7")
    (machine.root / "dev/kfd").unlink()
    said = only_problem(machine, "container-no-devices", **APPTAINER)
    assert "--bind=/dev/kfd,/dev/dri" in said and "--rocm" in said and "docker" not in said


@pytest.mark.parametrize(
    ("offered", "vram", "gtt", "code", "words"),
    [
        (15900 << 20, 96 * GIB, 16672358400, "integrated-gpu-kernel-limit", "6.18.4"),
        (GIB, GIB // 2, GIB, "integrated-gpu-kernel-limit", "ttm.pages_limit"),
        (GIB // 2, GIB // 2, 16 * GIB, "integrated-gpu-little-memory", "UMA"),
        (96 * GIB, 96 * GIB, 16 * GIB, None, None),
        (62 * GIB, GIB // 2, 62 * GIB, None, None),
    ],
)
def test_what_limits_an_integrated_gpus_memory(machine, offered, vram, gtt, code, words):
    machine.gpu("gfx1151", offered, node_facts=SINCE_6_18_4, mem_info_vram_total=vram, mem_info_gtt_total=gtt)
    if code:
        assert words in only_problem(machine, code, "--gfx", "gfx1151", status=0)
    else:
        assert_healthy(machine, "--gfx", "gfx1151")


@pytest.mark.parametrize(
    ("file", "on", "off"),
    [
        ("kernel/security/lockdown", "none [integrity] confidentiality\n", "[none] integrity confidentiality\n"),
        ("firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c", b"\6\0\0\0\1", b"\6\0\0\0\0"),
        ("module/module/parameters/sig_enforce", "Y\n", "N\n"),
    ],
)
def test_secure_boot_keeps_the_driver_from_loading(machine, file, on, off):
    machine.card(driver=None)
    machine.card(driver=None)
    write(machine.root / "sys" / file, off)
    assert "Secure Boot" not in only_problem(machine, "no-driver")
    write(machine.root / "sys" / file, on)
    assert "mokutil" in only_problem(machine, "secure-boot")


def test_a_driver_that_is_there_is_not_to_be_loaded_again(machine):
    write(machine.root / "sys/module/module/parameters/sig_enforce", "Y\n")
    machine.card(driver=None)
    machine.build_driver_in()
    assert "CONFIG_EXTRA_FIRMWARE" in only_problem(machine, "no-driver")
    write(machine.root / "sys/module/amdgpu/initstate", "live\n")
    assert "modprobe" not in only_problem(machine, "no-driver")


def test_strix_halo_before_its_save_area_grew(machine):
    node = machine.gpu("gfx1151")
    assert "6.18.4" in only_problem(machine, "save-area-too-small", "--gfx", "gfx1151")
    write(node / "properties", (node / "properties").read_text() + "cwsr_size 19226624\n")
    assert_healthy(machine, "--gfx", "gfx1151")


def test_strix_halo_with_the_firmware_that_hangs(machine):
    machine.gpu("gfx1151", node_facts=SINCE_6_18_4, **{"fw_version/mes_fw_version": "0x00000083"})
    assert "linux-firmware" in only_problem(machine, "firmware-hangs", "--gfx", "gfx1151")
    write(machine.root / "sys/bus/pci/devices/0000:01:00.0/fw_version/mes_fw_version", "0x00000080\n")
    assert_healthy(machine, "--gfx", "gfx1151")


def test_a_780m_is_told_the_cure_for_its_resets_until_it_has_it(machine):
    machine.gpu("gfx1103")
    assert "amdgpu.cwsr_enable=0" in only_problem(machine, "resets-under-load", "--gfx", "gfx1103", status=0)
    write(machine.root / "sys/module/amdgpu/parameters/cwsr_enable", "0\n")
    assert_healthy(machine, "--gfx", "gfx1103")


@pytest.mark.parametrize(
    ("target", "status", "code", "words"),
    [("gfx803", 0, "polaris-faults", "printf"), ("gfx1013", 1, "unreliable-gpu", "wrong results")],
)
def test_a_chip_with_faults_of_its_own(machine, target, status, code, words):
    machine.gpu(target)
    assert words in only_problem(machine, code, "--gfx", target, status=status)


def test_a_link_without_pcie_atomics(machine):
    machine.gpu("gfx1100", link_flags=0b0011)  # not coherent, which is no fault
    assert_healthy(machine)
    machine.gpu("gfx1100", link_flags=0b1101)
    said = only_problem(machine, "no-pcie-atomics", status=0)
    assert "node 2" in said and "hostcall" in said


def test_a_polaris_card_that_kfd_rejects(machine):
    machine.card(0x67DF)
    assert "needs PCIe atomics" in only_problem(machine, "kfd-unsupported", "--gfx", "gfx803")


@pytest.mark.parametrize(("target", "built"), [("gfx902", "gfx900"), ("gfx1153", "gfx1152")])
def test_a_gpu_that_amd_skips_gets_its_own_target(machine, target, built):
    machine.gpu(target, 2 * GIB)
    assert f"--gfx {target}" in only_problem(machine, "target-not-built", "--gfx", built)
    assert_healthy(machine, "--gfx", target)


def test_a_gpu_that_babs_cannot_build_for_may_pose_as_its_relative(machine):
    machine.gpu("gfx904")
    assert f"{OVERRIDE}=9.0.0" in only_problem(machine, "target-unknown")
    assert_healthy(machine, "--gfx", "gfx900", **{OVERRIDE: "9.0.0"})


@pytest.mark.parametrize(
    ("gpu", "built", "value", "status", "code", "command"),
    [
        ("gfx1102", "gfx1100", "11.0.0", 0, "override-poses", "; babs build --gfx gfx1100 --gfx gfx1102"),
        ("gfx1031", "gfx1100", "10.3.0", 1, "override-poses", "; babs build --gfx gfx1031 --gfx gfx1100"),
        ("gfx1010", "gfx1010", "10.3.0", 1, "override-cross-family", ""),
        ("gfx1031", "gfx1031", "10.3.0", 1, "override-forgotten", ""),
        ("gfx1100", "gfx1100", "11.0.0", 0, "override-forgotten", ""),
        ("gfx1100", "gfx1100", "gfx1030", 1, "override-malformed", ""),
    ],
)
def test_an_override_gets_one_cure(machine, gpu, built, value, status, code, command):
    machine.gpu(gpu)
    said = only_problem(machine, code, "--gfx", built, status=status, **{OVERRIDE: value})
    assert said.endswith(f"unset {OVERRIDE}{command}")
    assert_healthy(machine, "--gfx", gpu)


@pytest.mark.parametrize(("value", "meant"), [("9.0", "9.0.0"), ("gfx90c", "9.0.12"), ("9.0.c", "9.0.12")])
def test_a_malformed_override_that_the_gpu_needs_is_spelled_out(machine, value, meant):
    machine.gpu("gfx909")
    assert machine.doctor(**{OVERRIDE: value})["override-malformed"]["command"] == f"export {OVERRIDE}={meant}"


def test_the_cures_for_two_gpus_do_not_undo_each_other(machine):
    machine.gpu("gfx1030")
    machine.gpu("gfx1031")
    commands = {finding["command"].rpartition("; ")[2] for finding in problems(machine, **{OVERRIDE: "10.3.0"})}
    assert commands == {"babs build --gfx gfx1030 --gfx gfx1031 --gfx gfx1100"}
