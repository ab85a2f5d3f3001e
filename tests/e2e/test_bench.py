"""Which GPUs run which models, and `bench compare`. The figures here are made up."""

import csv
import json
import sys

import pytest
from harness import write

from rocmbuild.errors import BabsError, UsageError
from rocmbuild.gpu_timing import cases
from rocmbuild.gpu_timing.rows import row_of


def gpu(index, gigabytes, name="card", built=True):
    return cases.Gpu(index, name, "gfx1100", int(gigabytes * 2**30) - 16 * 2**20, built)


@pytest.mark.parametrize(
    ("gigabytes", "sets"),
    [(2, ["minimal"] * 3), (8, ["medium"] * 3), (12, ["full", "full", "medium"]), (24, ["full"] * 3)],
)
def test_the_set_follows_memory_and_precision(gigabytes, sets):
    for precision, name in zip(["half", "float", "double"], sets, strict=True):
        models = [case.model for case in cases.cases([(gpu(0, gigabytes),)], [precision], ["training"], [])]
        assert models == cases.MODEL_SETS[name]
        assert all(
            any(model.startswith(family) for model in models) for family in ("resnet", "densenet", "vgg", "mobile")
        )


def test_an_integrated_gpu_runs_alone_and_like_cards_together():
    first, integrated, second = gpus = [gpu(0, 24), gpu(1, 2, "integrated"), gpu(2, 24)]
    assert cases.groups_of(gpus, None) == [(first,), (integrated,), (second,), (first, second)]
    assert cases.groups_of(gpus, 1) == [(integrated,)]
    assert cases.groups_of([first, gpu(1, 2, "integrated", built=False)], None) == [(first,)]
    with pytest.raises(UsageError):
        cases.groups_of(gpus, 3)


def test_with_no_torch_it_names_the_command_that_builds_it(workspace):
    assert "babs build pytorch" in workspace.run("bench", status=1)
    assert "No module named 'torch'" in workspace.run("bench", "--python", sys.executable, status=1)


def test_an_emulated_gpu_is_not_timed(workspace):
    assert "emulated GPU cannot be timed" in workspace.run("bench", status=1, env={"GPU_EMULATOR_TARGETS": "gfx1100"})
    with pytest.raises(BabsError, match="emulated"):
        cases.groups_of([gpu(0, 16, "emulated gfx1100")], None)


def made_up_run(path, batch_size, answers):
    settings = {"batch_size": batch_size, "image_size": 224}
    rows = [
        row_of(cases.Case((gpu(0, 8, "$made^up$"),), "float", "training", model), settings, answer).model_dump()
        for model, answer in answers.items()
    ]
    return write(path, json.dumps({"format": 1, "results": rows}))


def test_compare_uses_what_the_runs_share_in_natural_order(workspace):
    timed = {"status": "ok", "milliseconds": [90, 100, 500, 100, 110]}
    one = made_up_run(workspace.root / "one.json", 10, {"resnet101": timed, "vgg11": timed, "resnet34": timed})
    two = made_up_run(workspace.root / "=two.json", 20, {"resnet34": timed, "resnet101": {"status": "out-of-memory"}})
    output = workspace.run("bench", "compare", one, two, "--format", "svg", "--csv", "all.csv")
    assert [line.split("  ")[0] for line in output.splitlines()[1:3]] == ["resnet34", "resnet101"]
    assert "100.0 images/s, 100.0 ± 5.0 ms  200.0 images/s" in output and "out-of-memory" in output
    assert "vgg11" not in output and "The batch sizes differ" in output
    assert "one: $made^up$" in (workspace.root / "bench-charts/float-training.svg").read_text()
    rows = list(csv.DictReader((workspace.root / "all.csv").read_text().splitlines()))
    assert [row["run"][:3] for row in rows] == ["one"] * 3 + ["'=t"] * 2 and rows[0]["median_ms"] == "100.0"
    assert "all.csv is not a JSON file" in workspace.run("bench", "compare", one, "all.csv", status=2)

    for chart_format in ("svg", "png", "png"):
        workspace.run("bench", "compare", one, "--format", chart_format, "--csv", "all.csv")
    for name in ("bench-charts/float-training.png", "all.csv"):
        mine = write(workspace.root / name, "mine")
        assert f"{name} exists" in workspace.run("bench", "compare", one, "--csv", "all.csv", status=1)
        assert mine.read_text() == "mine"
    assert "all.csv exists" in workspace.run("bench", "--csv", "all.csv", status=1)
