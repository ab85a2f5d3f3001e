"""babs deletes only the build folders that it made, and an incremental build equals a clean one."""

import os
import subprocess
import time
from pathlib import Path

import pytest
from harness import files_in, wait_for, write

HEAD = "cmake_minimum_required(VERSION 3.20)\nproject(demo C)\n"
PROGRAM = "add_executable(demo main.c)\ninstall(TARGETS demo)\n"


def exit_status(workspace, program="demo"):
    workspace.build("demo")
    return subprocess.run(workspace.sdk / "bin" / program, timeout=10).returncode


def returns(number):
    return f"int main() {{ return {number}; }}\n"


def edit_copy(workspace, name, text):
    """Returns once the edit is later than the build's end, which a coarse clock may take a moment for."""
    folder = workspace.root / "builddir" / name
    ended = (folder / "state.json").stat().st_mtime_ns
    wait_for(lambda: write(folder / "source/value.txt", text).stat().st_mtime_ns > ended)


def test_other_peoples_folders_in_a_linked_builddir_stay(workspace):
    disk = workspace.folder / "disk"
    theirs = {path: write(disk / path, "mine") for path in ("photos/a.jpg", "notes.txt", "base/state.json")}
    (workspace.root / "builddir").symlink_to(disk)
    workspace.project("base")
    workspace.project("other")
    workspace.build("other")
    assert "builddir/base was not made by babs" in workspace.run("build", "base", status=1)
    workspace.run("clean")
    workspace.run("clean", "base")
    assert files_in(disk).keys() == theirs.keys()


def test_clean_leaves_another_tools_project_as_it_is(workspace):
    write(workspace.root / "builddir/meson-info/meson-info.json", "{}")
    before = files_in(workspace.root)
    workspace.run("clean")
    assert files_in(workspace.root) == before


def test_an_edit_in_the_copy_of_the_source_is_neither_ignored_nor_lost(workspace):
    workspace.project("base")
    workspace.build("base")
    edit_copy(workspace, "base", "first\n")
    for command in ("build", "clean", "rebuild base"):
        assert f"value.txt {workspace.source('base')}" in workspace.run(*command.split(), status=1)
    write(workspace.source("base"), "first\n")
    workspace.build()
    assert workspace.installed("base") == "first\n"

    edit_copy(workspace, "base", "second\n")
    workspace.build("--force")
    (saved,) = workspace.root.glob(".babs/saved/*/value.txt")
    assert saved.read_text() == "second\n" and str(saved.parent) in workspace.output
    assert workspace.build() == []


@pytest.mark.parametrize("status", [0, 1])
def test_an_edit_saved_in_the_copy_during_a_step_is_kept_and_not_built(workspace, status):
    started, gate = workspace.folder / "started", workspace.folder / "gate"
    pause = f"[ -e {started} ] || {{ touch {started}; until [ -e {gate} ]; do sleep 0.05; done; [ {status} = 0 ]; }}"
    workspace.project("base", then=pause)
    babs = workspace.start("build", "base")
    wait_for(started.exists)
    write(workspace.root / "builddir/base/source/value.txt", "mine\n")
    gate.touch()
    output = babs.communicate(timeout=120)[0]
    assert babs.returncode == status, output
    workspace.build()
    assert workspace.installed("base") == "base 1\n"
    (saved,) = workspace.root.glob(".babs/saved/*/value.txt")
    assert saved.read_text() == "mine\n" and str(saved.parent) in output


@pytest.mark.parametrize("second", ["first\n", "second\n"])
def test_a_file_that_is_saved_again_when_the_build_has_restarted_is_not_built_either(workspace, second):
    started, gate = workspace.folder / "started", workspace.folder / "gate"
    copy = workspace.root / "builddir/base/source"
    pause = f"touch {started}; until rm {gate}; do sleep 0.05; done"
    workspace.project("base", then=f'if [ "$SOURCE_DIR" = "{copy}" ]; then {pause}; fi')
    babs = workspace.start("build", "base")
    for text in ("first\n", second, None):
        wait_for(started.exists)
        started.unlink()
        if text:
            write(copy / "value.txt", text)
        gate.touch()
    output = babs.communicate(timeout=120)[0]
    assert babs.returncode == 0 and workspace.installed("base") == "base 1\n", output
    assert sorted(path.read_text() for path in workspace.root.glob(".babs/saved/*/*")) == ["first\n", second]


def test_a_step_that_writes_the_time_into_its_source_runs_once_from_the_second_build_on(workspace):
    runs = workspace.folder / "runs"
    workspace.project("base", then=f'echo >>{runs}; date +%s%N >"$SOURCE_DIR/value.txt"')
    workspace.build("base")
    runs.unlink()
    assert "are kept" not in workspace.run("rebuild", "base") and runs.read_text() == "\n"


