"""Recipes, settings and patches as people type and save them, and babs.sh's files."""

import codecs
import re
import subprocess

import pytest
from harness import patch_of, write

from rocmbuild.workspace.paths import Workspace
from rocmbuild.workspace.save_setting import save_setting

GOOD = "source: {git: x}\ncmake: {}\n"
BOMB = "a: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(f"k{n}: &a{n + 1} [{f'*a{n}, ' * 8}]\n" for n in range(12))
LONG_ALIASES = f"{GOOD}summary: &a {'x' * 100_000}\nchecks: "


def from_windows(text):
    return codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (GOOD + "depend: [hip]\n", "x.yaml:3: depend: unknown key. Did you mean 'depends'?"),
        ("source:\n  git: x\n  reff: v1\ncmake:\n", "x.yaml:3: source.reff: unknown key. Did you mean 'ref'?"),
        (GOOD + "gpu: true\ngpu: false\n", "x.yaml:4: repeated key 'gpu'"),
        (GOOD + "gpu: maybe\n", "x.yaml:3: gpu: should be true or false"),
        (GOOD + "depends:\n  - hip\n  - rocrnd\n", "x.yaml:5: no recipe is named 'rocrnd'\n  Did you mean 'rocRAND'?"),
        (GOOD + "depends: x\n", "x.yaml:3: the dependencies form a cycle: x -> x"),
        (GOOD + "script: {}\n", "x.yaml:3: script: a recipe has exactly one of"),
        (
            "source: {git: x}\ncmake:\n  A: ${ROCM_PTH}\n",
            "x.yaml:3: cmake.A: unknown variable ${ROCM_PTH}. Did you mean 'ROCM_PATH'?",
        ),
        ("source: {git: x, subdir: ../..}\ncmake:\n", "stays inside its folder"),
        ("source: {git: --upload-pack=x}\ncmake:\n", "is not a URL or path"),
        ("source:\n\tgit: x\n", "x.yaml:2: "),
        (f"```yaml\n{GOOD}```\n", "Line 1 is a Markdown fence"),
        ("source: {git: x}\ngpu:\xa0true\ncmake: {}\n", "Line 2 has a no-break space"),
        ("", "x.yaml:1: source: is required"),
        ("summary: caf\xe9\n".encode("latin-1"), "Save the file as UTF-8"),
        pytest.param("a: " + "[" * 100_000, "nested deeper than the limit", id="deep"),
        pytest.param(BOMB, "with aliases expanded", id="aliases"),
        pytest.param(LONG_ALIASES + "[" + "*a, " * 40_000 + "]", "with aliases expanded", id="long-values"),
        pytest.param(LONG_ALIASES + "[" + "{*a : 1}, " * 20_000 + "]", "with aliases expanded", id="long-keys"),
        pytest.param("#" * 1_000_001, "larger than the limit", id="large"),
    ],
)
def test_a_wrong_recipe_is_named_with_its_line(workspace, text, complaint):
    write(workspace.root / "recipes/x.yaml", text)
    assert complaint in workspace.run("list", status=2)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("jobs: 2\ntarget: gfx1100\n", "babs.yaml:2: target: unknown key. Did you mean 'targets'?"),
        ("release: 6.10\n", "babs.yaml:1: release 6.10 is not known"),
        ("overrides:\n  hip:\n    cmak: {}\n", "babs.yaml:3: cmak: unknown key. Did you mean 'cmake'?"),
        ("format: 2\nfuture: yes\n", "format 2, from a newer babs"),
        ("prefix: .\n", "a folder of its own"),
    ],
)
def test_wrong_settings_are_named_with_their_line(workspace, text, complaint):
    write(workspace.root / "babs.yaml", text)
    assert complaint in workspace.run("status", status=2)


def test_files_from_windows_give_the_same_build(workspace):
    workspace.project("base", gpu=True)
    patch = write(workspace.root / "patches/base/1.patch", patch_of("value.txt", "base 1", "patched"))
    workspace.build("base", "--gfx", "gfx1100")
    for path in (patch, workspace.root / "recipes/base.yaml"):
        write(path, from_windows(path.read_text()))
    write(workspace.root / "babs.yaml", from_windows("# mine\ntargets: GFX1100  # the card\nbuild: Base\njobs:\n"))
    assert workspace.build() == []
    workspace.run("configure", "--gfx", "gfx906")
    saved = from_windows("# mine\ntargets: [gfx906] # the card\nbuild: Base\njobs:\n")
    assert (workspace.root / "babs.yaml").read_bytes() == saved


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only this\n",
        "jobs: 3",
        "{jobs: 3}\n",
        "targets:\njobs: 3\n",
        "targets: | # old\n  gfx900\n  gfx906\n# end\njobs: 3\n",
        "targets:\n  - gfx900 # old\n  - gfx906\n# end\njobs: 3\n",
    ],
)
def test_remembering_keeps_the_rest_of_the_file(workspace, text):
    write(workspace.root / "babs.yaml", text)
    workspace.run("init", "--gfx", "gfx90a:xnack-")
    assert workspace.json("status", "rocm_core")["targets"] == ["gfx90a:xnack-"]
    after = (workspace.root / "babs.yaml").read_text()
    assert all(kept in after for kept in ("# only this", "# old", "# end", "jobs: 3") if kept in text)


