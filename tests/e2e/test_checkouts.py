"""babs moves only its own branch, loses nothing in a checkout, and builds all that is source there."""

import json
import shutil
import time

import pytest
from harness import git, patch_of, write

from rocmbuild.store.tree import SETTLED_NS

COPY = {"install": 'cp -r "$SOURCE_DIR"/. "$INSTALL_DIR"'}
FILES = {
    "value": "1\n",
    "first": "no\n",
    "second": "no\n",
    "docs/page": "page\n",
    ".gitignore": "*.inc\n*.o\ngen/\nout/\n",
}


@pytest.fixture
def demo(workspace):
    """A checkout with one patch, which installs all of its source."""
    workspace.upstream("demo", FILES)
    workspace.recipe("demo", script=COPY)
    workspace.settings(build="demo")
    add_patch(workspace, "first")
    workspace.run("apply-patches")
    return workspace.source("demo", "")


def add_patch(workspace, name):
    return write(workspace.root / f"patches/demo/{name}.patch", patch_of(name, "no", "yes"))


def pin(workspace, tag, files):
    workspace.upstream("demo", files, tag=tag)
    workspace.change("demo", source={"git": "../upstream/demo", "ref": tag})


def commit(folder, **files):
    for path, text in files.items():
        write(folder / path, f"{text}\n")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Mine")
    return git(folder, "rev-parse", "HEAD")


def built(workspace):
    workspace.output = workspace.run("build")
    return " ".join((workspace.sdk / name).read_text().strip() for name in ("value", "first", "second"))


def provenance(workspace):
    return json.loads((workspace.sdk / ".babs/manifest.json").read_text())["parts"]["demo"]["source"]


