"""A recipe's `compile` groups files and precompiles headers, and the program stays the same."""

import json
import shutil
import subprocess

import pytest
from harness import write

CMAKE = """cmake_minimum_required(VERSION 3.20)
project(demo CXX)
file(GLOB sources *.cpp)
add_executable(demo ${sources})
target_include_directories(demo PRIVATE .)
target_compile_options(demo PRIVATE -Wall -Werror)
install(TARGETS demo DESTINATION .)
"""
FILES = {
    "CMakeLists.txt": CMAKE,
    "shared.h": "#pragma once\n#ifndef BASE\n#define BASE 1\n#endif\nint a(), b(), c();\n",
    "a.cpp": '#include "shared.h"\nint a() { return BASE; }\n',
    "b.cpp": '#include "shared.h"\nint b() { return 2 * BASE; }\n',
    "c.cpp": '#include "shared.h"\nint c() { return 4 * BASE; }\n',
    "main.cpp": '#include "shared.h"\nint main() { return a() + b() + c(); }\n',
}
RULE = {"files": "*", "group": 2, "headers": "shared.h"}
# Files that would change each other's meaning if they were only pasted together, and what the program returns.
NEIGHBOURS = {
    "one static name twice": (
        {"a.cpp": "static int x = 10; int a() { return x; }", "b.cpp": "static int x = 20; int b() { return x; }"},
        34,
    ),
    "a macro that would leak": (
        {
            "a.cpp": "#define X\nint a() { return 1; }",
            "b.cpp": "int b() {\n#ifdef X\nreturn 90;\n#endif\nreturn 2; }",
        },
        7,
    ),
    "a macro behind a byte order mark, comments and a continued line": (
        {
            "a.cpp": "\ufeff/* */ # /* */ define \\\n X\nint a() { return 1; }",
            "b.cpp": "int b() {\n#ifdef X\nreturn 90;\n#endif\nreturn 2; }",
        },
        7,
    ),
    "a row of comments": ({"a.cpp": "/* */ " * 50 + "int a() { return 1; }"}, 7),
    "a macro that sets up a header": ({"b.cpp": "#define BASE 10\n" + FILES["b.cpp"]}, 25),
    "a pragma that lasts": (
        {
            "a.cpp": "#pragma pack(1)\nint a() { return 1; }",
            "b.cpp": "struct S { char c; int i; }; int b() { return sizeof(S); }",
        },
        13,
    ),
    "a pragma that a macro could make": (
        {
            "a.cpp": '_Pragma("pack(1)")\nint a() { return 1; }',
            "b.cpp": "struct S { char c; int i; }; int b() { return sizeof(S); }",
        },
        13,
    ),
    "a pragma that a header leaves on": (
        {
            "packed.h": "#pragma pack(1)\n",
            "a.cpp": '#include "packed.h"\nint a() { return 1; }',
            "b.cpp": "struct S { char c; int i; }; int b() { return sizeof(S); }",
        },
        13,
    ),
    "one static variable in two C files": (
        {
            "CMakeLists.txt": CMAKE.replace("CXX", "C CXX").replace("*.cpp", "*.c *.cpp"),
            "one.c": "static int count; int one(void) { return ++count; }",
            "two.c": "static int count; int two(void) { return ++count; }",
            "a.cpp": 'extern "C" int one(), two(); int a() { return one() + two(); }',
        },
        8,
    ),
    "a name that the shared header has too": ({"a.cpp": "static double b = 1; int a() { return b; }"}, 7),
    "an #undef": ({"a.cpp": '#include "shared.h"\n#undef BASE\nint a() { return 1; }'}, 7),
}


@pytest.fixture
def workspace(workspace):
    del workspace.env["CCACHE_DISABLE"]
    workspace.env["CCACHE_DIR"] = str(workspace.folder / "ccache")
    return workspace


def demo(workspace, files=None, **keys):
    workspace.upstream("demo", FILES | (files or {}))
    workspace.recipe("demo", **{"cmake": {}, "compile": [RULE]} | keys)


def exit_status(workspace, *command, **options):
    workspace.run(*command or ["build"], "demo", **options)
    return subprocess.run(workspace.sdk / "demo", timeout=10).returncode


