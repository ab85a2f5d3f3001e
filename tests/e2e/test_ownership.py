"""Whose an SDK's or a store's files are, also when the records of that are damaged."""

import fcntl
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import Workspace, files_in, write
from machine import USER, needs_root

# Root then has only the rights of a file's owner.
POWERLESS = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []


@pytest.fixture
def first(workspace):
    """Has installed `one` in a prefix outside itself."""
    workspace.sdk = workspace.folder / "prefix"
    workspace.project("one")
    workspace.settings(build="one", prefix=str(workspace.sdk))
    workspace.build()
    return workspace


@pytest.mark.parametrize("has_record", [True, False])
def test_a_second_workspace_leaves_the_first_ones_sdk_alone(first, has_record):
    before = files_in(first.sdk)
    second = first.second_workspace() if has_record else Workspace(first.folder, "second")
    second.script("two", "touch two")
    second.settings(build="two", prefix=str(first.sdk))
    if not has_record:
        (first.sdk / ".babs/owner.json").unlink()
    for command in (["build"], ["build", "two"], ["uninstall", "one"]):
        assert f"was installed by the workspace {first.root}" in second.run(*command, status=1)
    assert files_in(first.sdk) == before and not (second.root / "builddir").exists()
    second.run("verify")
    assert "up to date" in first.run("build")

    second.run("build", "--force")
    assert (first.sdk / "two").exists() and not (first.sdk / "share/one").exists()
    assert f"was installed by the workspace {second.root}" in first.run("build", status=1)


def test_a_workspace_whose_records_were_deleted_keeps_its_sdk(first):
    second = first.second_workspace()
    second.settings(prefix=str(first.sdk))
    shutil.rmtree(first.root / ".babs")
    assert f"was installed by the workspace {first.root}" in second.run("build", status=1)


def second_user(first):
    """Wants only `two` in the same prefix, and has a store of their own."""
    second = first.second_workspace()
    second.script("two", "touch two")
    second.settings(build="two")
    return second


@pytest.fixture
def closed(first):
    """The first workspace lies in a home folder that others may not enter."""
    (home := first.folder / "first's home").mkdir()
    first.root = first.root.rename(home / "workspace")
    first.change("one", source={"git": str(first.folder / "upstream/one"), "ref": "v1"})
    first.build()
    yield home
    home.chmod(0o700)


def test_a_workspace_that_cannot_be_seen_keeps_its_sdk(first, closed):
    second = second_user(first)
    closed.chmod(0)
    assert f"was installed by the workspace {first.root}" in second.run("build", status=1, under=POWERLESS)
    assert first.installed("one") == "one 1\n"
    second.run("build", "--force", under=POWERLESS)
    assert (first.sdk / "two").exists()


@pytest.mark.parametrize("hidden", ["..", ".babs/sources", ".babs/fetched"])
def test_gc_frees_nothing_while_it_cannot_see_what_a_workspace_needs(first, closed, hidden):
    other, stored = Workspace(first.folder, "other"), files_in(first.cache / "sources")
    (first.root / ".babs/fetched").mkdir()  # where earlier releases noted their sources
    (folder := (first.root / hidden).resolve()).chmod(0)
    output = other.run("gc", status=1, under=POWERLESS)
    folder.chmod(0o700)
    assert "nothing was freed" in output and files_in(first.cache / "sources") == stored != {}
    Path(output.rpartition("delete ")[2].strip().removesuffix(".")).unlink()
    assert other.json("gc")["freed_bytes"] > 0


def test_a_workspace_on_another_host_keeps_its_sdk(first):
    second, file = second_user(first), first.sdk / ".babs/owner.json"
    shutil.rmtree(first.root)
    write(file, json.dumps(json.loads(file.read_text()) | {"host": "elsewhere"}))
    assert f"the workspace {first.root} on elsewhere" in second.run("build", status=1)


@needs_root
@pytest.mark.parametrize("has_record", [True, False])
def test_another_users_sdk_is_never_taken_for_abandoned(first, has_record):
    second = second_user(first)
    shutil.rmtree(first.root)
    if not has_record:
        (first.sdk / ".babs/owner.json").unlink()
    subprocess.run(["chown", "-R", str(USER), first.sdk], check=True)
    assert "was installed by" in second.run("build", status=1)
    assert first.installed("one") == "one 1\n"


