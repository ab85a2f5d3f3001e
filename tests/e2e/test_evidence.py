"""What records prove, when they lapse, and what a shared one holds."""

import getpass
import json
import runpy
import shutil
import socket

import pytest
import yaml
from harness import ROOT, patch_of, write

from rocmbuild.evidence.runs import Run
from rocmbuild.evidence.status import Status

EVIDENCE = runpy.run_path(ROOT / "tools/evidence.py")
LAUNCHER = "mkdir bin; printf '#!/bin/sh\\nshift 2; exec \"$@\"' >bin/gpu-emulator; chmod +x bin/*"
GPU_TEST = {"gpu": True, "script": "true"}


@pytest.fixture
def tested(workspace):
    workspace.script("gpu_emulator", LAUNCHER)
    workspace.project("lib")
    workspace.project("app", ["lib"], tests={"a": GPU_TEST, "b": GPU_TEST}, files={"extra": "extra.txt"})
    write(workspace.root / "recipes/extra.txt", "1")
    workspace.settings(build=["app"], targets=["gfx1100"])
    return workspace


def standing(workspace, name="app"):
    row = next(row for row in workspace.json("list", name) if row["name"] == name)
    return row["evidence"], row["tested_on"]


def test_evidence_comes_from_runs_and_lapses_with_the_recipe(tested):
    assert standing(tested) == ("untested", None)
    tested.build()
    assert standing(tested) == ("built", None)
    tested.run("test")
    assert standing(tested) == ("built", "emulator") and "emulated\n" in tested.run("list", "app")
    tested.change("app", summary="reworded")
    assert standing(tested) == ("built", "emulator")
    tested.change("app", tests={"a": GPU_TEST, "b": GPU_TEST | {"script": "false"}})
    assert standing(tested) == ("built", None)
    tested.run("test", status=1)
    assert standing(tested) == ("built", None)
    write(tested.root / "recipes/extra.txt", "2")
    assert standing(tested) == ("untested", None)


@pytest.mark.parametrize("change", ["override", "patch", "edit", "build type"])
def test_a_run_over_a_changed_dependency_never_counts_for_the_default(tested, change):
    tested.run("apply-patches")
    patch = tested.root / "patches/lib/1.patch"
    match change:
        case "override":
            tested.settings(overrides={"lib": {"env": {"FLAVOUR": "x"}}})
        case "patch":
            write(patch, patch_of("value.txt", "lib 1", "lib 2"))
        case "edit":
            write(tested.source("lib"), "lib 2\n")
        case "build type":
            tested.settings(build_type="debug")
    tested.run("test")
    assert standing(tested) == (("untested", None) if change == "edit" else ("built", "emulator"))
    tested.settings(overrides={}, build_type="release")
    patch.unlink(missing_ok=True)
    assert standing(tested) == standing(tested, "lib") == ("untested", None)


def test_a_shared_record_names_nothing_personal(tested):
    """amdclang's recipe needs no download, and here it gets a private dependency, test and value."""
    override = {
        "depends": ["lib"],
        "host_packages": [],
        "env": {"TOKEN": "hush"},
        "checks": [],
        "tests": {"hush": "true"},
    }
    tested.settings(overrides={"amdclang": override | {"script": {"install": 'touch "$INSTALL_DIR/x"'}}})
    for _ in range(2):
        tested.run("test", "amdclang", "app", "--record", "mine.json")
    text = (tested.root / "mine.json").read_text()
    runs = json.loads(text)["runs"]
    assert [(run["recipe"], run["outcome"]) for run in runs] == [("amdclang", "built")]
    assert all("env" in run["changes"] and "cost" not in run for run in runs)
    for private in ("hush", "TOKEN", '"lib"', "app", "/", socket.gethostname() + '"', getpass.getuser()):
        assert private not in text


@pytest.mark.skipif(not shutil.which("ccache"), reason="it needs ccache")
def test_a_build_that_ccache_served_is_not_measured(workspace):
    workspace.project("lib", then="echo 'int x;' >x.c; cc -c x.c")
    workspace.settings(build=["lib"])
    other = workspace.second_workspace()
    for each in (workspace, other):
        del each.env["CCACHE_DISABLE"]
        each.run("build", env={"CCACHE_DIR": str(workspace.folder / "ccache")})
    costs = [
        json.loads((each.root / ".babs/runs/lib.json").read_text())["runs"][0].get("cost")
        for each in (workspace, other)
    ]
    assert costs[0]["cpu_minutes"] > 0 and costs[1] is None


def test_a_record_holds_the_cost_of_its_own_build(workspace):
    workspace.project("lib", then='fallocate -l "${MEGABYTES:-1}M" ballast')
    workspace.settings(build=["lib"], overrides={"lib": {"env": {"MEGABYTES": 50}}})
    workspace.run("build")
    workspace.settings(overrides={})
    workspace.run("build")
    runs = json.loads((workspace.root / ".babs/runs/lib.json").read_text())["runs"]
    assert [run["cost"]["disk_mb"] < 50 for run in runs if "cost" in run] == [True]


def test_a_build_that_stops_in_its_checks_keeps_its_cost_and_proves_nothing(workspace):
    ready = workspace.folder / "ready"
    workspace.project("lib", checks=[f"test -e '{ready}'"])
    workspace.settings(build=["lib"])
    workspace.run("build", status=1)
    assert standing(workspace, "lib") == ("untested", None)
    ready.touch()
    workspace.run("build")
    [run] = json.loads((workspace.root / ".babs/runs/lib.json").read_text())["runs"]
    assert run["outcome"] == "built" and "cost" in run


