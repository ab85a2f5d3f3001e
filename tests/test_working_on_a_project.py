"""Edits, commits, patches, overrides, `shell` and `update`."""

import re
import shutil
import subprocess

import pytest
from workbench import ROOT, git, patch_of, write

LINES = "".join(f"line {number}\n" for number in range(1, 21))


@pytest.fixture
def base(bench):
    bench.project("base")
    write(bench.root / "patches/base/0001-first.patch", patch_of("notes.txt", "notes", "patched"))
    bench.build("base")
    return bench.source("base", "")


def test_saved_patches_bring_commits_edits_and_new_files_back(bench, base):
    write(base / "value.txt", "committed\n")
    git(base, "commit", "-qam", "Say more")
    write(base / "value.txt", b"edited\r\nwith CRLF\r\n")
    write(base / "blob.bin", bytes(range(256)))
    bench.run("save-patches", "base")
    names = sorted(path.name for path in (bench.root / "patches/base").iterdir())
    assert names == ["0001-first.patch", "0002-say-more.patch", "0003-local-changes.patch"]
    assert "Nothing to save" in bench.run("save-patches", "base")
    shutil.rmtree(base)
    bench.build()
    assert (bench.sdk / "share/base").read_bytes() == b"edited\r\nwith CRLF\r\n"
    assert (base / "blob.bin").read_bytes() == bytes(range(256))
    assert git(base, "log", "-1", "--format=%an: %s", "HEAD~") == "tester: Say more"


def test_an_amended_patch_is_built_and_saved_as_it_is_now(bench, base):
    write(base / "value.txt", "amended\n")
    git(base, "commit", "-qa", "--amend", "-m", "Better")
    bench.build()
    assert bench.installed("base") == "amended\n"
    bench.run("save-patches", "base")
    shutil.rmtree(base)
    assert bench.build() == []
    assert (bench.root / "patches/base/0001-first.patch.replaced").exists()


def test_update_moves_a_pin_keeps_local_work_and_says_what_will_rebuild(bench, base):
    write(base / "mine.txt", "committed\n")
    git(base, "add", "-A")
    git(base, "commit", "-qm", "Mine")
    write(base / "mine.txt", "edited\n")
    bench.upstream("base", {"value.txt": "base 2\n"}, tag="v2")
    bench.settings(overrides={"base": {"source": {"ref": "v2"}}})
    assert re.search(r"base: to build: .*file value.txt changed", bench.run("update", "--sources-only"))
    assert [(base / name).read_text() for name in ("value.txt", "notes.txt", "mine.txt")] == [
        "base 2\n",
        "patched\n",
        "edited\n",
    ]
    assert git(base, "log", "--format=%s", "-1") == "Mine"
    assert git(base, "status", "--porcelain") == "M mine.txt"


def test_a_conflict_with_a_new_pin_changes_nothing(bench, base):
    write(base / "value.txt", "mine\n")
    bench.upstream("base", {"value.txt": "theirs\n"}, tag="v2")
    bench.settings(overrides={"base": {"source": {"ref": "v2"}}})
    assert "conflicts with the new source or patches in value.txt" in bench.run("build", status=1)
    assert (base / "value.txt").read_text() == "mine\n"


def test_an_ignored_file_is_not_overwritten_by_a_new_pin(bench, base):
    write(base / "x.orig", "mine\n")
    write(bench.root / "patches/base/0002.patch", "--- /dev/null\n+++ b/x.orig\n@@ -0,0 +1 @@\n+theirs\n")
    bench.run("build", status=1)
    assert (base / "x.orig").read_text() == "mine\n"


def test_a_fork_that_holds_a_patch_skips_it_and_fetch_follows_its_branch(bench, base):
    fork = bench.upstream("fork", {"value.txt": "fork\n", "notes.txt": "patched\n"})
    bench.settings(overrides={"Base": {"source": {"git": "../upstream/fork", "ref": "main"}, "env": {"FLAVOUR": "ON"}}})
    bench.build()
    assert "skipped 0001-first.patch" in bench.said
    assert bench.installed("base") == "fork\nON"
    write(fork / "value.txt", "newer\n")
    git(fork, "commit", "-qam", "newer")
    assert bench.build() == []
    bench.run("fetch")
    assert bench.build() == ["base"]


def test_the_failing_hunk_is_named(bench):
    bench.upstream("base", {"text": LINES})
    bench.recipe("base", script={})
    hunks = "@@ -1,2 +1,2 @@\n-line 1\n+one\n line 2\n@@ -10,3 +10,3 @@\n line 10\n-line eleven\n+11\n line 12\n"
    write(bench.root / "patches/base/x.patch", f"--- a/text\n+++ b/text\n{hunks}")
    assert "hunk 2 of text, at line 10" in bench.run("apply-patches", "base", status=1)


def test_a_folder_that_babs_did_not_make_is_never_overwritten(bench):
    bench.project("base")
    write(bench.source("base"), "from babs.sh\n")
    assert "not made by babs" in bench.run("build", "base", status=1)
    bench.run("checkout", "--force", "base")
    (kept,) = (bench.root / "src_projects").glob("base.saved-*")
    assert (kept / "value.txt").read_text() == "from babs.sh\n"


def test_shell_opens_the_failed_build(bench):
    bench.project("base")
    bench.project("app", ["base"], then="echo clue >left-behind; false")
    bench.build("app", status=1)
    bench.run(
        "shell", "app", stdin=b'cat left-behind "$ROCM_PATH/share/base" "$SOURCE_DIR/value.txt"; exit 7', status=7
    )
    assert bench.stdout == "clue\nbase 1\napp 1\n"


def test_update_pulls_a_newer_babs_and_hands_over_to_it(bench):
    origin, clone = bench.folder / "origin", bench.folder / "clone"
    for part in ("src", "recipes"):
        shutil.copytree(ROOT / part, origin / part)
    launcher = f'#!/bin/sh\nPYTHONPATH={clone}/src exec {ROOT}/.venv/bin/python -Bm rocmbuild "$@"\n'
    write(origin / "babs", launcher).chmod(0o755)
    bench.upstream("base", {"value.txt": "1\n"})
    recipe = f"source: {{git: {bench.folder}/upstream/base, ref: v1}}\nscript: {{}}\n"
    write(origin / "recipes/base.yaml", recipe)
    git(origin, "init", "-q")
    git(origin, "add", "-A")
    git(origin, "commit", "-qm", "one")
    git(bench.folder, "clone", "-q", origin, clone)

    def babs(*words):
        return subprocess.check_output([clone / "babs", *words], cwd=bench.root, env=bench.env, text=True)

    babs("build", "base")
    bench.upstream("base", {"value.txt": "2\n"}, tag="v2")
    write(origin / "recipes/base.yaml", recipe.replace("v1", "v2"))
    git(origin, "commit", "-qam", "two")
    assert "base: to build: file value.txt changed" in babs("-up")
