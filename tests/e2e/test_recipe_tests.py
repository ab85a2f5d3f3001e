"""`babs test`. A script stands in for the emulator here; tests/real runs the real one."""

import os
import shlex
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import AS_SOMEONE, BABS, git, write
from machine import Machine

LAUNCHER = '#!/bin/sh\nwhile [ $1 != -- ]; do export EMULATED="${EMULATED:+$EMULATED }$1"; shift; done; shift; "$@"\n'
IS_RIGHT = 'grep -x "lib 1" "$ROCM_PATH/share/lib"'


@pytest.fixture
def project(workspace):
    install = f"mkdir bin; printf %s {shlex.quote(LAUNCHER)} >bin/gpu-emulator; chmod +x bin/*"
    workspace.script("gpu_emulator", install)
    workspace.project("lib", tests={"value": IS_RIGHT})
    workspace.project("app", ["lib"], gpu=True, unsupported={"gfx90*": "too old"})
    workspace.settings(build=["app"], targets=["gfx1030", "gfx1100", "gfx90a:xnack-"])
    return workspace


def results(workspace, *arguments, **options):
    report = workspace.json("test", *arguments, **options)
    return {(each["recipe"], each["test"], each["target"]): each for each in report["tests"]}


def test_it_builds_what_is_due_and_leaves_the_sdk_alone(project):
    settings = (project.root / "babs.yaml").read_text()
    assert project.compiled_by("test") == ["app", "lib"]
    assert "lib/value: passed" in project.output and "1 passed." in project.output
    assert not (project.sdk / "share").exists() and (project.root / "babs.yaml").read_text() == settings
    assert project.compiled_by("test", "lib") == [] and "1 passed." in project.output
    assert "no tests to run" in project.run("test", "app")
    assert project.build() == []


def test_bundled_tests_are_always_checked_and_a_users_own_on_request(project):
    """Here openmp_offload has no source, and the emulator only prints its first argument."""
    project.script("gpu_emulator", "mkdir bin; printf '#!/bin/sh\\necho first=$1' >bin/gpu-emulator; chmod +x bin/*")
    nothing = {"source": "none", "depends": [], "host_packages": [], "checks": [], "compiler": "host"}
    script = {"configure": "true", "build": "true", "install": 'touch "$INSTALL_DIR/x"'}
    mine = {"script": script, "tests": {"mine": {"gpu": True, "script": "true"}}}
    project.settings(targets=["gfx1100"], overrides={"openmp_offload": nothing | mine})

    def checked(*flags):
        found = results(project, "openmp_offload", "--emulate", *flags).values()
        return {each["test"]: "first=--check" in Path(each["log"]).read_text() for each in found}

    assert checked() == {"target": True, "mine": False}
    assert checked("--check") == {"target": True, "mine": True}


def test_a_failure_names_its_log_and_the_other_tests_still_run(project):
    tests = {
        "a": "echo 'error: one <&> \\x1b[0m'; printf '\\033\\0'; false",
        "b": "true",
        "c": "echo no model; exit 77",
    }
    project.change("app", tests=tests | {"d": {"script": "sleep 600", "minutes": 0.01}})
    output = project.run("test", "--junit", "out.xml", status=1)
    assert f"FAILED app/a: {project.root}/logs/app/a/test.log" in output and "2 failed, 2 passed, 1 skipped." in output
    assert "ran past its 0.01 minutes" in output and "app/c: skipped: no model" in output
    suite = ElementTree.parse(project.root / "out.xml").getroot()
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("5", "2", "1")
    assert "error: one <&>" in suite.find("testcase[@name='a']/failure").text
    found = results(project, "app", "--junit", "out.xml", status=1)
    assert [each["result"] for each in found.values()] == ["failed", "passed", "skipped", "failed"]


def test_a_failure_shows_the_line_that_matters_and_a_failed_build_leaves_no_report(project):
    project.run("test", "--junit", "out.xml")
    fault = "echo 'gpu-emulator: access to unmapped address 0x8'; seq 5; exit 123"
    project.change("lib", tests={"fault": fault, "own-timeout": "exit 124", "crash": "kill -SEGV $$"})
    output = project.run("test", status=1)
    assert (
        "failed: gpu-emulator: access to unmapped" in output
        and "exit status 124" in output
        and "Segmentation" in output
    )
    assert "unmapped address" in project.run("log", "lib", "--phase", "test")
    project.change("lib", checks="false")
    project.run("test", "--junit", "out.xml", status=1)
    assert not (project.root / "out.xml").exists()


@pytest.mark.parametrize("flag", ["--junit", "--record"])
def test_it_replaces_no_other_file(project, flag):
    notes = write(project.root / "notes", '{"format": 1}')
    assert "not an earlier output" in project.run("test", flag, notes, status=1)
    assert notes.read_text() == '{"format": 1}'