def test_no_bundled_recipe_states_its_own_evidence_and_each_gpu_recipe_has_a_test():
    recipes = {path.stem: yaml.safe_load(path.read_text()) for path in ROOT.glob("recipes/*/*.yaml")}
    assert not [name for name, recipe in recipes.items() if recipe.keys() & {"evidence", "cost"}]
    tests = {name: recipe.get("tests", {}).values() for name, recipe in recipes.items() if recipe.get("gpu")}
    # Tensile holds no GPU code until rocBLAS is built with it.
    assert [name for name in tests if not any(test["gpu"] for test in tests[name])] == ["Tensile"]


def test_the_page_and_the_readme_agree_with_the_records(workspace):
    assert EVIDENCE["page"]() == EVIDENCE["PAGE"].read_text(), "run tools/evidence.py"
    is_hardware_unknown = all(row["tested_on"] != "hardware" for row in workspace.json("list"))
    assert is_hardware_unknown == ("Nothing has run on AMD hardware" in (ROOT / "README.md").read_text())


@pytest.mark.parametrize("changed", ["src_projects/lib/value.txt", "recipes/extra.txt", "recipes/case.txt"])
def test_a_record_is_of_the_files_that_ran_although_they_are_put_back_meanwhile(workspace, changed):
    """The test passes only with the edit, which a `git stash` takes back while it runs."""
    path = workspace.root / changed
    stash = f"cp '{workspace.folder}/original' '{path}'"
    test = {"files": "case.txt", "gpu": True, "script": f'grep -r edited "$SOURCE_DIR" case.txt; {stash}'}
    workspace.script("gpu_emulator", LAUNCHER)
    workspace.project("lib", tests={"a": test}, files={"extra": "extra.txt"})
    workspace.settings(build=["lib"], targets=["gfx1100"])
    for name in ("extra.txt", "case.txt"):
        write(workspace.root / "recipes" / name, "1")
    workspace.run("apply-patches")
    shutil.copy(path, workspace.folder / "original")
    write(path, "edited")
    assert "1 passed" in workspace.run("test")
    assert standing(workspace, "lib")[1] is None


def test_a_shared_record_says_that_a_dependency_was_replaced(workspace):
    workspace.as_clone()
    write(workspace.root / "recipes/base/lib.yaml", "source: none\nscript: {}\n")
    write(workspace.root / "recipes/base/app.yaml", "source: none\nscript: {}\ndepends: lib\ntests: {a: 'true'}\n")
    workspace.publish()
    write(workspace.folder / "mine/recipes/lib.yaml", "source: none\nscript: {build: 'true'}\n")
    workspace.run("-C", workspace.folder / "mine", "test", "app", "--record", "mine.json")
    runs = json.loads((workspace.root / "mine.json").read_text())["runs"]
    assert [(run["recipe"], run["changes"]) for run in runs] == [("app", ["script"])] * 2


def test_a_plan_warns_of_a_generation_on_which_a_recipe_has_not_passed(workspace):
    workspace.as_clone()
    workspace.script("gpu_emulator", LAUNCHER.replace("shift 2;", "case $1$2 in *gfx803*) exit 1;; esac; shift 3;"))
    (workspace.root / "recipes/gpu_emulator.yaml").replace(workspace.root / "recipes/runtime/gpu_emulator.yaml")
    recipe = {"source": "none", "script": {}, "gpu": True, "tests": {"a": GPU_TEST}}
    write(workspace.root / "recipes/base/lib.yaml", yaml.safe_dump(recipe))
    workspace.publish()
    workspace.settings(build=["lib"], targets=["gfx803", "gfx1100"])

    def plan(target):
        return workspace.run("build", "--dry-run", "--gfx", target)

    assert "any other RDNA 3 GPU: lib." in plan("gfx1100")  # with no record of a build, which a stand-in never has
    workspace.run("test", "lib", status=1)
    assert "on gfx906 or any other Vega GPU: lib." in plan("gfx906")
    assert "on gfx803 or any other GCN 4 GPU: lib." in plan("gfx803")
    assert "No record" not in plan("gfx1103")
    assert "any other Vega GPU" in workspace.run("build", "--gfx", "gfx906")
    assert "any other Vega GPU" not in workspace.run("build")
    assert "any other RDNA 1 GPU" in workspace.run("build", "--add-gfx", "gfx1010")


@pytest.mark.parametrize(
    ("outcomes", "cell"),
    [
        ("...", "not run"),
        ("ppp", "gfx906: all passed"),
        ("hhh", "gfx906: all passed on hardware"),
        ("hp.", "gfx906: c not run; the rest passed"),
        ("p..", "gfx906: a passed; the rest not run"),
        ("pfp", "gfx906: **b failed**; a, c passed"),
    ],
)
def test_a_cell_of_the_page_sums_up_one_generation(outcomes, cell):
    def status(name, letter):
        facts = {"recipe": name, "test": "t", "date": "1", "origin": "debian", "host": "h", "outcome": "passed"}
        runs = [Run(**facts, gpu="emulator", targets=["gfx1100"])]
        if letter != ".":
            facts["outcome"] = "failed" if letter == "f" else "passed"
            runs.append(Run(**facts, gpu="hardware" if letter == "h" else "emulator", targets=["gfx906"]))
        return Status(runs, {}, "built", None, {"t"})

    statuses = {name: status(name, letter) for name, letter in zip("abc", outcomes, strict=True)}
    assert EVIDENCE["outcome_on"]("Vega", statuses) == cell