def compiled(workspace):
    return sorted(each["files"] for each in workspace.json("times", "demo") if "host" in each["seconds"])


def passes(workspace):
    return (workspace.root / "builddir/demo/compile-times").read_text().count('"host"')


def test_files_are_compiled_in_groups_with_one_precompiled_header(workspace):
    demo(workspace)
    assert exit_status(workspace) == 7
    assert compiled(workspace) == [["a.cpp", "b.cpp"], ["c.cpp", "main.cpp"]]
    assert len(list(workspace.root.glob("builddir/demo/scratch/precompiled/*.gch"))) == 1
    assert "compiled again" not in workspace.run("log", "demo")
    assert "a.cpp and 1 more" in workspace.run("times", "demo")
    for_clangd = json.loads(workspace.source("demo", "compile_commands.json").read_text())
    assert {entry["file"] for entry in for_clangd} == {
        str(workspace.source("demo", name)) for name in FILES if ".cpp" in name
    }


@pytest.mark.parametrize("case", NEIGHBOURS)
def test_neighbours_do_not_change_each_other(workspace, case):
    files, expected = NEIGHBOURS[case]
    demo(workspace, files)
    assert exit_status(workspace) == expected


@pytest.mark.parametrize("ending", ["#undef BASE", "#ifndef BASE\n#define BASE 0\n#endif", "#define BASE 1"])
def test_a_file_does_not_take_a_headers_macro_from_the_next(workspace, ending):
    text = '#include "shared.h"\nint {}() {{\n#ifdef BASE\nreturn 10;\n#endif\nreturn 0; }}\n'
    files = {"a.cpp": f"{text.format('a')}{ending}\n", "b.cpp": text.format("b")}
    demo(workspace, files, compile=[{"files": "*", "group": 4}])
    assert exit_status(workspace) == 24 and passes(workspace) == 2


def test_a_macro_of_its_own_keeps_a_file_in_its_group(workspace):
    demo(workspace, {"a.cpp": FILES["a.cpp"] + "#define BASE_OF_A 1\n"})
    assert exit_status(workspace) == 7 and passes(workspace) == 2


@pytest.mark.parametrize("files", [[], "/src/*"])
def test_a_rule_that_could_match_no_file_is_refused(workspace, files):
    demo(workspace, compile=[{"files": files}])
    assert "compile" in workspace.run("build", "demo", status=2)


def test_a_harmless_macro_keeps_a_file_in_its_group(workspace):
    demo(workspace, {"b.cpp": "#define ONLY_A_HINT\n" + FILES["b.cpp"]}, compile=[RULE | {"harmless_macros": "ONLY_*"}])
    assert exit_status(workspace) == 7 and passes(workspace) == 2


def test_a_local_macro_of_a_header_ends_with_the_file_that_included_it(workspace):
    files = {f"{name}.h": f"#define VALUE {value}\n" for name, value in (("a", 10), ("b", 20))}
    files |= {f"{name}.cpp": f'#include "{name}.h"\nint {name}() {{ return VALUE; }}\n' for name in "ab"}
    demo(workspace, files, compile=[RULE | {"local_macros": "VALUE"}])
    assert exit_status(workspace) == 34 and passes(workspace) == 2


def test_the_first_rule_decides_and_other_flags_part_files(workspace):
    own_flag = "set_source_files_properties(b.cpp PROPERTIES COMPILE_DEFINITIONS BASE=10)\n"
    demo(workspace, {"CMakeLists.txt": CMAKE + own_flag}, compile=[{"files": "main.cpp"}, RULE | {"group": 9}])
    assert exit_status(workspace) == 25
    assert compiled(workspace) == [["a.cpp", "c.cpp"], ["b.cpp"]]


def test_an_edit_compiles_only_its_group_and_equals_a_clean_build(workspace):
    demo(workspace)
    assert exit_status(workspace) == 7
    write(workspace.source("demo", "b.cpp"), FILES["b.cpp"].replace("2 *", "20 *"))
    assert exit_status(workspace) == 25 and passes(workspace) == 1
    kept = (workspace.sdk / "demo").read_bytes()
    for env in ({}, {"CCACHE_DISABLE": "1"}):
        assert exit_status(workspace, "rebuild", env=env) == 25 and (workspace.sdk / "demo").read_bytes() == kept


