"""Edits, commits, patches, overrides, `shell` and `update`."""

import re
import shutil
import subprocess

import pytest
from harness import ROOT, git, patch_of, write

LINES = "".join(f"line {number}\n" for number in range(1, 21))


@pytest.fixture
def base(workspace):
    workspace.project("base")
    write(workspace.root / "patches/base/0001-first.patch", patch_of("notes.txt", "notes", "patched"))
    workspace.build("base")
    return workspace.source("base", "")


def test_saved_patches_bring_commits_edits_and_new_files_back(workspace, base):
    write(base / "value.txt", "committed\n")
    git(base, "commit", "-qam", "Say more")
    write(base / "value.txt", b"edited\r\nwith CRLF\r\n")
    write(base / "blob.bin", bytes(range(256)))
    workspace.run("save-patches", "base")
    names = sorted(path.name for path in (workspace.root / "patches/base").iterdir())
    assert names == ["0001-first.patch", "0002-say-more.patch", "0003-local-changes.patch"]
    assert "Nothing to save" in workspace.run("save-patches", "base")
    shutil.rmtree(base)
    workspace.build()
    assert (workspace.sdk / "share/base").read_bytes() == b"edited\r\nwith CRLF\r\n"
    assert (base / "blob.bin").read_bytes() == bytes(range(256))
    assert git(base, "log", "-1", "--format=%an: %s", "HEAD~") == "tester: Say more"


def test_an_amended_patch_is_built_and_saved_as_it_is_now(workspace, base):
    write(base / "value.txt", "amended\n")
    git(base, "commit", "-qa", "--amend", "-m", "Better")
    workspace.build()
    assert workspace.installed("base") == "amended\n"
    workspace.run("save-patches", "base")
    shutil.rmtree(base)
    assert workspace.build() == []
    assert (workspace.root / "patches/base/0001-first.patch.replaced").exists()


def test_update_moves_a_pin_keeps_local_work_and_says_what_will_rebuild(workspace, base):
    write(base / "mine.txt", "committed\n")
    git(base, "add", "-A")
    git(base, "commit", "-qm", "Mine")
    write(base / "mine.txt", "edited\n")
    workspace.upstream("base", {"value.txt": "base 2\n"}, tag="v2")
    workspace.settings(overrides={"base": {"source": {"ref": "v2"}}})
    assert re.search(r"base +to build .*file value.txt changed", workspace.run("update", "--sources-only"))
    assert [(base / name).read_text() for name in ("value.txt", "notes.txt", "mine.txt")] == [
        "base 2\n",
        "patched\n",
        "edited\n",
    ]
    assert git(base, "log", "--format=%s", "-1") == "Mine"
    assert git(base, "status", "--porcelain") == "M mine.txt"


def test_a_conflict_with_a_new_pin_changes_nothing(workspace, base):
    write(base / "value.txt", "mine\n")
    workspace.upstream("base", {"value.txt": "theirs\n"}, tag="v2")
    workspace.settings(overrides={"base": {"source": {"ref": "v2"}}})
    assert "conflicts with the new source or patches in value.txt" in workspace.run("build", status=1)
    assert (base / "value.txt").read_text() == "mine\n"


def test_an_ignored_file_is_not_overwritten_by_a_new_pin(workspace, base):
    write(base / "x.orig", "mine\n")
    write(workspace.root / "patches/base/0002.patch", "--- /dev/null\n+++ b/x.orig\n@@ -0,0 +1 @@\n+theirs\n")
    workspace.run("build", status=1)
    assert (base / "x.orig").read_text() == "mine\n"


def test_a_fork_that_holds_a_patch_skips_it_and_fetch_follows_its_branch(workspace, base):
    fork = workspace.upstream("fork", {"value.txt": "fork\n", "notes.txt": "patched\n"})
    workspace.settings(
        overrides={"Base": {"source": {"git": "../upstream/fork", "ref": "main"}, "env": {"FLAVOUR": "ON"}}}
    )
    workspace.build()
    assert "skipped 0001-first.patch" in workspace.output
    assert workspace.installed("base") == "fork\nON"
    write(fork / "value.txt", "newer\n")
    git(fork, "commit", "-qam", "newer")
    assert workspace.build() == []
    workspace.run("fetch")
    assert workspace.build() == ["base"]


def test_the_failing_hunk_is_named(workspace):
    workspace.upstream("base", {"text": LINES})
    workspace.recipe("base", script={})
    hunks = "@@ -1,2 +1,2 @@\n-line 1\n+one\n line 2\n@@ -10,3 +10,3 @@\n line 10\n-line eleven\n+11\n line 12\n"
    write(workspace.root / "patches/base/x.patch", f"--- a/text\n+++ b/text\n{hunks}")
    assert "hunk 2 of text at line 10" in workspace.run("apply-patches", "base", status=1)


def test_a_folder_that_babs_did_not_make_is_never_overwritten(workspace):
    workspace.project("base")
    write(workspace.source("base"), "from babs.sh\n")
    assert "not made by babs" in workspace.run("build", "base", status=1)
    workspace.run("checkout", "--force", "base")
    (kept,) = (workspace.root / "src_projects").glob("base.saved-*")
    assert (kept / "value.txt").read_text() == "from babs.sh\n"


def test_shell_opens_the_failed_build(workspace):
    workspace.project("base")
    workspace.project("app", ["base"], then="echo clue >left-behind; false")
    workspace.build("app", status=1)
    workspace.run(
        "shell", "app", stdin=b'cat left-behind "$ROCM_PATH/share/base" "$SOURCE_DIR/value.txt"; exit 7', status=7
    )
    assert workspace.stdout == "clue\nbase 1\napp 1\n"


def test_update_pulls_a_newer_babs_and_hands_over_to_it(workspace):
    origin, clone = workspace.folder / "origin", workspace.folder / "clone"
    for part in ("src", "recipes"):
        shutil.copytree(ROOT / part, origin / part)
    launcher = f'#!/bin/sh\nPYTHONPATH={clone}/src exec {ROOT}/.venv/bin/python -Bm rocmbuild "$@"\n'
    write(origin / "babs", launcher).chmod(0o755)
    workspace.upstream("base", {"value.txt": "1\n"})
    recipe = f"source: {{git: {workspace.folder}/upstream/base, ref: v1}}\nscript: {{}}\n"
    write(origin / "recipes/base.yaml", recipe)
    git(origin, "init", "-q")
    git(origin, "add", "-A")
    git(origin, "commit", "-qm", "one")
    git(workspace.folder, "clone", "-q", origin, clone)

    def babs(*words):
        return subprocess.check_output([clone / "babs", *words], cwd=workspace.root, env=workspace.env, text=True)

    babs("build", "base")
    workspace.upstream("base", {"value.txt": "2\n"}, tag="v2")
    write(origin / "recipes/base.yaml", recipe.replace("v1", "v2"))
    git(origin, "commit", "-qam", "two")
    assert re.search(r"base +to build .*file value.txt changed", babs("-up"))
