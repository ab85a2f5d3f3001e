"""One test for each way in which babs.sh fails its users. Kills are in test_faults.py and test_kills.py."""

import re

import pytest
from harness import Workspace, files_in, git, patch_of, write

ALL = ["app", "base", "left", "right"]


def test_a_second_build_compiles_nothing(diamond):
    assert diamond.installed("app") == "app 1\nleft 1\ngfx1100base 1\nright 1\nbase 1\n"
    assert diamond.build() == []


def test_a_patch_an_option_a_tag_and_an_edit_each_rebuild_what_they_affect(diamond):
    write(diamond.root / "patches/right/1.patch", patch_of("value.txt", "right 1", "right patched"))
    assert diamond.build() == ["app", "right"]
    diamond.change("app", env={"FLAVOUR": "mint"})
    assert diamond.build() == ["app"]
    diamond.upstream("base", {"value.txt": "base 2\n"}, tag="v2")
    diamond.change("base", source={"git": "../upstream/base", "ref": "v2"})
    assert diamond.build() == ALL
    write(diamond.source("left"), "left edited\n")
    assert diamond.build() == ["app", "left"]
    assert diamond.installed("app") == "app 1\nmintleft edited\ngfx1100base 2\nright patched\nbase 2\n"


def test_new_targets_rebuild_only_gpu_recipes_and_are_remembered(diamond):
    diamond.build("right", "--gfx", "GFX1100", "--gfx", "gfx1035")
    assert diamond.build_log.read_text().split() == ["left", "app"]
    assert "gfx1035;gfx1100" in diamond.installed("left")
    assert diamond.build() == []
    assert (diamond.sdk / ".info/gpu-targets").read_text() == "gfx1035\ngfx1100\n"


def test_a_new_prefix_is_filled_without_compiling(diamond):
    assert diamond.build("--prefix", "other place", "--jobs", "1") == []
    assert files_in(diamond.root / "other place") == files_in(diamond.sdk)


def test_checkout_refuses_local_work_and_keeps_it_when_forced(diamond):
    write(diamond.source("base"), "mine\n")
    write(diamond.source("base", "new.txt"), "also mine\n")
    assert "save-patches base" in diamond.run("checkout", "base", status=1)
    assert diamond.source("base").read_text() == "mine\n"
    branch = re.search(r"saved/\S+", diamond.run("checkout", "base", "--force"))[0]
    assert diamond.source("base").read_text() == "base 1\n"
    kept = [git(diamond.source("base", ""), "show", f"{branch}:{path}") for path in ("value.txt", "new.txt")]
    assert kept == ["mine", "also mine"]


@pytest.mark.parametrize("undo", ["babs", "git"])
def test_a_build_after_an_unpatched_checkout_patches_first(workspace, undo):
    workspace.project("base")
    write(workspace.root / "patches/base/1.patch", patch_of("value.txt", "base 1", "patched"))
    workspace.run("-ap", "base")
    if undo == "babs":
        workspace.run("-co", "base")
    else:
        git(workspace.source("base", ""), "reset", "--hard", "HEAD~")
    assert workspace.source("base").read_text() == "base 1\n"
    workspace.run("-b", "base")
    assert workspace.installed("base") == "patched\n"


def test_a_bad_patch_fails_every_time_and_leaves_the_checkout_usable(workspace):
    workspace.project("base")
    write(workspace.root / "patches/base/1-good.patch", patch_of("value.txt", "base 1", "good"))
    write(workspace.root / "patches/base/2-bad.patch", patch_of("notes.txt", "not there", "x"))
    for _ in range(2):
        assert workspace.build("base", status=1) == []
        assert "2-bad.patch does not apply: hunk 1 of notes.txt" in workspace.output
    assert git(workspace.source("base", ""), "status", "--porcelain") == ""
    assert workspace.source("base").read_text() == "good\n"


def test_a_compile_error_shows_the_first_error_the_log_and_the_next_step(workspace):
    workspace.upstream("base", {"x.c": "#warning error: only a warning\nint a = first[bold];\nint b = second;\n"})
    workspace.recipe("base", script={"build": 'seq 400; cc -c "$SOURCE_DIR/x.c"'})
    output = workspace.run("build", "base", status=1)
    assert re.search(r"x\.c:2:\d+: error: .*first", output) and "second" not in output
    assert str(workspace.root / "logs/base/build.log") in output and "babs shell base" in output
    assert "first[bold]" in workspace.run("log", "base")
    assert not workspace.sdk.exists()


def test_a_bad_url_tag_flag_or_name_fails_with_the_nearest_right_one(workspace):
    workspace.project("base")
    assert "'base'" in workspace.run("build", "bsae", status=2)
    assert "--gfx" in workspace.run("build", "--gxf", "gfx1100", status=2)
    assert "'--build'" in workspace.run("--biuld", status=2)
    assert "'gfx1100'" in workspace.run("build", "--gfx", "gfx11000", status=2)
    workspace.change("base", source={"git": "../upstream/base", "ref": "v11"})
    assert "Did you mean 'v1'" in workspace.run("build", "base", status=1)
    workspace.change("base", source={"git": "../nowhere", "ref": "v1"})
    assert "nowhere" in workspace.run("build", "base", status=1)


def test_no_git_identity_and_hostile_git_settings_change_nothing(workspace):
    write(workspace.folder / "hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    settings = "[user]\nuseConfigOnly=true\n[commit]\ngpgSign=true\n[core]\nautocrlf=true\n"
    settings += f"hooksPath={workspace.folder}/hooks\n"
    write(workspace.folder / "home/.gitconfig", settings)
    workspace.project("base")
    write(workspace.root / "patches/base/1.patch", patch_of("value.txt", "base 1", "patched"))
    workspace.build("base", env={"GIT_DIR": "/nonexistent"})
    assert (workspace.sdk / "share/base").read_bytes() == b"patched\n"


def test_spaces_quotes_and_brackets_in_a_path(tmp_path):
    workspace = Workspace(tmp_path, "it's [red] my $work")
    workspace.project("base", env={"FLAVOUR": "$(touch gotcha) 'a' \"b\""})
    workspace.build("base")
    assert workspace.installed("base") == "base 1\n$(touch gotcha) 'a' \"b\""
    assert str(workspace.sdk) in workspace.output
    assert workspace.run("run", "printenv", "ROCM_PATH") == f"{workspace.sdk}\n"
    assert "ROCm's own build scripts" in workspace.run("build", "rocm_smi_lib", status=2)
    assert not (workspace.root / "logs/rocm_smi_lib").exists()


def test_deleted_files_are_restored(diamond):
    before = files_in(diamond.sdk)
    (diamond.sdk / "share/left").unlink()
    (diamond.sdk / "bin/env_rocm.sh").unlink()
    assert diamond.build() == []
    assert files_in(diamond.sdk) == before


def test_a_secret_reaches_no_build_and_no_log(workspace):
    workspace.project("base", then="env")
    output = workspace.run("build", "base", env={"MY_TOKEN": "hunter2", "CFLAGS": "-Dhunter2"})
    assert "SOURCE_DIR=" in (workspace.root / "logs/base/build.log").read_text()
    assert "hunter2" not in output + str(files_in(workspace.folder))
