"""babs deletes only the build folders that it made, and an incremental build equals a clean one."""

import os
import subprocess
import time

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


def test_what_a_build_writes_in_its_copy_is_no_edit(workspace):
    workspace.project("base", then='echo more >>"$SOURCE_DIR/notes.txt"; touch "$SOURCE_DIR/x.o"')
    workspace.build("base")
    write(workspace.source("base"), "edited\n")
    assert workspace.build() == ["base"]
    workspace.run("clean")
    assert not any((workspace.root / "builddir").iterdir())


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


@pytest.mark.parametrize("reader", ["cc ${CMAKE_SOURCE_DIR}/main.c -o twin", "sh ${CMAKE_SOURCE_DIR}/make.sh"])
def test_an_edit_reaches_a_command_that_does_not_declare_its_input(workspace, reader):
    custom = f"""add_custom_command(OUTPUT twin COMMAND {reader})
        add_custom_target(twins ALL DEPENDS twin)
        install(PROGRAMS ${{CMAKE_BINARY_DIR}}/twin DESTINATION bin)"""
    script = {"make.sh": 'cc "$(dirname "$0")"/main.c -o twin'} if "make.sh" in reader else {}
    workspace.upstream("demo", {"CMakeLists.txt": HEAD + PROGRAM + custom, "main.c": returns(1), **script})
    workspace.recipe("demo", cmake={})
    assert exit_status(workspace, "twin") == 1
    write(workspace.source("demo", "main.c"), returns(2))
    assert exit_status(workspace, "twin") == 2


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


def test_a_scripts_compiles_go_through_ccache(workspace):
    del workspace.env["CCACHE_DISABLE"]
    workspace.env["CCACHE_DIR"] = str(workspace.folder / "ccache")
    workspace.upstream("demo", {"main.c": returns(1), "other.c": "int other;\n"})
    build = '"$CC" -c "$SOURCE_DIR/main.c"; cc -c "$SOURCE_DIR/other.c"; mkdir "$INSTALL_DIR/bin"'
    workspace.recipe("demo", script={"build": build, "install": 'cc *.o -o "$INSTALL_DIR/bin/demo"'})
    assert exit_status(workspace) == 1
    write(workspace.source("demo", "main.c"), returns(2))
    assert exit_status(workspace) == 2
    calls = (workspace.root / "builddir/demo/ccache.log").read_text()
    assert "_cache_hit" in calls.partition("other.c\n")[2].partition("#")[0]