OTHERS = """\
release:\t6.10\t# tabs
overrides:
    hip: &same
        cmake: {A: ON, B: 010, C: 1e3,
                D: ~, E: 'x'}
        prepare: |
            echo\t# no comment
    other: {<<: *same}
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("prefix: old\n", "prefix: NEW\n"),
        ("prefix:\told\t# tab\n", "prefix: NEW # tab\n"),
        ("prefix:\n", "prefix: NEW\n"),
        ("prefix: >-\n  a\n  b\n\n# next\n", "prefix: NEW\n\n# next\n"),
        ("prefix: |+ # why\n  a\n", "prefix: NEW # why\n"),
        ('"prefix": "a\n  b"\n', '"prefix": NEW\n'),
        ("prefix:\n- a # one\n- b # two\n", "prefix: NEW # one\n# two\n"),
        ("prefix: [a, # one\n  b]\n", "prefix: NEW # one\n"),
    ],
)
def test_remembering_changes_only_the_lines_of_its_key(tmp_path, old, new):
    for value, spelled in [("a: #b", "'a: #b'"), ("null", "'null'"), (["gfx90a:xnack-"], "[gfx90a:xnack-]"), (7, "7")]:
        for layout in ("# top\n---\n{entry}{others}...\n# end\n", "{others}{entry}"):
            file = write(tmp_path / "babs.yaml", layout.format(entry=old, others=OTHERS).encode())
            save_setting(Workspace(tmp_path), "prefix", value)
            saved = re.sub(r"(?<=\S) +#(?= tab\n| one)", " #", file.read_text())
            assert saved == layout.format(entry=new.replace("NEW", spelled), others=OTHERS)


def test_a_value_that_another_setting_refers_to_is_left_alone(workspace):
    text = "targets: &cards [gfx900]\nexclude: []\noverrides: {hip: {summary: x, checks: *cards}}\n"
    file = write(workspace.root / "babs.yaml", text)
    assert "Set `targets` there yourself" in workspace.run("configure", "--gfx", "gfx906", status=2)
    assert file.read_text() == text


def test_a_flag_beats_a_variable_which_beats_the_file(workspace):
    workspace.settings(prefix="from-file")
    (workspace.root / "deeper").mkdir()
    workspace.root, root = workspace.root / "deeper", workspace.root
    assert workspace.json("status", "rocm_core")["prefix"] == f"{root}/from-file"
    assert workspace.json("status", "rocm_core", env={"BABS_PREFIX": "/b"})["prefix"] == "/b"
    assert (
        workspace.json("status", "rocm_core", "--prefix", "/c", "-C", root, env={"BABS_PREFIX": "/b"})["prefix"] == "/c"
    )


def test_the_files_and_flags_of_babs_sh(workspace):
    workspace.project("base", gpu=True)
    workspace.project("other_one")
    write(workspace.root / "build_cfg.user", from_windows("gfx1100, gfx906 # cards\n#gfx900\ngfx1035;gfx906"))
    write(workspace.root / "envsetup_user.sh", from_windows("echo hello\nexport INSTALL_DIR_PREFIX_SDK_ROOT=~/rocm\n"))
    write(
        workspace.root / "two.blist",
        from_windows("binfo/core/001_base.binfo\n\n# skip\nbinfo/extra/013_01_other-one.binfo"),
    )
    assert workspace.compiled_by("-b", "two.blist") == ["base", "other_one"]
    assert "envsetup_user.sh is a bash script" in workspace.output
    assert (workspace.folder / "home/rocm/share/base").read_text() == "base 1\ngfx1035;gfx1100;gfx906"
    assert workspace.compiled_by("-rb", "binfo/001_base.binfo") == ["base"]
    assert workspace.compiled_by("--reset_build") == ["base", "other_one"]
    for flag in ("-i", "-f", "-ca", "-rs", "--clean"):
        assert workspace.compiled_by(flag, "001_base.binfo") == []
    assert [path.name for path in (workspace.root / "builddir").iterdir()] == ["other_one"]
    assert workspace.run("-v").startswith("babs 0.")


@pytest.mark.parametrize(
    "commands", ["", 'BINFO_APP_BUILD_CMD_ARRAY=("cd ${BINFO_APP_BUILD_DIR}" "make -j${BINFO_BUILD_CPU_COUNT}")']
)
def test_an_imported_binfo_builds(workspace, commands):
    cmake = "cmake_minimum_required(VERSION 3.20)\nproject(x C)\nadd_executable(x x.c)\n"
    cmake += "target_compile_definitions(x PRIVATE N=${N})\ninstall(TARGETS x)\n"
    workspace.upstream("demo", {"sub/CMakeLists.txt": cmake, "sub/x.c": "int main() { return N; }\n"}, tag="rocm-6.4.3")
    binfo = f"""\
        BINFO_APP_NAME=demo
        BINFO_APP_SRC_CLONE_DIR="${{SDK_SRC_ROOT_DIR}}/${{BINFO_APP_NAME}}"
        BINFO_APP_SRC_DIR="${{BINFO_APP_SRC_CLONE_DIR}}/sub"
        BINFO_APP_UPSTREAM_REPO_URL={workspace.folder}/upstream/demo
        BINFO_APP_CMAKE_CFG="-DCMAKE_INSTALL_PREFIX=${{INSTALL_DIR_PREFIX_SDK_ROOT}} -DN=7 -DX=${{SOME_OTHER}} -Wdev"
        BINFO_APP_CMAKE_CFG="${{BINFO_APP_CMAKE_CFG}} ${{BINFO_APP_SRC_DIR}}"
        {commands}
    """
    output = workspace.run("import", write(workspace.folder / "020_demo.binfo", binfo))
    assert all(words in output for words in ("is a bash script", "dependencies", "$SOME_OTHER", "-Wdev"))
    assert "exists" in workspace.run("import", workspace.folder / "020_demo.binfo", status=1)
    workspace.build("demo")
    assert subprocess.run(workspace.sdk / "bin/x").returncode == 7


def test_a_feature_that_the_target_lacks_is_refused(workspace):
    assert "gfx1035 has no feature 'xnack'" in workspace.run("init", "--gfx", "gfx1035:xnack-", status=2)
