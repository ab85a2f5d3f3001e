"""What a build and `run --emulate` make of the emulator's answers, with a script in its place."""

import shlex

import pytest
from harness import write

NO_GPU = {"ROCR_VISIBLE_DEVICES": "-1"}


@pytest.fixture
def answer(workspace):
    """Makes a small SDK whose emulator prints its arguments, and returns a setter of that program's exit status."""
    status = write(workspace.folder / "status", "0")
    launcher = f'#!/bin/sh\necho "$* [$ROCR_VISIBLE_DEVICES]"; exit $(cat {status})\n'
    workspace.script("runtime", "mkdir bin lib; touch lib/libamdhip64.so; ln -s /bin/true bin/hipcc")
    workspace.script("launcher", f"mkdir bin; printf %s {shlex.quote(launcher)} >bin/gpu-emulator; chmod +x bin/*")
    workspace.settings(build=["runtime", "launcher"], targets=["gfx90a:xnack+", "gfx1100"])
    return lambda number: status.write_text(str(number))


def test_every_sdk_with_hip_gets_what_the_check_needs(workspace):
    assert {"rocminfo", "gpu_emulator"} <= workspace.json("graph", "llama_cpp").keys()


def test_a_wrong_result_fails_every_build_until_it_is_right(workspace, answer):
    answer(1)
    for _ in range(2):
        output = workspace.run("build", status=1, env=NO_GPU)
        assert "the SDK does not work. A small kernel on an emulated gfx1100 failed: gfx1100 --" in output
        assert "is ready" not in output
        assert " 0 []" in output  # the user's variable did not reach it
    answer(0)
    output = workspace.run("build", env=NO_GPU)
    assert all(f"on an emulated {target} gave the right result" in output for target in ("gfx90a", "gfx1100"))
    assert "emulated" not in workspace.run("build", env=NO_GPU)


def test_a_host_that_cannot_emulate_and_an_sdk_without_the_emulator_get_a_note(workspace, answer):
    answer(125)
    assert workspace.run("build", env=NO_GPU).count("[emulator-unavailable]") == 1
    workspace.run("uninstall", "launcher")
    assert "[no-emulator]" in workspace.run("doctor", status=1, env=NO_GPU)
    assert "babs build gpu_emulator" in workspace.run("run", "--emulate", "gfx1100", "--", "true", status=1)


def test_run_emulates_the_gpus_in_the_order_given(workspace, answer):
    workspace.run("build", env=NO_GPU)
    answer(7)
    output = workspace.run("run", "--emulate", "gfx1100,1036", "--emulate", "GFX1100", "--", "ls", "-C", status=7)
    assert output == "gfx1100 gfx1036 gfx1100 -- ls -C []\n"
    assert "gfx9999" in workspace.run("run", "--emulate", "gfx9999", "--", "true", status=2)
    assert "not in the SDK" in workspace.run("run", "--emulate", "gfx1100", "--", "no-such-program", status=2)


@pytest.mark.parametrize(("targets", "status"), [("gfx90a,gfx1100", 1), ("gfx803,gfx90a", 0), ("gfx1030,gfx1201", 0)])
def test_deepspeed_refuses_two_wavefront_sizes(workspace, targets, status):
    output = workspace.run("build", "DeepSpeed", "--dry-run", "--gfx", targets, status=status)
    assert ("one wavefront size" in output) == bool(status)
