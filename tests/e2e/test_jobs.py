"""One pool of jobs for all recipes, and memory. Nothing here is timed: jobs count each other."""

import json
import signal
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import wait_for, write

from rocmbuild.execute.jobserver import Jobserver
from rocmbuild.host.machine import memory

# A job notes how many are running, and stays until FULL have been seen at once.
JOB = """\
    #!/bin/sh
    touch "$ROOM/$$"
    for _ in $(seq 600); do
        ls "$ROOM" | wc -l >>"$ROOM.counts"
        sleep 0.05
        ! grep -qx "$FULL" "$ROOM.counts" || break
    done
    rm "$ROOM/$$"
"""
NINJA = "rule job\n  command = $$JOB\n" + "".join(f"build {index}: job\n" for index in range(6))
MAKE = "all: 1 2 3 4 5 6\n1 2 3 4 5 6:\n\t$$JOB\n"


def crowd(workspace, name, tool, full, first="", **keys):
    (room := workspace.folder / "room").mkdir(exist_ok=True)
    write(job := workspace.folder / "job", JOB).chmod(0o755)
    workspace.upstream(name, {"ninja": NINJA, "make": MAKE.encode()})
    env = {"ROOM": str(room), "JOB": str(job), "FULL": str(full)}
    workspace.recipe(name, env=env, script={"build": f'{first}\n{tool} -f "$SOURCE_DIR/{tool}"'}, **keys)


def most_at_once(workspace):
    return max(map(int, (workspace.folder / "room.counts").read_text().split()))


def hold_back_fetch(workspace, name, until):
    hook = f"timeout 60 sh -c 'until [ -e {until} ]; do sleep 0.05; done' &&"
    config = f'[uploadpack]\npackObjectsHook = "case $PWD in *upstream/{name}*) {hook} :;; esac &&"\n'
    write(workspace.folder / "home/.gitconfig", config)


def test_make_and_ninja_share_the_jobs(workspace):
    for name, tool in (("a", "make"), ("b", "ninja"), ("c", "make")):
        crowd(workspace, name, tool, full=4)
    workspace.build("a", "b", "c", "--jobs", 4)
    assert most_at_once(workspace) == 4


def test_a_running_ninja_gives_a_token_back(workspace):
    """The pool cannot shrink otherwise. The ninja 1.11 wheels keep theirs."""
    busy, seated = workspace.folder / "busy", workspace.folder / "seated"
    job = f"mkdir -p {busy}; [ -e {seated} ] || sleep 0.2"
    edges = "".join(f"build {index}: job\n" for index in range(200))
    workspace.upstream("long", {"ninja": f"rule job\n  command = {job}\n{edges}"})
    workspace.recipe("long", script={"build": f'ninja -f "$SOURCE_DIR/ninja"; test -e {seated}'})
    workspace.project("late", then=f"touch {seated}")
    hold_back_fetch(workspace, "late", until=busy)
    assert workspace.build("long", "late", "--jobs", 2) == ["late"]


def test_tokens_that_a_killed_job_took_come_back(workspace):
    crowd(workspace, "a", "make", full=3, first='auth=${MAKEFLAGS#*=}; head -c 2 "/proc/self/fd/${auth%,*}"')
    workspace.build("a", "--jobs", 3)
    assert most_at_once(workspace) == 3


