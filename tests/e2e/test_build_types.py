"""Debug and sanitized builds, and what an editor gets."""

import json
import subprocess

import pytest
from harness import Workspace, git, write

FILES = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.20)
        project(sum C)
        add_library(sum SHARED src/sum.c)
        target_include_directories(sum PRIVATE include)
        install(TARGETS sum)
    """,
    "include/count.h": "#define COUNT 5\n",
    "src/sum.c": '#include "count.h"\nint sum(int *x) { return x[0] + x[COUNT - 1]; }\n',
}
OVERRUN = "#include <stdlib.h>\nint sum(int *); int main() { sum(calloc(4, sizeof(int))); }"


@pytest.fixture(params=["workspace", "my workspace"])
def library(tmp_path, request):
    workspace = Workspace(tmp_path, request.param)
    del workspace.env["CCACHE_DISABLE"]
    workspace.upstream("sum", FILES)
    workspace.recipe("sum", cmake={})
    workspace.settings(build=["sum"])
    return workspace


def debug_information(workspace):
    command = ["readelf", "--debug-dump=info", workspace.sdk / "lib/libsum.so"]
    return subprocess.check_output(command, text=True, timeout=60)


def test_debug_information_names_the_checkout(library):
    library.build()
    assert not debug_information(library)
    for settings, is_optimised in (
        ({"build_type": "debug"}, False),
        ({"overrides": {"sum": {"build_type": "release-with-symbols", "cmake": {"CMAKE_C_FLAGS": "-Wall"}}}}, True),
    ):
        library.settings(**settings)
        library.build()
        information = debug_information(library)
        assert str(library.source("sum", "src/sum.c")) in information and ("-O2" in information) == is_optimised


def test_a_sanitized_library_fails_a_test_that_overruns_and_its_dependents_still_build(workspace):
    workspace.upstream("sum", FILES)
    workspace.recipe("sum", cmake={}, tests={"overrun": {"c": OVERRUN, "link": "sum"}})
    program = "int sum(int *); int main() { int x[5] = {0}; return sum(x); }"
    workspace.script("app", "touch app", depends=["sum"], checks=[{"c": program, "link": "sum"}])
    workspace.settings(build=["app"])
    workspace.run("test")
    workspace.settings(overrides={"sum": {"build_type": "asan"}})
    workspace.run("build")
    log = workspace.run("test", status=1)
    assert "heap-buffer-overflow" in log and f"{workspace.source('sum', 'src/sum.c')}:2" in log


def test_compile_commands_name_the_checkout_and_are_no_edit(library):
    library.run("apply-patches")
    checkout = library.source("sum", "")
    write(checkout / ".git/info/exclude", "")
    library.build()
    [entry] = json.loads((checkout / "compile_commands.json").read_text())
    assert entry["file"] == str(checkout / "src/sum.c") and f"{checkout}/include" in entry["command"]
    assert git(checkout, "status", "--short") == "" and "up to date" in library.run("build")
    assert "Nothing to save" in library.run("save-patches", "sum")

    (checkout / "compile_commands.json").unlink()
    mine = write(checkout / "compile_commands.json", "[]")
    library.run("rebuild", "sum")
    assert mine.read_text() == "[]"
