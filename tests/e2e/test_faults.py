"""Interrupts, stray processes, full disks, damage and two runs at once."""

import json
import os
import shutil
import signal
import subprocess

import psutil
import pytest
from harness import Workspace, files_in, wait_for, write


def stalling(workspace):
    """A project that waits in its build until the returned file is removed."""
    gate = write(workspace.folder / "gate", "")
    workspace.project(
        "slow", then=f"setsid sh -c 'echo $$ >{workspace.folder}/pid; while [ -e {gate} ]; do sleep 0.05; done' & wait"
    )
    workspace.settings(build="slow")
    return gate


def stalled_process(workspace):
    wait_for(lambda: (workspace.folder / "pid").exists() and (workspace.folder / "pid").read_text())
    return psutil.Process(int((workspace.folder / "pid").read_text()))


def is_gone(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_no_process_outlives_a_stopped_run(workspace, number, status):
    gate = stalling(workspace)
    run = workspace.start("build")
    compiler = stalled_process(workspace)
    run.send_signal(number)
    output = run.communicate()[0]
    assert run.returncode == status
    assert number == signal.SIGKILL or "Interrupted" in output
    wait_for(lambda: is_gone(compiler))
    gate.unlink()
    assert workspace.build() == ["slow"]


def test_a_stopped_build_resumes_where_its_compiler_was(workspace):
    gate = write(workspace.folder / "gate", "")
    wait = write(
        workspace.folder / "wait", f"echo $$ >{workspace.folder}/pid; while [ -e {gate} ]; do sleep 0.05; done"
    )
    cmake = f"""\
        cmake_minimum_required(VERSION 3.20)
        project(demo C)
        add_library(early early.c)
        add_custom_target(late ALL sh {wait} DEPENDS early)
        install(TARGETS early)
    """
    workspace.upstream("demo", {"CMakeLists.txt": cmake, "early.c": "int early;\n"})
    workspace.recipe("demo", cmake={})
    with workspace.start("build", "demo") as run:
        stalled_process(workspace)
        run.kill()
    gate.unlink()
    workspace.build()
    assert (workspace.sdk / "lib/libearly.a").exists()
    assert "early.c" not in (workspace.root / "logs/demo/build.log").read_text()


@pytest.mark.parametrize("same_workspace", [True, False])
def test_a_second_run_names_the_first_waits_and_compiles_nothing(workspace, same_workspace):
    gate = stalling(workspace)
    other = workspace if same_workspace else Workspace(workspace.folder, "second")
    if not same_workspace:
        shutil.copytree(workspace.root, other.root, dirs_exist_ok=True)
    first = workspace.start("build")
    stalled_process(workspace)
    second = other.start("build")
    assert f"`babs build` (pid {first.pid})" in next(line for line in second.stdout if "Waiting" in line)
    gate.unlink()
    first.communicate(), second.communicate()
    assert (first.returncode, second.returncode) == (0, 0)
    assert workspace.build_log.read_text() == "slow\n"
    assert other.installed("slow") == "slow 1\n"


def test_a_damaged_artifact_is_built_again(diamond):
    before = files_in(diamond.sdk)
    (stored,) = diamond.cache.glob("artifacts/*/files/share/base")
    stored.write_text("base X\n")
    shutil.rmtree(diamond.sdk)
    assert diamond.build() == ["base"]
    assert "damaged" in diamond.output
    assert files_in(diamond.sdk) == before


@pytest.mark.parametrize("small", ["cache", "workspace/builddir", "workspace/sdk", "workspace/src_projects"])
def test_a_full_disk_is_named_and_the_next_build_finishes(workspace, small):
    if subprocess.run(["unshare", "-Urm", "true"]).returncode:
        pytest.skip("this user may not make namespaces")
    workspace.upstream("big", {"data": os.urandom(1 << 20)})
    workspace.recipe("big", script={"install": 'cp "$SOURCE_DIR/data" "$INSTALL_DIR"'})
    folder = workspace.folder / small
    folder.mkdir()
    script = f"""
        mount -t tmpfs -o size=600k none {folder}
        "$@"; echo "status $?"
        mount -o remount,size=50m {folder}
        "$@" && cmp sdk/data ../upstream/big/data
    """
    output = workspace.run("build", "big", under=["unshare", "-Urm", "sh", "-c", script, "sh"])
    assert "The disk is full" in output and "status 1" in output


def test_an_install_that_was_cut_short_is_finished_by_the_next_command(workspace):
    workspace.script("many", 'for n in $(seq 1500); do echo "$FLAVOUR" >$n; done', env={"FLAVOUR": "new"})
    with workspace.start("build", "many") as run:
        wait_for((workspace.sdk / "1").exists, pause=0.001)
        run.kill()
    assert (workspace.sdk / ".babs/journal.json").exists()
    assert "cut short" in workspace.run("verify")
    assert len(list(workspace.sdk.glob("[0-9]*"))) == 1500


@pytest.mark.parametrize(
    "pattern",
    ["workspace/.babs/workspace.json", "workspace/sdk/.babs/manifest.json", "cache/babs/artifacts/*/manifest.json"],
)
def test_a_newer_format_is_refused_by_name(workspace, pattern):
    workspace.project("base")
    workspace.build("base")
    for path in workspace.folder.glob(pattern):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    assert "format 99, from a newer babs" in workspace.run("build", status=2)


def test_keep_going_builds_what_is_independent_and_installs_nothing(diamond):
    before = files_in(diamond.sdk)
    write(diamond.source("base"), "base 2\n")
    diamond.change("left", script={"build": "false"})
    assert diamond.build("--keep-going", "--jobs", "1", status=1) == ["base", "right"]
    assert "Not built: app" in diamond.output
    assert files_in(diamond.sdk) == before
