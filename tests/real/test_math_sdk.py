"""The math libraries and llama.cpp, in a workspace that has them. `.ci/long` builds one."""

import subprocess

import pytest


@pytest.fixture
def sdk(built):
    if not (built / "sdk/lib/librocblas.so").exists():
        pytest.skip("this SDK has no math libraries")
    return built / "sdk"


def test_every_library_with_gpu_code_holds_exactly_the_targets(sdk, workspace):
    held = {row["path"]: row["targets"] for row in workspace.json("kernels", sdk, status=None)["libraries"]}
    assert any("librocblas" in path for path in held)
    assert held == dict.fromkeys(held, (sdk / ".info/gpu-targets").read_text().split())


def test_every_library_finds_the_others_with_no_environment(sdk):
    for library in sdk.glob("lib/lib*.so"):
        assert "not found" not in subprocess.run(["ldd", library], env={}, capture_output=True, text=True).stdout


def test_the_rocblas_example_compiles_and_says_that_there_is_no_gpu(sdk):
    env = {"PATH": "/usr/bin:/bin", "ROCR_VISIBLE_DEVICES": "-1"}
    done = subprocess.run(sdk / "docs/examples/rocblas/run", env=env, capture_output=True, text=True)
    assert done.stderr.endswith("No usable GPU was found. `babs doctor` says why.\n")


@pytest.mark.parametrize("program", ["llama-cli", "llama-server"])
def test_llama_starts_with_no_environment(sdk, program):
    done = subprocess.run([sdk / "bin" / program, "--version"], env={}, capture_output=True, text=True, check=True)
    assert "version" in done.stdout + done.stderr