def test_a_recipe_runs_only_the_jobs_that_fit_in_memory(workspace):
    crowd(workspace, "a", "ninja", full=2, first='test "$JOBS" = 2', cost={"memory_mb": memory() // 10**6 * 2 // 5})
    workspace.build("a", "--jobs", 6)
    assert most_at_once(workspace) == 2


def test_the_pool_shrinks_and_grows_again():
    pool = Jobserver(4)
    with pool.acquire(priority=0, most_jobs=4), open(pool.descriptors[0], "rb", 0, closefd=False) as tokens:
        assert len(tokens.read(9)) == 3
        pool.set_ceiling(2)
        pool.replace_lost(3)
        assert len(tokens.read(9)) == 1
        pool.set_ceiling(4)
        assert len(tokens.read(9)) == 2
    pool.close()


def test_a_recipe_that_must_run_alone_does_not_slow_those_that_it_waits_for(workspace):
    started = workspace.folder / "started"
    gate_is_built = f"until [ -e {workspace.root}/.babs/built/gate.json ]; do sleep 0.05; done"
    crowd(workspace, "a", "make", full=3, first=f"touch {started}; {gate_is_built}")
    workspace.script("gate", f"until [ -e {started} ]; do sleep 0.05; done")
    workspace.script(
        "huge", f'ls "{workspace.folder}/room" >running', depends="gate", cost={"memory_mb": memory() // 10**6}
    )
    workspace.build("a", "huge", "--jobs", 3)
    assert most_at_once(workspace) == 3 and (workspace.sdk / "running").read_text() == ""


@pytest.mark.parametrize(
    "death", ["kill -9 $$", "echo 'c++: fatal error: Killed signal terminated program cc1plus'; false"]
)
def test_a_step_killed_for_memory_is_retried_with_fewer_jobs(workspace, death):
    workspace.script("big", f'echo "$JOBS" >>{workspace.build_log}; [ "$JOBS" = 1 ] || {{ {death}; }}')
    assert workspace.build("big", "--jobs", 4) == ["1", "2", "4"]
    assert "big ran out of memory; trying again with 1 job." in workspace.output
    workspace.script("big", f'echo "$JOBS" >>{workspace.build_log}; {death}')
    assert workspace.build("--jobs", 2, status=1) == ["1", "2"]


def test_the_longest_chain_starts_first_by_what_was_measured(workspace):
    workspace.project("a_quick", cost={"cpu_minutes": 1})
    workspace.project("b_slow", then="for _ in {1..300000}; do :; done")
    workspace.project("root")
    for name in ("a_quick", "b_slow"):
        workspace.change(name, depends="root")
    workspace.settings(build=["a_quick", "b_slow"], jobs=1)
    workspace.run("apply-patches")
    workspace.build()
    assert workspace.build_log.read_text().split() == ["root", "a_quick", "b_slow"]
    workspace.compiled_by("rebuild", "--all")
    assert workspace.build_log.read_text().split() == ["root", "b_slow", "a_quick"]


def test_a_resumed_build_is_measured_whole_and_a_partial_one_is_not(workspace):
    resumed = workspace.folder / "resumed"
    burn = f"{sys.executable} -c 'import time\nwhile time.process_time() < 1: pass'"
    lists = "cmake_minimum_required(VERSION 3.20)\nproject(lib C)\nadd_library(lib lib.c)\ninstall(TARGETS lib)\n"
    workspace.upstream("lib", {"CMakeLists.txt": lists, "lib.c": "int x;\n"})
    workspace.recipe("lib", cmake={}, finish=f"[ -e {resumed} ] || {{ {burn}; touch {resumed}; exec sleep 60; }}")
    build = workspace.start("build", "lib")
    wait_for(resumed.exists)
    build.send_signal(signal.SIGINT)
    build.communicate()
    assert "lib: built" in workspace.run("build")
    write(workspace.source("lib", "lib.c"), "int y;\n")
    assert "lib: built" in workspace.run("build")
    assert json.loads(next(workspace.folder.rglob("costs/lib.json")).read_text())["cpu_minutes"] >= 1 / 60


def test_a_source_arrives_while_another_recipe_builds(workspace):
    opened = workspace.folder / "opened"
    workspace.project("base", then=f"touch {opened}")
    workspace.project("late", ["base"])
    hold_back_fetch(workspace, "late", until=opened)
    assert workspace.build("late") == ["base", "late"]
    assert workspace.output.index("base: build") < workspace.output.index("late: fetched")


def test_the_timeline_shows_the_critical_path(workspace):
    workspace.project("base")
    workspace.project("slow", ["base"], then="sleep 1.2")
    workspace.project("quick", ["base"], cost={"cpu_minutes": 1})
    workspace.project("app", ["slow", "quick"])
    workspace.build("app", "--jobs", 1)
    texts = list(ElementTree.parse(workspace.root / "logs/timeline.svg").getroot().itertext())
    assert "Critical path, in bold: base > slow > app" in texts
    assert any("cores busy, peak memory" in text for text in texts)


@pytest.mark.skipif(not Path("/proc/self/autogroup").exists(), reason="this kernel does not group sessions")
def test_a_nice_build_is_nice_to_other_sessions_too(workspace):
    workspace.script("base", "until grep 'nice 19' /proc/self/autogroup >seen || ((++tries > 50)); do sleep 0.1; done")
    workspace.run("build", "base", under=["nice", "-n", "39"])
    assert "nice 19" in (workspace.sdk / "seen").read_text()
