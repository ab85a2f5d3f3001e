"""`import` writes a recipe that works, or lists what it lost; babs.sh's paths name recipes."""

import shutil
import subprocess

import yaml
from harness import ROOT, git, write
from repeating import ALWAYS_THE_SAME_RUN

CASES = ROOT / "tests/binfo"
TOOL = {
    "tool.c": "int main(void) { return 0; }\n",
    "CMakeLists.txt": """\
        cmake_minimum_required(VERSION 3.16)
        project(tool C)
        message(STATUS "PROBE type=[${CMAKE_BUILD_TYPE}] ldflags=[$ENV{LDFLAGS}] last=[${TOOL_LAST}]")
        set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
        add_executable(tool tool.c)
        install(TARGETS tool)
    """,
}
CONFIGURE = """\
    #!/bin/sh
    for word; do case $word in --prefix=*) prefix=${word#*=};; esac; done
    echo "prefix=$prefix" >auto.pc
    printf 'all:\\n\\techo data >auto.txt\\ninstall:\\n\\tinstall -D -t %s/share auto.*\\n' "$prefix" >Makefile
"""


def binfo(workspace, name, text=None):
    text = text or (CASES / name).read_text()
    write(workspace.root / "binfo/extra" / name, text.replace("@REPOS@", str(workspace.folder / "upstream")))
    return f"binfo/extra/{name}"


def import_and_build(workspace, name, text=None):
    output = workspace.run("import", path := binfo(workspace, name, text))
    workspace.run("build", path)
    return output


def recipe(workspace, name):
    return yaml.safe_load((workspace.root / f"recipes/{name}.yaml").read_text())


def test_a_program_is_copied_into_bin_from_a_release_build(workspace):
    workspace.upstream("tool", TOOL)
    import_and_build(workspace, "copy-into-bin.binfo")
    assert subprocess.run(workspace.sdk / "bin/tool", timeout=60).returncode == 0
    assert "type=[Release] ldflags=[] last=[1]" in workspace.run("log", "copytool")


def test_an_export_before_configuring_reaches_cmake(workspace):
    workspace.upstream("tool", TOOL)
    import_and_build(workspace, "export-before-configure.binfo")
    assert recipe(workspace, "flagged")["env"] == {"LDFLAGS": "-Wl,-O1"}
    assert "ldflags=[-Wl,-O1]" in workspace.run("log", "flagged")


def test_submodules_are_fetched(workspace):
    inner = workspace.upstream("inner", {"CMakeLists.txt": 'install(FILES CMakeLists.txt DESTINATION "share")\n'})
    cmake = "cmake_minimum_required(VERSION 3.16)\nproject(outer NONE)\nadd_subdirectory(inner)\n"
    git(workspace.upstream("outer", {"CMakeLists.txt": cmake}, tag="v0"), "submodule", "add", inner, "inner")
    workspace.upstream("outer", {})
    import_and_build(workspace, "with-submodule.binfo")
    assert (workspace.sdk / "share/CMakeLists.txt").exists()


def test_autotools_installs_into_the_sdk_and_two_files_of_one_project_stay_apart(workspace):
    write(workspace.folder / "upstream/auto/configure", CONFIGURE).chmod(0o755)
    workspace.upstream("auto", {})
    import_and_build(workspace, "020_02_autotools_prefix.binfo")
    assert workspace.installed("auto.txt") == "data\n"
    assert workspace.installed("auto.pc") == "prefix=${pcfiledir}/..\n"
    workspace.run(
        "import", binfo(workspace, "020_03_other.binfo", (CASES / "020_02_autotools_prefix.binfo").read_text())
    )
    assert workspace.json("why", "binfo/extra/020_03_other.binfo")["name"] == "other"
    assert workspace.json("why", "binfo/extra/020_02_autotools_prefix.binfo")["name"] == "autolib"


