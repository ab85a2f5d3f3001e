"""Kills babs at random moments of every phase. The next build must give the right SDK, and lose no edit."""

import os
import random
import shutil
import signal
import time
from collections import Counter

from harness import git, patch_of, wait_for, write

FILES = 60
CMAKE = """\
    cmake_minimum_required(VERSION 3.20)
    project(lib C)
    add_executable(show show.c)
    install(TARGETS show)
    install(DIRECTORY data/ DESTINATION share/lib)
"""
APP = 'show >out; cat "$ROCM_PATH"/share/lib/* "$SOURCE_DIR"/{patched,mine} >>out'


def release(workspace, number):
    data = {f"data/{index:02}": f"{number}\n" for index in range(FILES)}
    show = f'#include <stdio.h>\nint main() {{ puts("{number}"); }}\n'
    workspace.upstream("lib", {"CMakeLists.txt": CMAKE, "show.c": show, "mine": "", **data}, tag=f"v{number}")
    workspace.recipe("lib", source={"git": "../upstream/lib", "ref": f"v{number}"}, cmake={}, checks=["show"])
    write(workspace.root / "patches/app/1.patch", patch_of("patched", "no", f"patch {number}"))


def test_the_next_build_finishes_the_job(workspace, request):
    chance = random.Random(1)
    workspace.upstream("app", {"patched": "no\n", "mine": ""})
    workspace.recipe("app", depends="lib", script={"build": APP, "install": 'cp out "$INSTALL_DIR"'})
    workspace.settings(build="app")
    release(workspace, 0)
    workspace.build()
    journal, killed_in, number = workspace.sdk / ".babs/journal.json", Counter(), 0
    while killed_in.total() < request.config.getoption("--kills"):
        release(workspace, number := number + 1)
        for name in ("lib", "app"):
            write(workspace.source(name, "mine"), f"edit {number}\n")
        if chance.random() < 0.3:
            git(workspace.source("lib", ""), "commit", "-qam", f"commit {number}")
        if chance.random() < 0.2:
            shutil.rmtree(workspace.root / "builddir")

        # A random phase, then a random moment from its start: by time alone the short phases would be missed.
        phase = chance.choice(
            [
                "",
                "lib: fetch",
                "lib: checkout",
                "app: patch",
                "lib: configure",
                "lib: build",
                "lib: install",
                "lib: check\n",
                "app: build",
                "sdk",
            ]
        )
        with workspace.start("build") as run:
            if phase == "sdk":
                wait_for(lambda run=run: journal.exists() or run.poll() is not None, pause=0.001)
            elif phase:
                next((line for line in run.stdout if line.startswith(phase)), None)
            time.sleep(chance.uniform(0, {"": 1.0, "sdk": 0.01}.get(phase, 0.15)))
            if run.poll() is None:
                chance.choice([os.kill, os.killpg])(run.pid, signal.SIGKILL)
        if run.returncode == -signal.SIGKILL:
            killed_in[phase.strip() or "start"] += 1

        workspace.build()
        assert (workspace.sdk / "out").read_text() == f"{number}\n" * (
            FILES + 1
        ) + f"patch {number}\nedit {number}\n", phase
        assert {path.read_text() for path in (workspace.sdk / "share/lib").iterdir()} == {f"{number}\n"}, phase
        assert workspace.source("lib", "mine").read_text() == f"edit {number}\n", phase
        assert {path.name for path in (workspace.sdk / ".babs").iterdir()} == {"manifest.json", "owner.json"}, phase
    print(dict(killed_in))
