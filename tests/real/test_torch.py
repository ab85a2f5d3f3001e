"""`bench` and the PyTorch example on the CPU. They use the SDK's PyTorch, or the Python that `--torch` names."""

import json
import subprocess

import pytest
from harness import ROOT

SMALL = ["--device", "cpu", "--image-size", "64", "--warm-up", "1", "--steps", "3", "--precision", "float"]


def output_of(*command):
    return subprocess.check_output(command, text=True, timeout=300)


@pytest.fixture
def python(request, built, require):
    if given := request.config.getoption("--torch"):
        return given
    require("pytorch", "torchvision")
    return built / "sdk/bin/python"


def test_two_runs_and_their_comparison(workspace, python):
    workspace.run(
        "bench", "--python", python, *SMALL, "--models", "resnet34,resnet18", "--batch-size", 2, "-o", "a.json"
    )
    run = json.loads((workspace.root / "a.json").read_text())
    assert run["versions"]["torch"] and run["settings"]["steps"] == 3 and len(run["results"]) == 4
    assert run["cpu_threads"] == int(output_of(python, "-c", "import torch; print(torch.get_num_threads())"))
    assert all(0 < row["lower_quartile_ms"] <= row["median_ms"] <= row["upper_quartile_ms"] for row in run["results"])
    workspace.run("bench", "--python", python, *SMALL, "--models", "resnet18", "--batch-size", 4, "-o", "b.json")
    comparison = workspace.json("bench", "compare", "a.json", "b.json")
    assert len(comparison["cases"]) == 2 and "batch sizes differ" in comparison["notes"][1]
    assert [(workspace.root / chart).read_bytes()[1:4] for chart in comparison["charts"]] == [b"PNG"] * 2


def test_the_run_goes_on_after_running_out_of_memory(workspace, python):
    run = workspace.json("bench", "--python", python, *SMALL, "--models", "resnet18", "--batch-size", 10**10)
    assert [row["status"] for row in run["results"]] == ["out-of-memory"] * 2


def test_a_mistyped_model_is_refused_at_the_start(workspace, python):
    assert "'resnet18'" in workspace.run("bench", "--python", python, *SMALL, "--models", "resnet81", status=2)


def test_the_training_example_learns(python):
    output = output_of(python, ROOT / "src/rocmbuild/examples/pytorch/train.py", "cpu")
    assert "gave the right result" in output