def test_a_step_is_repeated_only_until_it_has_made_the_same_change(workspace):
    ends = workspace.folder / "ends"
    workspace.project("base", then=f'rm "$SOURCE_DIR/unused"; [ ! -e {ends} ] || sleep 100; echo >>{ends}')
    workspace.run("apply-patches", "base")
    write(workspace.source("base", "unused"), "")
    workspace.build("base")
    assert ends.read_text() == "\n" and "are kept" not in workspace.output


def test_what_a_build_writes_in_its_copy_is_no_edit(workspace):
    workspace.project("base", then='echo more >>"$SOURCE_DIR/value.txt"; touch "$SOURCE_DIR/x.o"')
    workspace.build("base")
    assert workspace.installed("base") == "base 1\nmore\n" and "are kept" not in workspace.output
    write(workspace.source("base", "notes.txt"), "edited\n")
    assert workspace.build() == ["base"]
    workspace.run("clean")
    assert not any((workspace.root / "builddir").iterdir()) and not list(workspace.root.glob(".babs/saved/*"))


def test_the_order_of_copying_makes_no_generated_file_look_out_of_date(workspace):
    # The large file between them takes longer to copy than a tick of the clock.
    files = {"aclocal.m4": "made\n", "big": "x" * 20_000_000, "configure.ac": "written\n"}
    workspace.upstream("demo", files | {"Makefile": b"aclocal.m4: configure.ac\n\tno-such-aclocal\n"})
    workspace.recipe("demo", script={"build": 'make -C "$SOURCE_DIR"', "install": 'touch "$INSTALL_DIR/done"'})
    workspace.build("demo")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_no_daemon_outlives_its_step_check_or_test(workspace):
    def daemon(name):
        file = workspace.folder / name
        return f"env -i setsid sh -c 'echo $$ >{file}; exec sleep 60' &\nuntil [ -s {file} ]; do sleep 0.01; done"

    workspace.script("demo", daemon("step"), checks=[daemon("check")], tests={"one": daemon("test")})
    workspace.run("test", "demo")
    for name in ("step", "check", "test"):
        pid = int((workspace.folder / name).read_text())
        wait_for(lambda pid=pid: not is_running(pid), seconds=5)


def test_checks_and_tests_get_the_source_without_naming_it(workspace):
    runner = 'install "$SOURCE_DIR/runner" -Dt "$INSTALL_DIR/bin"'
    workspace.upstream("demo", {"runner": '#!/bin/sh\ntest -e "$SOURCE_DIR/cases/one"\n', "cases/one": ""})
    workspace.recipe("demo", script={"install": runner}, checks=["runner"], tests={"cases": "runner"})
    workspace.run("test", "demo")


def test_an_edit_reaches_an_external_project(workspace):
    outer = """include(ExternalProject)
        ExternalProject_Add(inner SOURCE_DIR ${CMAKE_SOURCE_DIR}/inner BINARY_DIR inner INSTALL_COMMAND "")
        add_executable(twin inner/main.c)
        install(PROGRAMS ${CMAKE_BINARY_DIR}/inner/demo DESTINATION bin)"""
    files = {"CMakeLists.txt": HEAD + outer, "inner/CMakeLists.txt": HEAD + PROGRAM, "inner/main.c": returns(1)}
    workspace.upstream("demo", files)
    workspace.recipe("demo", cmake={})
    assert exit_status(workspace) == 1
    write(workspace.source("demo", "inner/main.c"), returns(2))
    assert exit_status(workspace) == 2


# Each makes a second program of main.c, in a way that ninja does not know of.
COMMAND = """add_custom_command(OUTPUT twin COMMAND {})
    add_custom_target(twins ALL DEPENDS twin)
    add_dependencies(twins demo)
    install(PROGRAMS ${{CMAKE_BINARY_DIR}}/twin DESTINATION bin)"""
INCLUDER = """add_executable(twin twin.c)
    target_include_directories(twin PRIVATE ${CMAKE_BINARY_DIR})
    install(TARGETS twin)"""