def test_ccache_serves_groups_until_a_precompiled_header_changes(workspace):
    demo(workspace, {"a.cpp": "int a() { return BASE; }", "b.cpp": "int b() { return 2; }"})
    assert exit_status(workspace) == 7 and exit_status(workspace, "rebuild") == 7
    assert not list(workspace.root.glob("builddir/demo/scratch/precompiled/*.gch"))
    write(workspace.source("demo", "shared.h"), FILES["shared.h"].replace("BASE 1", "BASE 3"))
    assert exit_status(workspace) == 17


def test_ninja_in_a_shell_sees_edits_to_a_groups_files_and_headers(workspace):
    demo(workspace)
    workspace.run("build", "demo")
    edits = ["sed -i 's/2 [*]/20 */' $SOURCE_DIR/b.cpp", "sed -i 's/BASE 1/BASE 2/' $SOURCE_DIR/shared.h"]
    script = "".join(f"{edit}; ninja >&2; ./demo; echo returns $?\n" for edit in edits)
    assert workspace.run("shell", "demo", "--", "bash", "-c", script) and "returns 25\nreturns 50" in workspace.stdout


def test_an_error_names_the_file_that_has_it(workspace):
    demo(workspace, {"b.cpp": "int b() {\n  return missing;\n}\n"})
    assert f"{workspace.source('demo', 'b.cpp')}:2:" in workspace.run("build", "demo", status=1)
    assert "scratch" not in workspace.run("log", "demo")


def test_a_script_gets_precompiled_headers_in_a_folder_with_spaces(workspace):
    shutil.move(workspace.root, moved := workspace.folder / "my work")
    workspace.root, workspace.sdk = moved, moved / "sdk"
    workspace.upstream("demo", FILES)
    build = 'for name in a b c main; do c++ -I"$SOURCE_DIR" -c "$SOURCE_DIR/$name.cpp" -o $name.o; done'
    workspace.recipe("demo", script={"build": build, "install": 'c++ *.o -o "$INSTALL_DIR/demo"'}, compile=[RULE])
    assert exit_status(workspace) == 7
    assert len(list(moved.glob("builddir/demo/scratch/precompiled/*.gch"))) == 1


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_script_may_run_cmake_in_another_folder(workspace, generator):
    workspace.upstream("demo", FILES)
    build = f'cmake -G "{generator}" -S "$SOURCE_DIR" -B "$SOURCE_DIR/out"\ncmake --build "$SOURCE_DIR/out"'
    steps = {"build": build, "install": 'cp "$SOURCE_DIR/out/demo" "$INSTALL_DIR"'}
    workspace.recipe("demo", script=steps, compile=[RULE])
    assert exit_status(workspace) == 7 and passes(workspace) == 2


def test_unusual_commands_are_left_as_they_are(workspace):
    workspace.upstream("demo", FILES)
    script = """compile() { c++ -I"$SOURCE_DIR" -c "$SOURCE_DIR/a.cpp" "$@"; }
        ln -s /dev/null null; compile -o null; test -L null
        compile -o a.o -MMD -MP; grep 'shared.h:$' a.d
        compile -o a.o -MD -MT first -MT second; grep '^first second:' a.d
        compile -o a.o -fstack-usage; cp a.su "$INSTALL_DIR"
    """
    workspace.recipe("demo", script={"install": script}, compile=[RULE])
    workspace.run("build", "demo")
    assert "a()" in (workspace.sdk / "a.su").read_text()


def test_times_names_a_rule_for_no_file_and_a_header_that_failed(workspace):
    demo(workspace, compile=[{"files": "scr/*"}, {"files": "./a.cpp", "headers": "missing.h"}])
    assert exit_status(workspace) == 7
    output = workspace.run("times", "demo")
    assert "the rule for scr/*." in output and "compiled again" in output


def test_times_says_when_there_is_nothing_to_show(workspace):
    demo(workspace)
    assert "babs rebuild demo" in workspace.run("times", "demo", status=1)