def position(folder):
    return git(folder, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD"), git(folder, "status", "--porcelain")


@pytest.mark.parametrize("leave", [["switch", "-c", "mine"], ["switch", "--detach"]], ids=["branch", "detached"])
def test_the_users_head_stays_while_the_build_follows_patches_and_pin(workspace, demo, leave):
    git(demo, *leave)
    commit(demo, mine="committed")
    write(demo / "mine", "edited\n")
    before = position(demo)
    add_patch(workspace, "second")
    assert built(workspace) == "1 yes yes" and "patch second.patch is added" in workspace.output
    assert workspace.json("status")["recipes"][0]["action"] == "none"

    (workspace.root / "patches/demo/first.patch").unlink()
    pin(workspace, "v2", {"value": "2\n"})
    assert built(workspace) == "2 no yes" and (workspace.sdk / "mine").read_text() == "edited\n"
    assert [name for name, _ in provenance(workspace)["patches"]] == ["second.patch"]
    assert position(demo) == before and git(demo, "show", "work:value") == "2"

    write(demo / "second", "conflicting\n")
    assert "second.patch does not apply" in workspace.run("build", status=1)
    assert position(demo)[0] == before[0]


def test_an_older_branch_gets_a_newer_patch(workspace, demo):
    git(demo, "switch", "-c", "older")
    mine = commit(demo, value="mine")
    git(demo, "switch", "work")
    add_patch(workspace, "second")
    assert built(workspace) == "1 yes yes"
    git(demo, "switch", "older")
    assert built(workspace) == "mine yes yes"
    assert "Rebase it onto refs/babs/pinned" in workspace.run("save-patches", "demo", status=1)
    git(demo, "rebase", "refs/babs/pinned")
    assert git(demo, "rev-parse", "older@{1}") == mine
    workspace.run("save-patches", "demo")
    shutil.rmtree(demo)
    assert built(workspace) == "mine yes yes"


def test_git_bisect_finds_an_upstream_commit_with_the_patches_on_top(workspace, demo):
    upstream = workspace.folder / "upstream/demo"
    commits = [commit(upstream, value=number) for number in range(2, 5)]
    pin(workspace, "v5", {"value": "5\n"})
    workspace.run("apply-patches")
    git(demo, "fetch", "-q", "--unshallow", "--tags", upstream)
    git(demo, "bisect", "start", "v5", "v1")
    while "first bad commit" not in git(demo, "bisect", "log"):
        before = position(demo)
        value, patched, _ = built(workspace).split()
        assert (value, patched) == (git(demo, "show", "HEAD:value"), "yes") and position(demo) == before
        assert provenance(workspace)["commit"] == git(demo, "rev-parse", "HEAD")
        git(demo, "bisect", "good" if int(value) < 3 else "bad")
    assert git(demo, "rev-parse", "refs/bisect/bad") == commits[1]
    assert "bisection" in workspace.run("checkout", "--force", status=1)


def test_a_forced_checkout_leaves_the_users_branch_and_keeps_their_edits(workspace, demo):
    on_work = commit(demo, value="on work")
    git(demo, "switch", "-c", "mine", "HEAD~")
    mine = commit(demo, value="committed")
    write(demo / "value", "edited\n")
    assert "commits only on its own branch" in workspace.run("save-patches", "demo", status=1)
    workspace.run("checkout", "--force")
    assert (git(demo, "rev-parse", "mine"), git(demo, "branch", "--show-current")) == (mine, "work")
    saved = git(demo, "branch", "--list", "saved/*", "--format=%(objectname)").split()
    assert on_work in saved and {git(demo, "show", f"{each}:value") for each in saved} == {"on work", "edited"}
    assert (demo / "value").read_text() + (demo / "first").read_text() == "1\nno\n"


def test_a_dropped_patch_comes_back_and_a_rewritten_one_is_not_listed(workspace, demo):
    commit(demo, value="mine")
    git(demo, "rebase", "-q", "--onto", "HEAD~2", "HEAD~")
    assert built(workspace) == "mine yes no"
    commit(demo, first="better")
    assert built(workspace) == "mine better no" and "first.patch is built as you rewrote it" in workspace.output
    assert provenance(workspace)["patches"] == []

    add_patch(workspace, "second")
    workspace.run("apply-patches")
    git(demo, "rebase", "-q", "--onto", "refs/babs/pinned", "HEAD~2", "-X", "theirs")
    pin(workspace, "v2", {"docs/page": "newer\n"})
    workspace.run("apply-patches")
    assert [(demo / name).read_text() for name in ("docs/page", "first", "second")] == ["newer\n", "better\n", "yes\n"]


def test_a_folder_that_becomes_a_link_takes_nothing_of_the_users_with_it(workspace, demo):
    git(demo, "init", "-q", "docs/theirs")
    unpushed = commit(demo / "docs/theirs", notes="unpushed")
    write(demo / "docs/draft.o", "ignored\n")
    shutil.rmtree(workspace.folder / "upstream/demo/docs")
    (workspace.folder / "upstream/demo/docs").symlink_to(".")
    pin(workspace, "v2", {})
    assert "would overwrite your files in docs" in workspace.run("build", status=1)
    workspace.run("apply-patches", "--force")
    (kept,) = demo.parent.glob("demo.saved-*/docs")
    assert git(kept / "theirs", "rev-parse", "HEAD") == unpushed and (kept / "draft.o").read_text() == "ignored\n"
    assert (demo / "docs").is_symlink()


def test_a_move_neither_replaces_an_ignored_file_nor_reaches_through_a_link(workspace, demo):
    write(demo / "x.o", "mine\n")
    (workspace.folder / "upstream/demo/docs/page").unlink()
    pin(workspace, "v2", {".gitignore": "", "x.o/inner": "theirs\n"})
    assert "would overwrite your files in x.o" in workspace.run("apply-patches", status=1)
    elsewhere = (demo / "docs").rename(workspace.folder / "docs")
    (demo / "docs").symlink_to(elsewhere)
    workspace.run("apply-patches", "--force")
    assert (elsewhere / "page").exists() and next(demo.parent.glob("demo.saved-*/x.o")).read_text() == "mine\n"


def test_an_ignored_source_file_counts_and_what_tools_leave_does_not(workspace, demo):
    sources = ["new.inc", "gen/table.c"]
    outputs = ["main.o", "out/debug/CMakeCache.txt", "out/debug/config.h", "docs/.cache/clangd/a.idx", "private.txt"]
    for path in [*sources, *outputs, "compile_commands.json"]:
        write(demo / path, "text\n")
    with (demo / ".git/info/exclude").open("a") as exclude:
        exclude.write("private.txt\n")
    workspace.run("build")
    assert [path for path in sources + outputs if (workspace.sdk / path).exists()] == sources


@pytest.mark.parametrize("is_global", [False, True])
def test_an_ignored_file_is_saved_only_once_it_is_added_and_else_stays(workspace, demo, is_global):
    secret = write(demo / ("creds.json" if is_global else "creds.inc"), "secret\n")
    ignore = write(workspace.folder / "ignore", "creds.json\n")
    workspace.env["GIT_CONFIG_GLOBAL"] = str(write(workspace.folder / "config", f"[core]\nexcludesFile = {ignore}\n"))
    write(demo / "added.inc", "text\n")
    git(demo, "add", "-f", "added.inc")
    output = workspace.run("save-patches", "demo")
    assert "changes:\n  added.inc\n" in output and f"git ignores them: {secret.name}." in output
    patch = workspace.root / "patches/demo/my-0001-local-changes.patch"
    assert "creds" not in patch.read_text()
    patch.unlink()
    workspace.run("apply-patches")
    assert secret.read_text() == "secret\n" and not (demo / "added.inc").exists()


def test_an_edit_behind_a_link_counts(workspace, demo):
    file, inner = write(workspace.folder / "file", "1\n"), write(workspace.folder / "lib/inner", "1\n")
    links = {"file": file, "lib": "../../../lib", "up": "..", "null": "/dev/null", "build": "../../builddir/demo"}
    for name, target in links.items():
        (demo / name).symlink_to(target)
    workspace.change("demo", script={"install": 'cat "$SOURCE_DIR"/{file,lib/inner} >"$INSTALL_DIR/out"'})
    time.sleep(SETTLED_NS / 1e9)  # only then is the folder's stamp trusted
    workspace.run("build")
    for edited, expected in ((inner, "1\n2\n"), (file, "2\n2\n")):
        write(edited, "2\n")
        workspace.run("build")
        assert (workspace.sdk / "out").read_text() == expected


def test_a_nested_repository_is_not_saved_by_halves(workspace, demo):
    git(demo, "clone", "-q", workspace.folder / "upstream/demo", "third/copy")
    assert "cannot hold the repository third/copy" in workspace.run("save-patches", "demo", status=1)
    assert [path.name for path in (workspace.root / "patches/demo").iterdir()] == ["first.patch"]


def test_a_patch_that_needs_fuzz_can_be_refreshed_as_the_advice_says(workspace, demo):
    pin(workspace, "v2", {"list": "one\ntwo\nthree\nfour\nfive\nsix\nSEVEN\n"})
    hunk = "@@ -1,7 +1,7 @@\n one\n two\n three\n-four\n+FOUR\n five\n six\n seven\n"
    patch = write(workspace.root / "patches/demo/a.patch", f"Why it exists.\n--- a/list\n+++ b/list\n{hunk}")
    assert "Run `patch -p1" in workspace.run("build", status=1)
    git(demo, "apply", "-C1", patch)
    workspace.run("save-patches", "demo")
    assert patch.read_text().startswith("Why it exists.\n")
    shutil.rmtree(demo)
    assert built(workspace) == "1 yes no" and "FOUR\nfive\nsix\nSEVEN" in (workspace.sdk / "list").read_text()


def test_a_patchs_description_survives_an_ascii_locale(workspace, demo):
    mail = "From: Tëster <tester@localhost>\nSubject: Größer\n\n---\n"
    write(workspace.root / "patches/demo/second.patch", mail + patch_of("second", "no", "yes"))
    workspace.run("apply-patches", env={"LC_ALL": "C"}, under=["sh", "-c", 'exec "$0" -X utf8=0 "$@"'])
    assert git(demo, "log", "-1", "--format=%an: %s") == "Tëster: Größer"


@pytest.mark.parametrize("only", [[], ["."]], ids=["plain", "flattened"])
@pytest.mark.parametrize("has_commit", [False, True], ids=["no commit", "a commit"])
def test_a_changed_ref_is_built_on_the_users_branch_in_a_checkout_with_history(workspace, only, has_commit):
    for number in (1, 2, 3):
        workspace.upstream("demo", FILES | {"value": f"{number}\n"}, tag=f"v{number}")
    workspace.recipe("demo", source={"git": "../upstream/demo", "ref": "v2", "only": only}, script=COPY)
    workspace.run("fetch", "--history", "demo")
    git(demo := workspace.source("demo", ""), "switch", "-c", "mine")
    if has_commit:
        commit(demo, second="mine")
    for number in (3, 1):
        workspace.settings(build="demo", overrides={"demo": {"source": {"ref": f"v{number}"}}})
        workspace.run("fetch", "--history", "demo")
        assert built(workspace) == f"{number} no {'mine' if has_commit else 'no'}"
