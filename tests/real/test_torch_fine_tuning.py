"""Today's Hugging Face packages and bitsandbytes, from pip in a `babs venv`, on an emulated GPU."""

import json
import math
import os
import subprocess

import pytest
from emulation import PROGRAMS, built_target
from harness import ROOT

PACKAGES = ["transformers", "peft", "trl", "diffusers", "bitsandbytes"]


@pytest.fixture(scope="module")
def python(built, require, new_workspace, tmp_path_factory):
    """Runs the environment's Python. Nothing of the SDK is on PATH."""
    require("pytorch", "bitsandbytes_hip")
    sdk, folder = built / "sdk", tmp_path_factory.mktemp("tuning")
    new_workspace().run("-C", built, "venv", folder / "env")
    env = os.environ | {"PATH": "/usr/bin:/bin", "HF_HUB_DISABLE_TELEMETRY": "1", "PIP_COMPILE": "0"}

    def python(*arguments, gpu=False):
        emulator = [sdk / "bin/gpu-emulator", built_target(sdk), "--"] if gpu else []
        command = [*emulator, folder / "env/bin/python", *arguments]
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=3000)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    python("-m", "pip", "install", *PACKAGES)
    return python


@pytest.mark.parametrize("gpu", [True, False])
def test_they_import_in_silence_with_our_torch(python, built, gpu):
    done = python("-c", f"import {', '.join(PACKAGES)}, torch; print(torch.__file__)", gpu=gpu)
    assert done.stdout.startswith(str(built / "sdk")) and not done.stderr


def test_the_diagnosis_of_bitsandbytes_succeeds(python):
    assert "SUCCESS" in python("-m", "bitsandbytes", gpu=True).stdout


def test_bitsandbytes_agrees_with_the_cpu(python):
    assert "results agree" in python(ROOT / "recipes/ml/bitsandbytes_hip/bitsandbytes_operators.py", gpu=True).stdout


def test_diffusers_draws_the_cpus_image(python):
    assert "torch.float16" in python(ROOT / "recipes/ml/pytorch/pytorch_diffusion.py", gpu=True).stdout


@pytest.mark.timeout(3600)
def test_lora_steps_in_4_bits_agree_with_the_cpu(python, tmp_path):
    def train(device):
        python(PROGRAMS / "fine_tuning.py", device, tmp_path / device, gpu=device == "cuda")
        return json.loads((tmp_path / device).read_text())

    right, got = train("cpu"), train("cuda")
    errors = [
        math.dist(got["gradients"][name], values) / math.hypot(*values) for name, values in right["gradients"].items()
    ]
    print(f"losses {got['losses']}, and {right['losses']} on the CPU; gradients within {max(errors):.2g}")
    assert got["layers"] == 30 * 7 and len(errors) == 30 * 2
    # The bounds allow for the CPU's back end, which rounds some of the doubly quantised scales to other codes.
    assert got["losses"] == pytest.approx(right["losses"], abs=0.003)
    assert got["losses"][1] < got["losses"][0] - 0.1
    assert all(error < 0.02 for error in errors)
