"""gpu-emulator's command line, and the emulator's source."""

import shutil
import signal
import subprocess

import pytest
from emulation import NO_ENVIRONMENT, emulate, run
from harness import ROOT

CANNOT_RUN = 125
SOURCE = ROOT / "src/native/gpu_emulator"


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        ("gfx1100 true", "a command must follow --"),
        ("gfx1100 --", "a command must follow --"),
        ("-- true", "name a GPU"),
        ("gfx1104 -- true", "cannot emulate 'gfx1104'. The targets are: gfx803"),
        ("gfx1100:xnack- -- true", "gfx1100 has no feature 'xnack-'"),
        ("gfx90a:xnack+ gfx1100 -- true", "every GPU or to none"),
        ("--seed -1 gfx1100 -- true", "--seed takes a whole number"),
        ("gfx1100 --seed -- true", "--seed takes a whole number"),
        ("--driver=newest gfx1100 -- true", "old or new"),
        ("--check=1 gfx1100 -- true", "--check takes no value"),
        ("--suppress missing gfx1100 -- true", "cannot read missing"),
        ("--fast 1 gfx1100 -- true", "no such option: --fast"),
        ("--stats missing/file gfx1100 -- true", "cannot write missing/file"),
    ],
)
def test_a_wrong_call(sdk, tmp_path, call, complaint):
    assert complaint in run(sdk / "bin/gpu-emulator", *call.split(), status=CANNOT_RUN, cwd=tmp_path)


def test_it_ends_as_its_command_does_and_leaves_nothing(sdk, tmp_path):
    env = {"TMPDIR": str(tmp_path)}
    script = 'echo "$GPU_EMULATOR_TARGETS"; ls "$TMPDIR" | wc -l; exit 7'
    assert emulate(sdk, "gfx90a:xnack- gfx1100", "sh", "-c", script, status=7, env=env) == "gfx90a:xnack- gfx1100\n1\n"
    emulate(sdk, "gfx1100", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM, env=env)
    assert "cannot run nothing-such" in emulate(sdk, "gfx1100", "nothing-such", status=127, env=env)
    assert not list(tmp_path.iterdir())


def test_a_signal_reaches_the_command(sdk):
    script = "trap 'exit 9' TERM; echo ready; for i in $(seq 6000); do sleep 0.01; done"
    command = [sdk / "bin/gpu-emulator", "gfx1100", "--", "sh", "-c", script]
    with subprocess.Popen(command, env=NO_ENVIRONMENT, stdout=subprocess.PIPE) as launcher:
        assert launcher.stdout.readline() == b"ready\n"
        launcher.terminate()
        assert launcher.wait(60) == 9


def test_only_a_new_driver_states_the_size_of_the_save_area(sdk):
    properties = "/sys/class/kfd/kfd/topology/nodes/1/properties"
    assert "cwsr_size" in emulate(sdk, "gfx1151", "cat", properties)
    assert "cwsr_size" not in emulate(sdk, "--driver old gfx1151", "cat", properties)


def test_hipcc_finds_the_emulated_gpus(sdk):
    assert emulate(
        sdk, "gfx1036 gfx90a", sdk / "lib/llvm/bin/amdgpu-arch", env={"LD_LIBRARY_PATH": f"{sdk}/lib"}
    ).split() == ["gfx1036", "gfx90a"]


def test_it_moves_to_any_folder_and_says_what_it_lacks(sdk, tmp_path):
    moved = tmp_path / "an odd: name"
    shutil.copytree(sdk / "lib/gpu_emulator", moved / "lib/gpu_emulator")
    (moved / "bin").mkdir()
    shutil.copy(sdk / "bin/gpu-emulator", moved / "bin")
    (moved / "lib/llvm").symlink_to(sdk / "lib/llvm")
    assert "emulated gfx1031" in emulate(moved, "gfx1031", sdk / "bin/rocminfo")
    for library in moved.glob("lib/gpu_emulator/**/*_device.so"):
        library.unlink()
    assert "this host cannot run the emulator" in emulate(moved, "gfx1031", "true", status=CANNOT_RUN)


def test_the_source_compiles_without_warnings(sdk, tmp_path):
    options = [f"-DCMAKE_PREFIX_PATH={sdk}", "-DGPU_EMULATOR_WERROR=ON"]
    run("cmake", "-G", "Ninja", "-S", SOURCE, "-B", tmp_path, *options)
    run("ninja", "-C", tmp_path, "gpu-emulator", "gpu_emulator", "kernel_recorder", "device_avx2", "coverage")