def test_a_test_sees_its_files_and_only_its_own_sdk(project):
    write(project.root / "recipes/data/input.txt", "given")
    script = 'grep given input.txt data/input.txt; ls "$ROCM_PATH/share" | xargs | grep -x lib; test -z "$SECRET"'
    project.change(
        "lib", tests={"files": {"script": script, "files": ["data/input.txt", "data"]}, "c": {"c": "int main() {}"}}
    )
    assert "2 passed" in project.run("test", env={"SECRET": "x"})
    project.change("lib", tests={"files": {"script": "true", "files": "gone.txt"}})
    assert "gone.txt, named by the test lib/files, does not exist" in project.run("test", status=2)


def test_a_gpu_test_runs_on_the_emulator_for_each_target_that_is_served(project):
    script = (
        'test "$EMULATED $ROCR_VISIBLE_DEVICES" = "$GPU_TARGETS 0"; grep -x "$EMULATED" "$ROCM_PATH/.info/gpu-targets"'
    )
    for name in ("lib", "app"):
        project.change(name, tests={"sum": {"gpu": True, "script": script}})
    found = results(project)
    assert [(name, target) for name, _, target in found] == [
        *(("lib", target) for target in ("gfx1030", "gfx1100", "gfx90a:xnack-")),
        *(("app", target) for target in ("gfx1030", "gfx1100")),
    ]
    assert {(each["gpu"], each["result"]) for each in found.values()} == {("emulator", "passed")}


def test_a_test_sees_the_packages_that_it_requires_and_the_sdk_does_not(workspace):
    test = {"requires": "helper==1", "python": "import helper; assert helper.WORD == 'hello'"}
    workspace.script("base", 'touch "$INSTALL_DIR/file"', tests={"imports": test})
    assert "needs a recipe with `python` or `build_requires`" in workspace.run("test", "base", status=2)
    workspace.serving_wheel("tool")
    workspace.env |= workspace.serving_wheel("helper", "WORD = 'hello'")
    tests = {"imports": test, "without": "! python3 -c 'import helper'"}
    workspace.change("base", build_requires="tool==1", tests=tests)
    assert "2 passed" in workspace.run("test", "base")


@pytest.mark.skipif(os.geteuid() != 0, reason="it makes up /sys")
def test_a_gpu_test_runs_on_the_hosts_gpu_where_that_is_a_target(project):
    test = {"gpu": True, "script": 'echo "$ROCR_VISIBLE_DEVICES:$EMULATED"'}
    project.change("app", tests={"sum": test})
    machine = Machine(project)
    machine.gpu("gfx1036")
    machine.gpu("gfx1100")
    under = ["unshare", "-m", "sh", "-ec", f'mount --rbind {machine.root}/sys /sys; exec "$@"', "sh"]

    def ran_on(*flags):
        found = results(project, "app", *flags, under=under).values()
        return [(each["gpu"], (project.root / each["log"]).read_text().strip()) for each in found]

    assert ran_on("--emulate") == [("emulator", "0:gfx1030"), ("emulator", "0:gfx1100")]
    assert project.json("list", "app")[0]["tested_on"] == "emulator"
    assert ran_on() == [("emulator", "0:gfx1030"), ("hardware", "1:")]
    assert project.json("list", "app")[0]["tested_on"] == "hardware"
    project.change("app", tests={"sum": test | {"gpus": 2}})
    assert ran_on() == [("emulator", "0,1:gfx1030 gfx1030"), ("emulator", "0,1:gfx1100 gfx1100")]
    machine.gpu("gfx1100")
    assert ran_on()[1] == ("hardware", "1,2:")


CMAKE = """
    cmake_minimum_required(VERSION 3.20)
    project(sum C)
    add_library(sum SHARED sum.c)
    install(TARGETS sum)
    if(BUILD_TESTING)
      enable_testing()
      add_executable(unit unit.c)
      target_link_libraries(unit sum)
      add_test(NAME unit COMMAND unit)
      install(TARGETS unit)
    endif()
"""


def test_a_test_with_options_gets_a_build_of_its_own(workspace):
    files = {
        "CMakeLists.txt": CMAKE,
        "sum.c": "int sum() { return 3; }",
        "unit.c": "int sum(); int main() { return sum() - 3; }",
    }
    workspace.upstream("sum", files)
    test = {"cmake": {"BUILD_TESTING": "ON"}, "script": 'ctest --test-dir "$TEST_BUILD_DIR" --no-tests=error; unit'}
    workspace.recipe("sum", cmake={}, tests={"upstream": test})
    workspace.run("test", "sum")
    workspace.run("build", "sum")
    assert not (workspace.sdk / "bin/unit").exists()
    write(workspace.source("sum", "sum.c"), "int sum() { return 4; }")
    assert "FAILED sum/upstream" in workspace.run("test", status=1)
    write(workspace.source("sum", "unit.c"), "not C")
    assert f"{workspace.source('sum', 'unit.c')}:1" in results(workspace, status=1)["sum", "upstream", None]["message"]


