"""ccache serves compiles that are the same, and never changes a result."""

import re
import subprocess

import pytest
from harness import write

MAIN = "int main() { return VALUE; }\n"
WHICH_HEADER = '#include "config.h"\n' + MAIN
IF_THERE = "#if __has_include(<new.h>)\n#define VALUE 2\n#else\n#define VALUE 1\n#endif\n" + MAIN
ASSEMBLED = 'asm(".include \\"../source/value.s\\""); extern int value; int main() { return value; }\n'
COLUMN = "#include <source_location>\nint main() {{ return {}std::source_location::current().column() % 2 + 1; }}"
OWN_COMPILER = '#!/bin/sh\nexec /usr/bin/cc "$@" -DVALUE={}\n'
PATCHING_COMPILER = '#!/bin/sh\n/usr/bin/cc "$@" || exit\n[ ! -e main.o ] || sed -i s/@1@/@{}@/ main.o\n'


def assembly(value):
    return f".data\n.globl value\nvalue: .long {value}\n.text\n"


# The command that compiles, the files with which the program returns 1, and the change after which it returns 2.
CHANGES = {
    "a header earlier on the path": (
        "cc -I$S/first -I$S/second -c $S/main.c",
        {"main.c": WHICH_HEADER, "second/config.h": "#define VALUE 1\n"},
        {"first/config.h": "#define VALUE 2\n"},
    ),
    "__has_include": ("cc -I$S -c $S/main.c", {"main.c": IF_THERE}, {"new.h": ""}),
    "a cleared environment": (
        'env -i PATH="$PATH" HOME=$S/../.. cc -I$S -c $S/main.c',
        {"main.c": IF_THERE},
        {"new.h": ""},
    ),
    "a column": ("c++ -std=c++20 -xc++ -c $S/main.c", {"main.c": COLUMN.format("")}, {"main.c": COLUMN.format(" ")}),
    "the assembler's include": (
        "cc -c $S/main.c",
        {"main.c": ASSEMBLED, "value.s": assembly(1)},
        {"value.s": assembly(2)},
    ),
    "the assembler's include, in two literals": (
        "cc -c $S/main.c",
        {"main.c": ASSEMBLED.replace(".include", '.inc" "lude'), "value.s": assembly(1)},
        {"value.s": assembly(2)},
    ),
    "an assembly file's include": (
        "cc -c $S/main.c; cc -c $S/outer.s -Wa,--noexecstack",
        {
            "main.c": "extern int value; int main() { return value; }\n",
            "outer.s": '.include "../source/value.s"\n',
            "value.s": assembly(1),
        },
        {"value.s": assembly(2)},
    ),
    "a file of the assembler's options": (
        "cc -c $S/main.c -Wa,@$S/options",
        {
            "main.c": 'asm(".data; value: .long V; .text"); extern int value; int main() { return value; }',
            "options": "--defsym V=1",
        },
        {"options": "--defsym V=2"},
    ),
    "a compiler that adds flags": (
        "install $S/gcc .; ccache ./gcc -c $S/main.c",
        {"main.c": MAIN, "gcc": OWN_COMPILER.format(1)},
        {"gcc": OWN_COMPILER.format(2)},
    ),
    "a compiler that the build made": (
        "install $S/gcc .; ccache ./gcc -c $S/main.c",
        {"main.c": 'char text[] = "@1@"; int main() { return text[1] - 48; }', "gcc": PATCHING_COMPILER.format(1)},
        {"gcc": PATCHING_COMPILER.format(2)},
    ),
}


@pytest.fixture
def workspace(workspace):
    del workspace.env["CCACHE_DISABLE"]
    workspace.env["CCACHE_DIR"] = str(workspace.folder / "ccache")
    return workspace


def demo(workspace, compile_command, files, **keys):
    workspace.upstream("demo", files)
    # ccache would not trust files that are as new as the compile.
    build = f'S=$SOURCE_DIR; sleep 0.1\n{compile_command}\ncc *.o -o "$INSTALL_DIR/demo"'
    workspace.recipe("demo", script={"install": build}, **keys)


def exit_status(workspace):
    workspace.build("demo")
    return subprocess.run(workspace.sdk / "demo", timeout=10).returncode


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_that_ccache_cannot_see_is_built(workspace, change):
    command, files, changed = CHANGES[change]
    demo(workspace, command, files)
    assert exit_status(workspace) == 1
    for path, text in changed.items():
        write(workspace.source("demo", path), text)
    assert exit_status(workspace) == 2


def test_a_new_dependency_is_found_by_has_include(workspace):
    demo(workspace, 'cc -I"$ROCM_PATH" -c $S/main.c', {"main.c": IF_THERE})
    workspace.script("new", "touch new.h")
    assert exit_status(workspace) == 1
    workspace.change("demo", depends="new")
    assert exit_status(workspace) == 2


def test_the_users_settings_of_ccache_do_not_change_the_result(workspace):
    write(workspace.folder / "ccache/ccache.conf", "ignore_options = -funsigned-char\nprefix_command = false\n")
    demo(workspace, "cc -c $S/main.c", {"main.c": "int main() { return 1; }"})
    assert exit_status(workspace) == 1


def test_file_names_and_debug_information_are_as_without_ccache(workspace):
    demo(workspace, "cc -g -c $S/main.c", {"main.c": "char *name = __FILE__; int main() {}"})
    programs = []
    for env in ({}, {}, {"CCACHE_DISABLE": "1"}):
        workspace.run("rebuild" if programs else "build", "demo", env=env)
        programs.append((workspace.sdk / "demo").read_bytes())
    assert programs[0] == programs[1] == programs[2]


@pytest.mark.parametrize("kind", ["script", "cmake"])
def test_what_an_edit_does_not_reach_is_served_whatever_the_job_count(workspace, kind):
    rules = "cmake_minimum_required(VERSION 3.20)\nproject(demo C)\nadd_executable(demo main.c other.c)\n"
    files = {"main.c": WHICH_HEADER, "config.h": "#define VALUE 1\n", "other.c": "#include <stdio.h>\nint other;\n"}
    demo(
        workspace,
        '"$CC" -c $S/main.c; cc -c $S/other.c',
        files | {"CMakeLists.txt": rules + "install(TARGETS demo DESTINATION .)"},
    )
    if kind == "cmake":
        workspace.recipe("demo", cmake={})
    assert exit_status(workspace) == 1
    write(workspace.source("demo", "config.h"), "#define VALUE 2\n")
    workspace.settings(jobs=7)
    assert exit_status(workspace) == 2
    calls = (workspace.root / "builddir/demo/ccache.log").read_text()
    assert re.findall(r"^# .*/(main|other)\.c\n[^#]*_cache_hit$", calls, re.MULTILINE) == ["other"]