def test_patches_beside_the_file_come_along_or_are_missed_by_name(workspace):
    workspace.upstream("scripted", {"value": "x\n"})
    path = binfo(workspace, "script-from-patch.binfo")
    assert "patches/rocm-*/scripted" in workspace.run("import", path)
    write(
        workspace.root / "patches/rocm-6.1.2/scripted/0001-add.patch", (CASES / "script-from-patch.patch").read_bytes()
    )
    workspace.run("import", path, "--force")
    workspace.run("build", path)
    assert (workspace.sdk / "share/made").exists()


def test_each_forced_import_keeps_its_own_backup(workspace):
    workspace.command = ALWAYS_THE_SAME_RUN
    for text in ("first", "second"):
        write(workspace.root / "recipes/extras.yaml", f"summary: {text}\nsource: none\nscript: {{}}\n")
        workspace.run("import", binfo(workspace, "no-repository.binfo"), "--force")
    backups = workspace.root.glob("recipes/*.replaced")
    assert sorted(yaml.safe_load(path.read_text())["summary"] for path in backups) == ["first", "second"]


def test_a_file_with_no_repository(workspace):
    import_and_build(workspace, "no-repository.binfo")
    assert recipe(workspace, "extras")["source"] == "none" and (workspace.sdk / "share/extras").exists()


def test_all_phases_share_a_shell_and_links_and_lib64_are_laid_out_for_the_sdk(workspace):
    workspace.upstream("tool", TOOL)
    text = """\
        BINFO_APP_NAME=shared
        BINFO_APP_UPSTREAM_REPO_URL=@REPOS@/tool
        BINFO_APP_UPSTREAM_REPO_VERSION_TAG=v1
        export EARLY="it's early"
        SDK=${INSTALL_DIR_PREFIX_SDK_ROOT}
        BINFO_APP_NO_POSTCONFIG=1
        BINFO_APP_POST_CONFIG_CMD_ARRAY=(false)
        BINFO_APP_CONFIG_CMD_ARRAY=('LATE=$(echo late)')
        BINFO_APP_BUILD_CMD_ARRAY=('echo "$EARLY $LATE" >out' "true ${SDK}")
        BINFO_APP_INSTALL_CMD_ARRAY=("cp out ${SDK}/lib64/" "ln -s ${SDK}/lib64/out ${SDK}/share/link")
    """
    assert "whether `true` reads the SDK or installs" in import_and_build(workspace, "shared.binfo", text)
    assert workspace.installed("link") == (workspace.sdk / "lib/out").read_text() == "it's early late\n"


def test_what_a_build_cannot_do_is_listed(workspace):
    text = 'BINFO_APP_NO_BUILD=1\nBINFO_APP_INSTALL_CMD_ARRAY=("pip install x" "wget x" "sudo ldconfig")\n'
    output = workspace.run("import", binfo(workspace, "wishes.binfo", text))
    assert all(words in output for words in ("use `python:`", "no network", "does not run as root"))


def test_the_core_files_name_the_bundled_recipes(workspace):
    names = [row["name"] for row in workspace.json("list", CASES / "core-names.blist")]
    assert {"rocm_core", "llvm", "device_libs", "comgr", "hip", "torchvision"} <= set(names)


def test_a_list_names_every_file_that_has_no_recipe(workspace):
    text = (CASES / "not-imported.blist").read_text() + "binfo/core/001_rocm_core.binfo\nbinfo/extra/second.binfo\n"
    output = workspace.run("build", write(workspace.root / "mine.blist", text), status=2)
    assert "babs import binfo/extra/with-submodule.binfo" in output and "babs import binfo/extra/second.binfo" in output
    assert "rocm_core" not in output


def test_a_target_that_is_gone_names_its_successor(workspace):
    shutil.copy(CASES / "dropped-target.build_cfg.user", workspace.root / "build_cfg.user")
    assert "gfx940 gave way to gfx942" in workspace.run("status", status=2)


def test_names_as_people_type_them(workspace):
    assert "llama_cpp" in workspace.json("graph", "llama.cpp")
    assert "pytorch" in workspace.json("graph", "torch")
    output = workspace.run("build", "ollama", status=2)
    assert "llama-server" in output and "Did you mean" not in output
