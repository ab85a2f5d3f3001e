"""The installed SDK: ownership, people's files, rollback, gc and its environment."""

import fcntl
import os
import shutil
import subprocess

import pytest
from harness import Workspace, files_in, write
from repeating import ALWAYS_THE_SAME_RUN


def test_verify_names_missing_and_changed_files(diamond):
    write(diamond.sdk / "mine.txt", "mine")
    assert diamond.json("verify")["unowned"] == ["mine.txt"]
    (diamond.sdk / "share/left").unlink()
    write(diamond.sdk / "share/base", "changed")
    assert diamond.json("verify", status=1)["problems"] == [
        {"path": "share/base", "problem": "changed", "recipe": "base"},
        {"path": "share/left", "problem": "missing", "recipe": "left"},
    ]


def test_uninstall_names_dependents_and_is_remembered(diamond):
    write(diamond.sdk / "share/mine", "mine")
    assert "depend on left: app" in diamond.run("uninstall", "left", status=1)
    diamond.run("uninstall", "left", "--force")
    assert diamond.build() == []
    assert sorted(path.name for path in (diamond.sdk / "share").iterdir()) == ["base", "mine", "right"]
    assert diamond.build("app") == []
    assert (diamond.sdk / "share/left").exists()


def test_after_uninstall_all_the_prefix_is_empty_and_not_damaged(workspace):
    workspace.sdk = workspace.folder / "prefix"
    other = Workspace(workspace.folder, "other")
    for each, name in ((workspace, "one"), (other, "two")):
        each.script(name, f"head -c 100000 /dev/zero >{name}")
        each.settings(build=name, prefix=str(workspace.sdk))
    workspace.build()
    workspace.script("one", "touch one")
    workspace.build()
    workspace.run("uninstall", "--all")
    assert "there is no SDK" in workspace.run("verify", status=1)
    assert workspace.json("gc", "--dry-run")["freed_bytes"] > 100_000
    assert "damaged" not in other.run("build")
    assert (workspace.sdk / "two").exists()


def test_an_uninstall_all_that_was_cut_short_is_finished(diamond):
    write(diamond.sdk / ".babs/journal.json", '{"format": 1, "manifest": {"targets": [], "parts": {}}, "ours": []}')
    assert "there is no SDK" in diamond.run("verify", status=1)
    assert not (diamond.sdk / "share").exists()


def test_a_member_of_a_profile_stays_uninstalled_until_it_is_built_by_name(workspace):
    for name in ("one", "two"):
        workspace.project(name)
    write(workspace.root / "recipes/release.yaml", 'release: "6.10"\nprofiles: {hip: [one, two]}\n')
    workspace.build()
    workspace.run("uninstall", "two")
    workspace.build()
    assert not (workspace.sdk / "share/two").exists()
    workspace.build("two")
    workspace.build()
    assert workspace.installed("two") == "two 1\n"


def test_build_by_name_removes_nothing_and_a_plain_build_follows_the_settings(diamond):
    diamond.settings(build=["base"])
    write(diamond.source("right"), "stale\n")
    assert diamond.build("base") == ["app", "right"]
    write(diamond.sdk / "share/app", "my change")
    diamond.build()
    assert sorted(path.name for path in (diamond.sdk / "share").iterdir()) == ["app", "base"]
    assert "someone changed them: share/app" in diamond.output


def test_rollback_survives_a_no_op_build_and_gc(diamond):
    first = files_in(diamond.sdk)
    write(diamond.source("base"), "base 2\n")
    diamond.build()
    diamond.build()
    diamond.run("gc")
    diamond.run("rollback")
    assert files_in(diamond.sdk) == first
    assert diamond.build() == []
    assert diamond.installed("base") == "base 2\n"