@pytest.mark.parametrize(
    ("tests", "complaint"),
    [
        ({"a": {"gpu": True}}, "tests.a: a test needs one of"),
        ({"a": {"script": "true", "files": ["x/f", "y/f"]}}, "tests.a.files: go into one folder"),
        ({"../a": "true"}, "a test's name"),
        ({"a": {"script": "true", "cmake": {"X": "1"}}}, "tests.a.cmake: needs a recipe that is built with `cmake`"),
        ({"a": {"script": "true", "env": {"X": "${NO_SUCH}"}}}, "tests.a.env.X: unknown variable"),
    ],
)
def test_a_wrong_test_is_named(project, tests, complaint):
    project.change("lib", tests=tests)
    assert complaint in project.run("test", status=2)


@pytest.mark.parametrize("only", [[], ["."]], ids=["plain", "flattened"])
def test_git_bisect_run_finds_a_planted_fault(workspace, only):
    script = {"install": 'mkdir "$INSTALL_DIR/share"; cat "$SOURCE_DIR"/{value,notes}.txt >"$INSTALL_DIR/share/lib"'}
    upstream = workspace.upstream("lib", {"value.txt": "lib 1\n", "notes.txt": "notes\n"})
    for number in range(2, 8):
        workspace.upstream("lib", {"count": str(number), "value.txt": f"lib {1 + (number >= 4)}\n"}, f"v{number}")
    source = {"git": "../upstream/lib", "ref": "v7", "only": only}
    workspace.recipe(
        "lib", source=source, script=script, tests={"value": IS_RIGHT}, checks='grep patched "$ROCM_PATH/share/lib"'
    )
    write(workspace.root / "patches/lib/1.patch", "--- a/notes.txt\n+++ b/notes.txt\n@@ -1 +1 @@\n-notes\n+patched\n")
    for _ in range(2):
        workspace.run("fetch", "--history", "lib")
    checkout = workspace.source("lib", "")
    assert git(checkout, "remote") == "origin" and git(checkout, "describe", "--tags").startswith("v7-")
    git(checkout, "bisect", "start", "HEAD", "v1")
    command = ["git", *AS_SOMEONE, "bisect", "run", *BABS, "test", "lib"]
    subprocess.run(command, cwd=checkout, env=workspace.env, check=True, timeout=180)
    assert git(checkout, "rev-parse", "refs/bisect/bad") == git(upstream, "rev-parse", "v4")
    git(checkout, "bisect", "reset")
    workspace.run("build", "lib")
    assert workspace.installed("lib") == "lib 2\npatched\n"


def test_history_needs_a_name_and_git(workspace):
    assert "takes the names of recipes" in workspace.run("fetch", "--history", status=2)
    workspace.script("plain", "true")
    assert "names no git repository" in workspace.run("fetch", "--history", "plain", status=1)


def test_one_test_can_be_named(project):
    project.change("lib", tests={"good": "true", "bad": "false"})
    assert [test for _, test, _ in results(project, "LIB/good")] == ["good"]
    assert "lib has no test 'god'" in project.run("test", "lib/god", status=2)


def test_a_runner_finds_the_source_although_the_script_does_not_name_it(project):
    write(
        project.root / "recipes/runner", 'for case in "$SOURCE_DIR"/*.txt; do ! grep -q notes "$case" || exit 1; done'
    )
    project.change("lib", tests={"all": {"files": "runner", "script": "sh runner"}})
    assert "FAILED lib/all" in project.run("test", "lib", status=1)


def test_a_stand_ins_test_that_needs_a_build_is_skipped(project):
    project.change("lib", stand_in={"install": "true"}, tests={"own": {"env": {"FLAVOUR": "x"}, "script": "false"}})
    (result,) = results(project, "lib", env={"BABS_STAND_INS": "lib"}).values()
    assert result["result"] == "skipped" and "taken ready-made" in result["message"]


@pytest.mark.parametrize("build", [{"script": {"install": 'mkdir objects; touch "$INSTALL_DIR/x"'}}, {"cmake": {}}])
def test_a_tests_own_build_starts_afresh_each_time(workspace, build):
    test = {"env": {"FLAVOUR": "x"}, "script": 'mkdir "$TEST_BUILD_DIR/results"'}
    workspace.upstream("lib", {"CMakeLists.txt": "project(lib NONE)\ninstall(FILES CMakeLists.txt DESTINATION .)"})
    workspace.recipe("lib", **build, tests={"own": test})
    for _ in range(3):
        assert "1 passed" in workspace.run("test", "lib")