def test_a_second_user_waits_for_an_install_that_is_under_way(first):
    second = second_user(first)
    manifest = json.loads((first.sdk / ".babs/manifest.json").read_text())
    journal = write(first.sdk / ".babs/journal.json", json.dumps({"format": 1, "manifest": manifest}))
    write(first.sdk / ".babs/lock.holder", json.dumps({"format": 1, "pid": 1, "command": "babs build"}))
    with (first.sdk / ".babs/lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        verify = second.start("verify")
        assert "Waiting for `babs build`" in verify.stdout.readline()
        journal.unlink()
    assert "cut short" not in verify.communicate(timeout=60)[0] and verify.returncode == 0


def test_a_moved_workspace_keeps_its_sdk_and_a_copied_one_gets_its_own(first):
    first.root = first.root.rename(first.folder / "moved")
    assert "up to date" in first.run("build")
    first.settings(prefix="sdk")
    first.build()
    first.root = shutil.copytree(first.root, first.folder / "copy", symlinks=True)
    assert "up to date" in first.run("build")


@pytest.mark.parametrize(
    "damage", ["", '{"format": 1}', '{"format": 1, "targets": [], "parts": {"x": 1}}', None], ids=repr
)
def test_a_damaged_manifest_leaves_no_unwanted_file_and_loses_none(workspace, damage):
    for name in ("kept", "named", "unwanted"):
        workspace.project(name)
    workspace.build("kept", "named", "unwanted")
    write(workspace.sdk / "share/mine", "mine")
    workspace.settings(build=["kept", "named"])
    manifest = workspace.sdk / ".babs/manifest.json"
    manifest.unlink() if damage is None else write(manifest, damage)
    if damage == "":
        for command in (["verify"], ["uninstall", "kept"], ["export", "sdk.tar.gz"]):
            assert "damaged or missing" in workspace.run(*command, status=1)
        (workspace.root / ".babs/built/unwanted.json").unlink()
        workspace.run("gc")
    assert "up to date" not in workspace.run("build", "named")
    assert sorted(path.name for path in (workspace.sdk / "share").iterdir()) == ["kept", "mine", "named"]
    assert [path.name for path in workspace.sdk.glob(".babs/saved/*/share/*")] == ["unwanted"]
    assert workspace.json("verify")["unowned"] == ["share/mine"]


def test_a_damaged_journal_leaves_no_file_of_the_install_that_was_cut_short(workspace):
    for name in ("kept", "cut"):
        workspace.project(name)
    workspace.build("kept")
    earlier = (workspace.sdk / ".babs/manifest.json").read_bytes()
    workspace.build("cut")
    workspace.settings(build="kept")
    write(workspace.sdk / ".babs/manifest.json", earlier)
    write(workspace.sdk / ".babs/journal.json", "")
    workspace.build()
    assert not (workspace.sdk / "share/cut").exists() and not (workspace.sdk / ".babs/journal.json").exists()


def test_each_kind_of_record_may_be_emptied(workspace):
    """As a power cut leaves files."""
    workspace.project("base", checks="true")
    workspace.settings(build="base")
    workspace.build()
    write(workspace.source("base"), "edit 0\n")
    workspace.build()
    kinds = {path.parent.name for path in (*workspace.root.glob(".babs/*/*.json"), *workspace.cache.glob("*/*.json"))}
    assert {"built", "keys", "previous", "sources", "workspaces"} <= kinds
    for number, kind in enumerate([*sorted(kinds), "artifacts/*"], 1):
        for path in (*workspace.root.glob(f".babs/{kind}/*.json"), *workspace.cache.glob(f"{kind}/*.json")):
            write(path, "")
        write(workspace.source("base"), f"edit {number}\n")
        workspace.build()
        assert workspace.installed("base") == f"edit {number}\n", kind


def test_gc_and_a_mirror_leave_other_files_in_their_folders(workspace):
    (disk := workspace.folder / "disk").mkdir()
    workspace.cache.parent.mkdir()
    workspace.cache.symlink_to(disk)
    folders = "apt artifacts checked keys locks parcels pins sources tmp trees unpacked wheels workspaces"
    mine = [write(disk / at / name, "mine") for at in folders.split() for name in ("mine.json", "tmpabcdefgh/mine")]
    other = Workspace(workspace.folder, "other")
    other.project("base")
    other.build("base")
    other.run("fetch", "--mirror", disk)
    shutil.rmtree(other.root)
    assert workspace.json("gc")["freed_bytes"] > 0
    assert {path.read_text() for path in mine} == {"mine"}
    assert sorted(path.name for path in (disk / "artifacts").iterdir()) == ["mine.json", "tmpabcdefgh"]
