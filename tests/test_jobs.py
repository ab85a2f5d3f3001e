"""One pool of jobs for all recipes, and memory. Nothing here is timed: jobs count each other."""

import json
import signal
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from workbench import wait_for, write

from rocmbuild.engine.pool import JobPool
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


def crowd(bench, name, tool, full, first="", **keys):
    (room := bench.folder / "room").mkdir(exist_ok=True)
    write(job := bench.folder / "job", JOB).chmod(0o755)
    bench.upstream(name, {"ninja": NINJA, "make": MAKE.encode()})
    env = {"ROOM": str(room), "JOB": str(job), "FULL": str(full)}
    bench.recipe(name, env=env, script={"build": f'{first}\n{tool} -f "$SOURCE_DIR/{tool}"'}, **keys)


def most_at_once(bench):
    return max(map(int, (bench.folder / "room.counts").read_text().split()))


def hold_back_fetch(bench, name, until):
    hook = f"timeout 60 sh -c 'until [ -e {until} ]; do sleep 0.05; done' &&"
    config = f'[uploadpack]\npackObjectsHook = "case $PWD in *upstream/{name}*) {hook} :;; esac &&"\n'
    write(bench.folder / "home/.gitconfig", config)


def test_make_and_ninja_share_the_jobs(bench):
    for name, tool in (("a", "make"), ("b", "ninja"), ("c", "make")):
        crowd(bench, name, tool, full=4)
    bench.build("a", "b", "c", "--jobs", 4)
    assert most_at_once(bench) == 4


def test_a_running_ninja_gives_a_token_back(bench):
    """The pool cannot shrink otherwise. The ninja 1.11 wheels keep theirs."""
    busy, seated = bench.folder / "busy", bench.folder / "seated"
    job = f"mkdir -p {busy}; [ -e {seated} ] || sleep 0.2"
    edges = "".join(f"build {index}: job\n" for index in range(200))
    bench.upstream("long", {"ninja": f"rule job\n  command = {job}\n{edges}"})
    bench.recipe("long", script={"build": f'ninja -f "$SOURCE_DIR/ninja"; test -e {seated}'})
    bench.project("late", then=f"touch {seated}")
    hold_back_fetch(bench, "late", until=busy)
    assert bench.build("long", "late", "--jobs", 2) == ["late"]


def test_tokens_that_a_killed_job_took_come_back(bench):
    crowd(bench, "a", "make", full=3, first='auth=${MAKEFLAGS#*=}; head -c 2 "/proc/self/fd/${auth%,*}"')
    bench.build("a", "--jobs", 3)
    assert most_at_once(bench) == 3


def test_a_recipe_runs_only_the_jobs_that_fit_in_memory(bench):
    crowd(bench, "a", "ninja", full=2, first='test "$JOBS" = 2', cost={"memory_mb": memory() // 10**6 * 2 // 5})
    bench.build("a", "--jobs", 6)
    assert most_at_once(bench) == 2


def test_the_pool_shrinks_and_grows_again():
    pool = JobPool(4)
    with pool.seat(urgency=0, most_jobs=4), open(pool.descriptors[0], "rb", 0, closefd=False) as tokens:
        assert len(tokens.read(9)) == 3
        pool.set_ceiling(2)
        pool.replace_lost(3)
        assert len(tokens.read(9)) == 1
        pool.set_ceiling(4)
        assert len(tokens.read(9)) == 2
    pool.close()


def test_a_recipe_that_must_run_alone_does_not_slow_those_that_it_waits_for(bench):
    started = bench.folder / "started"
    crowd(bench, "a", "make", full=3, first=f"touch {started}; sleep 1")
    bench.script("gate", f"until [ -e {started} ]; do sleep 0.05; done")
    bench.script("huge", f'ls "{bench.folder}/room" >running', depends="gate", cost={"memory_mb": memory() // 10**6})
    bench.build("a", "huge", "--jobs", 3)
    assert most_at_once(bench) == 3 and (bench.sdk / "running").read_text() == ""


@pytest.mark.parametrize(
    "death", ["kill -9 $$", "echo 'c++: fatal error: Killed signal terminated program cc1plus'; false"]
)
def test_a_step_killed_for_memory_is_retried_with_fewer_jobs(bench, death):
    bench.script("big", f'echo "$JOBS" >>{bench.tally}; [ "$JOBS" = 1 ] || {{ {death}; }}')
    assert bench.build("big", "--jobs", 4) == ["1", "2", "4"]
    assert "big ran out of memory; trying again with 1 job." in bench.said
    bench.script("big", f'echo "$JOBS" >>{bench.tally}; {death}')
    assert bench.build("--jobs", 2, status=1) == ["1", "2"]


def test_the_longest_chain_starts_first_by_what_was_measured(bench):
    bench.project("a_quick", cost={"cpu_minutes": 1})
    bench.project("b_slow", then="for _ in {1..300000}; do :; done")
    bench.project("root", then="sleep 0.5")  # until the others are checked out
    for name in ("a_quick", "b_slow"):
        bench.change(name, depends="root")
    bench.settings(build=["a_quick", "b_slow"], jobs=1)
    bench.build()
    assert bench.tally.read_text().split() == ["root", "a_quick", "b_slow"]
    bench.compiled_by("rebuild", "--all")
    assert bench.tally.read_text().split() == ["root", "b_slow", "a_quick"]


def test_a_resumed_build_is_measured_whole_and_a_partial_one_is_not(bench):
    resumed = bench.folder / "resumed"
    burn = f"{sys.executable} -c 'import time\nwhile time.process_time() < 1: pass'"
    bench.project("lib", then=f"[ -e {resumed} ] || {{ {burn}; touch {resumed}; exec sleep 60; }}")
    build = bench.start("build", "lib")
    wait_for(resumed.exists)
    build.send_signal(signal.SIGINT)
    build.communicate()
    assert bench.build() == ["lib"]
    write(bench.source("lib"), "edited\n")
    assert bench.build() == ["lib"]
    assert json.loads(next(bench.folder.rglob("costs/lib.json")).read_text())["cpu_minutes"] >= 1 / 60


def test_a_source_arrives_while_another_recipe_builds(bench):
    opened = bench.folder / "opened"
    bench.project("base", then=f"touch {opened}")
    bench.project("late", ["base"])
    hold_back_fetch(bench, "late", until=opened)
    assert bench.build("late") == ["base", "late"]
    assert bench.said.index("base: build") < bench.said.index("late: fetched")


def test_the_timeline_shows_the_critical_path(bench):
    bench.project("base")
    bench.project("slow", ["base"], then="sleep 1.2")
    bench.project("quick", ["base"], cost={"cpu_minutes": 1})
    bench.project("app", ["slow", "quick"])
    bench.build("app", "--jobs", 1)
    texts = list(ElementTree.parse(bench.root / "logs/timeline.svg").getroot().itertext())
    assert "Critical path, in bold: base > slow > app" in texts
    assert any("cores busy, peak memory" in text for text in texts)


@pytest.mark.skipif(not Path("/proc/self/autogroup").exists(), reason="this kernel does not group sessions")
def test_a_nice_build_is_nice_to_other_sessions_too(bench):
    bench.script("base", "until grep 'nice 19' /proc/self/autogroup >seen || ((++tries > 50)); do sleep 0.1; done")
    bench.run("build", "base", under=["nice", "-n", "39"])
    assert "nice 19" in (bench.sdk / "seen").read_text()