def test_a_dry_gc_shows_what_takes_the_space_beside_a_running_build(workspace):
    other = Workspace(workspace.folder, "other")
    for each, size in ((workspace, 100_000), (other, 300_000)):
        each.script("data", f"head -c {size} /dev/zero >data")
        each.build("data")
    shutil.rmtree(other.root)
    write(workspace.root / "builddir/data/build/big.o", bytes(2_000_000))
    before = files_in(workspace.cache)
    with (workspace.cache / "in-use").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)  # as a build holds it
        space, text = workspace.json("gc", "--dry-run"), workspace.run("gc", "--dry-run")
    (artifacts,), (user,) = space["folders"], space["workspaces"]
    figures = (artifacts["bytes"], artifacts["unused_bytes"], user["store_bytes"], user["builddir_bytes"])
    assert [figure // 100_000 for figure in figures[:3]] == [4, 3, 1] and figures[3] > 2_000_000
    assert "built files" in text and str(workspace.root) in text and "Waiting" not in text
    assert files_in(workspace.cache) == before


def test_gc_frees_only_what_no_workspace_uses(workspace):
    other = Workspace(workspace.folder, "other")
    for each, size in ((workspace, 100_000), (other, 300_000)):
        each.script("data", f'echo data >>"{workspace.build_log}"; head -c {size} /dev/zero >data')
        each.build("data")
    assert workspace.json("gc")["freed_bytes"] < 10_000
    shutil.rmtree(other.root)
    assert 300_000 < workspace.json("gc")["freed_bytes"] < 310_000
    shutil.rmtree(workspace.sdk)
    assert workspace.build() == []


@pytest.mark.parametrize("second", ["mkdir bin; touch bin/tool", "touch bin", "ln -s elsewhere bin"])
def test_two_recipes_that_install_one_path_are_both_named(workspace, second):
    workspace.script("one", "mkdir bin; touch bin/tool")
    workspace.script("two", second)
    output = workspace.run("build", "one", "two", status=1)
    assert "two" in output.partition("both install bin")[0].splitlines()[-1]
    assert not files_in(workspace.sdk)


@pytest.mark.parametrize("mine", ["share/base", "share", "share/base/inside"])
def test_someones_file_is_never_silently_overwritten(workspace, mine):
    workspace.project("base")
    write(workspace.sdk / mine, "mine")
    assert mine in workspace.run("build", "base", status=1)
    assert (workspace.sdk / mine).read_text() == "mine"
    workspace.run("build", "--force")
    assert workspace.installed("base") == "base 1\n"
    assert [path.read_text() for path in workspace.sdk.glob(f".babs/saved/*/{mine}")] == ["mine"]


def test_each_force_keeps_its_own_backup_although_the_time_and_the_process_id_repeat(workspace):
    workspace.project("base")
    workspace.command = ALWAYS_THE_SAME_RUN
    for text in ("first", "second"):
        write(workspace.sdk / "share/base", text)
        workspace.run("build", "base", "--force")
    assert sorted(path.read_text() for path in workspace.sdk.glob(".babs/saved/*/share/base")) == ["first", "second"]


def test_an_edit_in_the_sdk_is_kept_and_does_not_reach_the_store(diamond):
    with (diamond.sdk / "share/base").open("a") as file:
        file.write("mine\n")
    diamond.run("build", status=1)
    assert diamond.build("--force") == []
    assert diamond.installed("base") == "base 1\n"


def test_a_link_that_becomes_a_folder_writes_nothing_through_the_link(workspace):
    outside = write(workspace.folder / "outside/file", "host's")
    workspace.script("base", f"ln -s {outside.parent} part")
    workspace.build("base")
    workspace.script("base", "mkdir -p part empty; echo ours >part/file")
    workspace.build()
    assert (outside.read_text(), (workspace.sdk / "part/file").read_text()) == ("host's", "ours\n")
    workspace.script("base", "echo flat >part; touch empty")
    workspace.build()
    assert (workspace.sdk / "part").read_text() == "flat\n"


def test_a_prefix_that_cannot_be_written_is_reported_before_building(workspace):
    workspace.project("base")
    (locked := workspace.folder / "locked").mkdir(0o555)
    powerless = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    assert workspace.build("base", "--prefix", locked / "sdk", status=1, under=powerless) == []
    assert f"{locked} is not writable" in workspace.output


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_env_rocm_sh_follows_a_moved_sdk_and_is_harmless_twice(workspace, shell):
    workspace.script("base", "true")
    workspace.build("base")
    moved = workspace.sdk.rename(workspace.folder / "moved [sdk] *")
    script = moved / "bin/env_rocm.sh"
    twice = 'set -u; source "$1"; source "$1"; printenv ROCM_PATH; printenv PATH; printenv LD_LIBRARY_PATH'
    lines = subprocess.check_output([shell, "-c", twice, shell, script], env=workspace.env, text=True).splitlines()
    assert lines == [str(moved), f"{moved}/bin:/usr/bin:/bin", f"{moved}/lib"]
    for command in ([shell, script], ["sh", script]):
        ran = subprocess.run(command, capture_output=True, text=True)
        assert ran.returncode == 1 and "has to be sourced" in ran.stderr


def test_env_rocm_sh_replaces_the_sdk_that_was_sourced_before(workspace):
    workspace.script("base", "true")
    workspace.build("base")
    new = shutil.copytree(workspace.sdk, workspace.folder / "new")
    both = 'set -u; source "$1/bin/env_rocm.sh"; source "$2/bin/env_rocm.sh"; printenv'
    env = workspace.env | {"ROCM_PATH": "/usr", "PKG_CONFIG_PATH": "/mine"}
    listing = subprocess.check_output(["bash", "-c", both, "bash", workspace.sdk, new], env=env, text=True, timeout=60)
    assert str(workspace.sdk) not in listing and f"PATH={new}/bin:/usr/bin:/bin" in listing.splitlines()
    assert f"PKG_CONFIG_PATH={new}/lib/pkgconfig:{new}/share/pkgconfig:/mine" in listing.splitlines()


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_env_rocm_sh_adds_its_opencl_to_the_other_platforms(workspace, shell):
    workspace.script("base", "mkdir lib; touch lib/libamdocl64.so")
    workspace.build("base")
    second, without = (shutil.copytree(workspace.sdk, workspace.folder / name) for name in ("second", "without"))
    (without / "lib/libamdocl64.so").unlink()
    each = 'set -u; for sdk; do source "$sdk/bin/env_rocm.sh"; printenv OCL_ICD_FILENAMES; done'
    command = [shell, "-c", each, shell, workspace.sdk, second, second, without]
    listing = subprocess.check_output(command, env=workspace.env | {"OCL_ICD_FILENAMES": "mine"}, text=True, timeout=60)
    with_opencl = [f"{sdk}/lib/libamdocl64.so:mine" for sdk in (workspace.sdk, second, second)]
    assert listing.splitlines() == [*with_opencl, "mine"]
    assert "prepend-path OCL_ICD_FILENAMES" in workspace.run("env", "--shell", "modulefile")


def test_env_and_run(workspace):
    assert "babs build" in workspace.run("run", "true", status=1)
    workspace.script("tool", "mkdir bin; printf '#!/bin/sh\\necho \"$@\"; exit 3' >bin/tool; chmod +x bin/tool")
    workspace.build("tool")
    assert workspace.run("run", "--", "tool", "-C", "x", "--help", status=3) == "-C x --help\n"
    exports = workspace.run("env")
    assert (
        subprocess.check_output(["sh", "-c", f"{exports}command -v tool"], text=True) == f"{workspace.sdk}/bin/tool\n"
    )


def test_a_wanted_recipe_that_was_deleted_has_a_way_out(workspace):
    workspace.project("kept")
    workspace.project("gone")
    workspace.build("kept", "gone")
    (workspace.root / "recipes/gone.yaml").unlink()
    assert "take it out of that list" in workspace.run("build", status=2)
    workspace.settings(build=["kept"])
    assert workspace.build() == [] and [path.name for path in (workspace.sdk / "share").iterdir()] == ["kept"]
