"""Interrupts, stray processes, full disks, damage and two runs at once."""

import json
import os
import shutil
import signal
import subprocess

import psutil
import pytest
from workbench import Workbench, files_in, wait_for, write


def stalling(bench):
    """A project that waits in its build until the returned file is removed."""
    gate = write(bench.folder / "gate", "")
    bench.project(
        "slow", then=f"setsid sh -c 'echo $$ >{bench.folder}/pid; while [ -e {gate} ]; do sleep 0.05; done' & wait"
    )
    bench.settings(build="slow")
    return gate


def stalled_process(bench):
    wait_for(lambda: (bench.folder / "pid").exists() and (bench.folder / "pid").read_text())
    return psutil.Process(int((bench.folder / "pid").read_text()))


def is_gone(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_no_process_outlives_a_stopped_run(bench, number, status):
    gate = stalling(bench)
    run = bench.start("build")
    compiler = stalled_process(bench)
    run.send_signal(number)
    said = run.communicate()[0]
    assert run.returncode == status
    assert number == signal.SIGKILL or "Interrupted" in said
    wait_for(lambda: is_gone(compiler))
    gate.unlink()
    assert bench.build() == ["slow"]


def test_a_stopped_build_resumes_where_its_compiler_was(bench):
    gate = write(bench.folder / "gate", "")
    wait = write(bench.folder / "wait", f"echo $$ >{bench.folder}/pid; while [ -e {gate} ]; do sleep 0.05; done")
    cmake = f"""\
        cmake_minimum_required(VERSION 3.20)
        project(demo C)
        add_library(early early.c)
        add_custom_target(late ALL sh {wait} DEPENDS early)
        install(TARGETS early)
    """
    bench.upstream("demo", {"CMakeLists.txt": cmake, "early.c": "int early;\n"})
    bench.recipe("demo", cmake={})
    with bench.start("build", "demo") as run:
        stalled_process(bench)
        run.kill()
    gate.unlink()
    bench.build()
    assert (bench.sdk / "lib/libearly.a").exists()
    assert "early.c" not in (bench.root / "logs/demo/build.log").read_text()


@pytest.mark.parametrize("same_workspace", [True, False])
def test_a_second_run_names_the_first_waits_and_compiles_nothing(bench, same_workspace):
    gate = stalling(bench)
    other = bench if same_workspace else Workbench(bench.folder, "second")
    if not same_workspace:
        shutil.copytree(bench.root, other.root, dirs_exist_ok=True)
    first = bench.start("build")
    stalled_process(bench)
    second = other.start("build")
    assert f"`babs build` (pid {first.pid})" in next(line for line in second.stdout if "Waiting" in line)
    gate.unlink()
    first.communicate(), second.communicate()
    assert (first.returncode, second.returncode) == (0, 0)
    assert bench.tally.read_text() == "slow\n"
    assert other.installed("slow") == "slow 1\n"


def test_a_damaged_artifact_is_built_again(diamond):
    before = files_in(diamond.sdk)
    (stored,) = diamond.cache.glob("artifacts/*/files/share/base")
    stored.write_text("base X\n")
    shutil.rmtree(diamond.sdk)
    assert diamond.build() == ["base"]
    assert "damaged" in diamond.said
    assert files_in(diamond.sdk) == before


def test_a_lost_cache_costs_only_time(diamond):
    write(diamond.source("app"), "mine\n")
    shutil.rmtree(diamond.cache)
    assert len(diamond.build()) == 4
    assert diamond.installed("app").startswith("mine")


@pytest.mark.parametrize("small", ["cache", "workspace/builddir", "workspace/sdk", "workspace/src_projects"])
def test_a_full_disk_is_named_and_the_next_build_finishes(bench, small):
    if subprocess.run(["unshare", "-Urm", "true"]).returncode:
        pytest.skip("this user may not make namespaces")
    bench.upstream("big", {"data": os.urandom(1 << 20)})
    bench.recipe("big", script={"install": 'cp "$SOURCE_DIR/data" "$INSTALL_DIR"'})
    folder = bench.folder / small
    folder.mkdir()
    script = f"""
        mount -t tmpfs -o size=600k none {folder}
        "$@"; echo "status $?"
        mount -o remount,size=50m {folder}
        "$@" && cmp sdk/data ../upstream/big/data
    """
    said = bench.run("build", "big", under=["unshare", "-Urm", "sh", "-c", script, "sh"])
    assert "The disk is full" in said and "status 1" in said


def test_an_install_that_was_cut_short_is_finished_by_the_next_command(bench):
    bench.script("many", 'for n in $(seq 1500); do echo "$FLAVOUR" >$n; done', env={"FLAVOUR": "new"})
    with bench.start("build", "many") as run:
        wait_for((bench.sdk / "1").exists, pause=0.001)
        run.kill()
    assert (bench.sdk / ".babs/journal.json").exists()
    assert "cut short" in bench.run("verify")
    assert len(list(bench.sdk.glob("[0-9]*"))) == 1500


@pytest.mark.parametrize(
    "pattern",
    ["workspace/.babs/workspace.json", "workspace/sdk/.babs/manifest.json", "cache/babs/artifacts/*/manifest.json"],
)
def test_a_newer_format_is_refused_by_name(bench, pattern):
    bench.project("base")
    bench.build("base")
    for path in bench.folder.glob(pattern):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    assert "format 99, from a newer babs" in bench.run("build", status=2)


def test_keep_going_builds_what_is_independent_and_installs_nothing(diamond):
    before = files_in(diamond.sdk)
    write(diamond.source("base"), "base 2\n")
    diamond.change("left", script={"build": "false"})
    assert diamond.build("--keep-going", "--jobs", "1", status=1) == ["base", "right"]
    assert "Not built: app" in diamond.said
    assert files_in(diamond.sdk) == before


def test_jobs_bounds_the_compilers_of_all_recipes(bench):
    log = bench.folder / "jobs"
    makefile = f"all: a b c d\na b c d:\n\t@echo + >>{log}; sleep 0.3; echo - >>{log}\n"
    for name in ("one", "two", "three"):
        bench.upstream(name, {"Makefile": makefile.encode()})
        bench.recipe(name, script={"build": 'make -f "$SOURCE_DIR/Makefile"'})
    bench.build("one", "two", "three", "--jobs", "4")
    marks = log.read_text().split()
    assert max(marks[:end].count("+") - marks[:end].count("-") for end in range(len(marks))) == 4
