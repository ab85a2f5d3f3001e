"""What is an input and what is not, and kept build folders."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from harness import ROOT, git, patch_of, write

from rocmbuild.records import digest

CMAKE = """\
    cmake_minimum_required(VERSION 3.20)
    project(demo C)
    option(LOUD "" OFF)
    file(GLOB sources *.c)
    add_executable(demo ${sources})
    target_include_directories(demo PRIVATE first second)
    target_compile_definitions(demo PRIVATE LOUD=$<BOOL:${LOUD}>)
    install(TARGETS demo)
"""
MAIN = "// Calls other.c\n"
MAIN += '#include <stdio.h>\n#include <n.h>\nint other(void);\nint main() { printf("%d %d %d", N, other(), LOUD); }\n'


def edit_unnoticeably(path, text):
    before = path.stat()
    path.write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


def test_an_edit_with_the_same_size_and_time_counts_and_going_back_compiles_nothing(diamond):
    edit_unnoticeably(diamond.source("app"), "app 2\n")
    assert diamond.build() == ["app"]
    edit_unnoticeably(diamond.source("app"), "app 1\n")
    assert diamond.build() == []
    assert diamond.installed("app").startswith("app 1")


def test_the_same_output_stops_the_rebuild(diamond):
    write(diamond.source("base", "new.txt"), "unused\n")
    assert diamond.build() == ["base"]


def test_words_about_a_recipe_are_no_inputs(diamond):
    diamond.change("base", summary="new words", license="MIT", checks=['test -e "$ROCM_PATH/share/base"'])
    with (diamond.root / "recipes/base.yaml").open("a") as recipe:
        recipe.write("# a comment\n")
    write(diamond.source("base", ".value.txt.swp"), "an editor's file")
    shutil.rmtree(diamond.root / "builddir")
    assert diamond.build() == []
    assert "base: check" in diamond.output


def test_the_host_compiler_is_an_input(workspace):
    workspace.project("base")
    workspace.build("base")
    for name, real in (("my-gcc", "cc"), ("my-g++", "c++")):
        write(workspace.folder / name, f'#!/bin/sh\nexec /usr/bin/{real} -O1 "$@"\n').chmod(0o755)
    workspace.settings(host_compiler="../my-gcc")
    assert "host compiler changed" in workspace.run("why", "base")
    assert workspace.build() == ["base"]


def test_babss_own_part_of_a_build_is_an_input(workspace):
    package = shutil.copytree(ROOT / "src/rocmbuild", workspace.folder / "own/src/rocmbuild")
    for part in ("recipes", "patches"):
        (workspace.folder / "own" / part).symlink_to(ROOT / part)
    workspace.command = [sys.executable, "-m", "rocmbuild"]
    workspace.env["PYTHONPATH"] = str(package.parent)
    workspace.env["PYTHONDONTWRITEBYTECODE"] = "1"  # a .pyc would hide an edit of the same size within one second
    workspace.project("base")
    workspace.build("base")
    for file, old, new, is_due in [
        ("environment.py", '"UTC"', '"CET"', True),
        ("wrappers.py", "REGISTRY OFF", "REGISTRY ON", True),
        ("wrappers.py", '"ctest": ', '"other-test": ', True),
        ("helpers/from-debian-layout", "cp -r", "cp -rL", True),
        ("helpers/from-debian-layout", "# Lays out", "# Arranges", False),
    ]:
        text = (path := package / "build" / file).read_text()
        path.write_text(text.replace(old, new))
        assert old in text and ("build environment changed" in workspace.run("why", "base")) == is_due, new
        path.write_text(text)
    for tool in ("cmake", "ninja"):
        write(package.parent / f"{tool}-9.dist-info/METADATA", f"Name: {tool}\nVersion: 9\n")
    assert len(re.findall(r"(cmake|ninja) changed: [\d.]+ -> 9", workspace.run("why", "base"))) == 2


def test_the_locale_does_not_change_what_is_built(workspace):
    subprocess.run(["localedef", "-i", "C", "-f", "ISO-8859-1", workspace.folder / "latin1"], capture_output=True)
    latin1 = {"LOCPATH": str(workspace.folder), "LC_ALL": "latin1"}
    assert subprocess.check_output(["/usr/bin/locale", "charmap"], env=latin1) == b"ISO-8859-1\n"
    workspace.script("text", 'echo "é — $WORD" >café', env={"WORD": "ü"}, summary="café")
    workspace.build("text", env=latin1)
    assert (workspace.sdk / "café").read_bytes() == "é — ü\n".encode()
    assert "up to date" in workspace.run("build")


def test_files_may_name_the_workspace_and_leaves_out_what_is_not_source(workspace):
    workspace.env["XDG_CACHE_HOME"] = str(workspace.root / "cache")
    workspace.project("base")
    workspace.upstream("elsewhere", {"shared.h": "1\n"})
    git(workspace.root, "init")
    write(workspace.root / "code/logs/main.c", "1\n")
    write(workspace.root / "code/.main.c.swp", "")
    (workspace.root / "code/linked").symlink_to(workspace.folder / "upstream/elsewhere")
    install = f'echo own >>"{workspace.build_log}"; (cd "$SOURCE_DIR"; find . ! -type d) >seen'
    workspace.script("own", install, files={".": ".."}, depends="base")
    workspace.settings(build=["own"], prefix="out/rocm")
    assert workspace.build() == ["base", "own"]
    seen = sorted((workspace.root / "out/rocm/seen").read_text().replace("./", "").split())
    assert seen == ["babs.yaml", "code/linked/shared.h", "code/logs/main.c", "recipes/base.yaml", "recipes/own.yaml"]
    git(workspace.root, "commit", "--allow-empty", "-m", "nothing")
    assert workspace.build() == []
    write(workspace.folder / "upstream/elsewhere/shared.h", "2\n")
    assert workspace.build() == ["own"]


def test_a_compile_error_in_files_names_the_original(workspace):
    original = write(workspace.root / "code/x.c", "oops\n")
    workspace.script("own", 'cc -c "$SOURCE_DIR/x.c"', files={".": "../code"})
    assert f"failed: {original}:1:" in workspace.run("build", "own", status=1)


def test_a_plugin_of_the_compiler_counts_by_more_than_its_interface(workspace):
    workspace.project("user", runs=[])
    workspace.change("user", depends="plugin")
    for number in (1, 2):
        library = f"echo 'int pass() {{ return {number}; }}' | cc -xc -shared - -o lib/pass.so"
        workspace.script("plugin", f"mkdir -p lib llvm/bin; touch llvm/bin/pass.cfg; {library}")
        assert workspace.build("user") == ["user"]


def test_rebuild_compiles_only_that_recipe(diamond):
    assert diamond.compiled_by("rebuild", "base") == ["base"]


def test_rebuild_installs_what_it_built(workspace):
    workspace.script("clock", "date +%N >now")
    workspace.build("clock")
    first = (workspace.sdk / "now").read_text()
    workspace.run("rebuild", "clock")
    second = (workspace.sdk / "now").read_text()
    workspace.build()
    assert first != second == (workspace.sdk / "now").read_text()


def test_a_file_edited_during_its_build_is_built_again(workspace):
    workspace.project("base", then=f'echo late >"{workspace.source("base")}"')
    assert workspace.build("base") == ["base", "base"]
    assert workspace.installed("base") == "late\n"


def test_why_and_dry_run_name_the_file_the_option_and_the_patch(diamond):
    write(diamond.source("base"), "edited\n")
    diamond.change("left", env={"FLAVOUR": "mint"})
    write(diamond.root / "patches/right/fix.patch", patch_of("value.txt", "right 1", "x"))
    assert "file value.txt changed" in diamond.run("why", "BASE")
    plan = {
        step["name"]: (step["action"], step["reasons"][:2])
        for step in diamond.json("build", "--dry-run", "--gfx", "gfx906")
    }
    assert plan == {
        "base": ("build", ["file value.txt changed"]),
        "left": ("build", ["targets changed: gfx1100 -> gfx906", "variable FLAVOUR is new"]),
        "right": ("build", ["patch fix.patch is new"]),
        "app": ("maybe", ["dependency base is due to be built", "dependency left is due to be built"]),
    }
    assert "gfx906" not in (diamond.root / "babs.yaml").read_text()
    assert diamond.source("right").read_text() == "right 1\n"


@pytest.fixture
def build(workspace):
    """Builds the demo, and gives what it prints and the files that were compiled."""
    files = {
        "CMakeLists.txt": CMAKE,
        "main.c": MAIN,
        "other.c": "int other(void) { return 1; }\n",
        "second/n.h": "#define N 1\n",
    }
    workspace.upstream("demo", files)
    workspace.recipe("demo", cmake={})

    def build():
        workspace.build("demo")
        objects = re.findall(r"Building C object .*/(\w+)\.c\.o", (workspace.root / "logs/demo/build.log").read_text())
        return subprocess.check_output(workspace.sdk / "bin/demo", text=True), sorted(objects)

    return build


def test_a_kept_cmake_folder_gives_what_a_clean_one_would(workspace, build):
    assert build() == ("1 1 0", ["main", "other"])
    edit_unnoticeably(workspace.source("demo", "second/n.h"), "#define N 2\n")
    assert build()[0] == "2 1 0"
    write(workspace.source("demo", "first/n.h"), "#define N 3\n")
    assert build()[0] == "3 1 0"
    workspace.change("demo", cmake={"LOUD": "ON"})
    assert build()[0] == "3 1 1"
    workspace.change("demo", cmake={})
    write(workspace.source("demo", "other.c"), "int other(void) { return 3; }\n")
    assert build() == ("3 3 0", ["main", "other"])
    edit_unnoticeably(workspace.source("demo", "other.c"), "int other(void) { return 2; }\n")
    assert build() == ("3 2 0", ["other"])
    write(workspace.source("demo", "CMakeLists.txt"), CMAKE.replace("OFF", "ON"))
    assert build()[0] == "3 2 1"


def test_a_failed_build_resumes_after_its_prepare_step(workspace, build):
    gate = workspace.folder / "gate"
    workspace.change("demo", prepare='sed -i s/1/71/ "$SOURCE_DIR/second/n.h"', finish=f"test -e {gate}")
    workspace.run("build", "demo", status=1)
    gate.touch()
    assert build() == ("71 1 0", [])


def test_an_artifact_is_rebuilt_when_a_host_file_that_it_needs_is_gone(workspace):
    old, chosen = write(workspace.folder / "old", ""), write(workspace.folder / "chosen", "old")
    workspace.script("base", f'echo base >>"{workspace.build_log}"; ln -s "{workspace.folder}/$(cat "{chosen}")" link')
    workspace.build("base")
    old.rename(workspace.folder / "new")
    chosen.write_text("new")
    assert workspace.build() == ["base"]
    assert (workspace.sdk / "link").readlink().name == "new"


def test_a_build_sees_only_what_it_declares_and_never_writes_in_the_checkout(diamond):
    look = 'ls "$ROCM_PATH/share" >seen; echo "${GPU_TARGETS-unset}" >>seen; touch "$SOURCE_DIR/litter"\n'
    diamond.change(
        "right", script={"build": look + '! git -C "$SOURCE_DIR" status', "install": 'cp seen "$INSTALL_DIR"'}
    )
    git(diamond.root, "init")
    diamond.settings(build=["left", "right"])
    diamond.build()
    assert (diamond.sdk / "seen").read_text() == "base\nunset\n"
    assert git(diamond.source("right", ""), "status", "--porcelain", "--ignored") == ""


def test_a_build_has_no_network_unless_it_asks(workspace):
    if subprocess.run(["unshare", "-Urn", "true"]).returncode:
        pytest.skip("this user may not make namespaces")
    for name, network in (("closed", False), ("open", True)):
        workspace.script(name, f"readlink /proc/self/ns/net >{name}", network=network)
    workspace.build("closed", "open")
    own = os.readlink("/proc/self/ns/net") + "\n"  # noqa: PTH115
    assert (workspace.sdk / "open").read_text() == own != (workspace.sdk / "closed").read_text()


def test_the_way_to_the_network_reaches_only_a_build_that_asks_and_is_no_input(workspace):
    for name, network in (("closed", False), ("open", True)):
        workspace.script(name, f'echo "${{https_proxy-}}|${{HF_ENDPOINT-}}|${{HF_TOKEN-}}" >{name}', network=network)
    workspace.run("build", "closed", "open", env={"https_proxy": "proxy", "HF_ENDPOINT": "hub", "HF_TOKEN": "secret"})
    workspace.run("build", env={"https_proxy": "another"})
    assert [(workspace.sdk / name).read_text() for name in ("closed", "open")] == ["||\n", "proxy|hub|\n"]


def test_the_files_of_a_build_only_recipe_reach_builds_and_not_the_sdk(workspace):
    workspace.script("tool", "echo 1 >tool", build_only=True)
    workspace.script("user", 'cp "$ROCM_PATH/tool" made', depends="tool")
    workspace.build("user")
    assert (workspace.sdk / "made").read_text() == "1\n" and not (workspace.sdk / "tool").exists()
    assert "Nothing to do" in workspace.run("gc") + workspace.run("verify") + workspace.run("build", "--dry-run")
    workspace.change("tool", source="none", build_only=False)
    assert "tool to install" in " ".join(workspace.run("build", "--dry-run").split())
    workspace.build()
    assert (workspace.sdk / "tool").exists()


def test_the_key_of_a_recipe_is_stable(workspace):
    """A change here rebuilds every user's SDK, so it has to be meant."""
    workspace.upstream("base", {"a": "a\n"})
    workspace.recipe("base", gpu=True, env={"X": "${JOBS}"}, script={"install": 'touch "$INSTALL_DIR/a"'})
    workspace.build("base", "--gfx", "gfx1100")
    inputs = json.loads((workspace.root / ".babs/inputs/base.json").read_text())["inputs"]
    assert inputs.pop("host") and inputs.pop("host compiler")
    assert digest(inputs) == "2254fc2852ea3ebad1ebf527a8b98bba"


def test_unused_folders_are_checked_out_but_neither_copied_nor_counted(workspace):
    workspace.project("big", then='test ! -e "$SOURCE_DIR/tests/case" || echo with tests >"$INSTALL_DIR/tests"')
    workspace.upstream("big", {"tests/case": "1", "tests.txt": "1"}, tag="v2")
    source = {"git": "../upstream/big", "ref": "v2"}
    workspace.change("big", source=source | {"unused": "tests"})
    assert workspace.build("big") == ["big"] and not (workspace.sdk / "tests").exists()
    (workspace.root / "src_projects/big/tests/case").write_text("2")
    assert workspace.build() == []
    write(workspace.root / "src_projects/big/tests.txt", "2")
    assert workspace.build() == ["big"]
    workspace.change("big", source=source)
    assert workspace.build() == ["big"] and (workspace.sdk / "tests").exists()