COPY = "configure_file(${CMAKE_CURRENT_LIST_DIR}/main.c copy.h COPYONLY)"
READERS = {
    "compiler": (COMMAND.format("/usr/bin/cc ${CMAKE_SOURCE_DIR}/main.c -o twin"), {}),
    "object": (COMMAND.format("/usr/bin/cc CMakeFiles/demo.dir/main.c.o -o twin"), {}),
    "script": (COMMAND.format("sh ${CMAKE_SOURCE_DIR}/make.sh"), {"make.sh": 'cc "$(dirname "$0")"/main.c -o twin'}),
    "glob": (COMMAND.format("sh ${CMAKE_SOURCE_DIR}/make.sh"), {"make.sh": 'cc "$(dirname "$0")"/*.c -o twin'}),
    "cmake -P": (
        COMMAND.format("cmake -P ${CMAKE_SOURCE_DIR}/make.cmake"),
        {"make.cmake": "execute_process(COMMAND cc ${CMAKE_CURRENT_LIST_DIR}/main.c -o twin)"},
    ),
    "include by macro": (
        COMMAND.format("/usr/bin/cc ${CMAKE_SOURCE_DIR}/twin.c -o twin"),
        {"twin.c": "#define QUOTED(x) #x\n#define NAME(x) QUOTED(x.c)\n#include NAME(main)\n"},
    ),
    "generated header": (
        "add_custom_command(OUTPUT copy.h COMMAND cmake -P ${CMAKE_SOURCE_DIR}/copy.cmake)\n"
        + COMMAND.format("/usr/bin/cc -I. ${CMAKE_SOURCE_DIR}/twin.c -o twin DEPENDS stamp")
        + "\nadd_custom_target(stamp DEPENDS copy.h)",
        {"copy.cmake": COPY, "twin.c": '#include "copy.h"\n'},
    ),
    "the assembler": (
        INCLUDER,
        {
            "twin.c": 'asm(".data; text: .INCBIN \\"../source/main.c\\"; .text"); extern char text[];\n'
            "int main() { return text[20] - '0'; }\n"
        },
    ),
    "a precompiled header": (
        'file(WRITE ${CMAKE_BINARY_DIR}/copy.h "")\n'
        "execute_process(COMMAND cc -O3 -DNDEBUG -xc-header ${CMAKE_SOURCE_DIR}/main.c -o copy.h.gch)\n" + INCLUDER,
        {"twin.c": '#include "copy.h"\n'},
    ),
    "configure, once": (
        f"if(NOT EXISTS ${{CMAKE_BINARY_DIR}}/copy.h)\n{COPY}\nendif()\n{INCLUDER}",
        {"twin.c": '#include "copy.h"\n'},
    ),
}


@pytest.mark.parametrize("reader", READERS)
def test_an_edit_reaches_whatever_reads_the_file_without_saying_so(workspace, reader):
    rules, files = READERS[reader]
    workspace.upstream("demo", {"CMakeLists.txt": HEAD + PROGRAM + rules, "main.c": returns(1), **files})
    workspace.recipe("demo", cmake={})
    assert exit_status(workspace, "twin") == 1
    write(workspace.source("demo", "main.c"), returns(2))
    assert exit_status(workspace, "twin") == 2


def test_objects_are_kept_while_a_mistake_is_mended(workspace):
    rules = "configure_file(n.in n.h)\nadd_executable(demo main.c other.c)\ninstall(TARGETS demo)\n"
    files = {"main.c": returns(1), "other.c": '#include "../build/n.h"\n', "n.in": "int n;\n"}
    workspace.upstream("demo", {"CMakeLists.txt": HEAD + rules, **files})
    workspace.recipe("demo", cmake={})
    workspace.build("demo")
    other = workspace.root / "builddir/demo/build/CMakeFiles/demo.dir/other.c.o"
    compiled = other.stat().st_mtime_ns
    write(workspace.source("demo", "main.c"), "oops\n")
    workspace.run("build", status=1)
    write(workspace.source("demo", "main.c"), returns(2))
    assert exit_status(workspace) == 2 and other.stat().st_mtime_ns == compiled


def test_what_a_failed_finish_script_wrote_is_not_trusted(workspace):
    gate = workspace.folder / "gate"
    workspace.upstream("demo", {"CMakeLists.txt": HEAD + PROGRAM, "main.c": returns(1)})
    workspace.recipe("demo", cmake={}, finish=f'echo once >>out; test -e {gate}; cp out "$INSTALL_DIR"')
    workspace.run("build", "demo", status=1)
    gate.touch()
    workspace.build()
    assert (workspace.sdk / "out").read_text() == "once\n"


@pytest.mark.parametrize(
    "kind",
    [{"cmake": {}}, {"script": {"install": 'make VPATH="$SOURCE_DIR" main; install -D main "$INSTALL_DIR/bin/demo"'}}],
    ids=["cmake", "make"],
)
def test_an_edit_counts_after_the_clock_went_back(workspace, kind):
    workspace.upstream("demo", {"CMakeLists.txt": HEAD + PROGRAM, "main.c": returns(1)})
    workspace.recipe("demo", **kind)
    assert exit_status(workspace) == 1
    tomorrow = time.time() + 86400
    for path in (workspace.root / "builddir").rglob("*"):
        os.utime(path, (tomorrow, tomorrow), follow_symlinks=False)
    write(workspace.source("demo", "main.c"), returns(2))
    assert exit_status(workspace) == 2


def test_what_a_failed_script_half_wrote_is_not_trusted(workspace):
    gate = workspace.folder / "gate"
    write_once = f"[ -e out ] || {{ echo half >out; test -e {gate}; echo whole >out; }}"
    workspace.recipe("demo", source="none", script={"build": write_once, "install": 'cp out "$INSTALL_DIR"'})
    workspace.run("build", "demo", status=1)
    gate.touch()
    workspace.build()
    assert (workspace.sdk / "out").read_text() == "whole\n"
