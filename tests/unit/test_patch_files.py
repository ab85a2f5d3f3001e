"""Patches as people's tools write them: each is applied as meant, or refused by name."""

from pathlib import Path

import pytest
import yaml
from harness import ROOT, git, patch_of, write

from rocmbuild.checkout.patches import apply_patch
from rocmbuild.errors import BabsError
from rocmbuild.host.git import Git
from rocmbuild.model.patch import Patch
from rocmbuild.model.recipe import normalize_name
from rocmbuild.resolve.monorepos import project_of, projects
from rocmbuild.resolve.patch_files import Patches
from rocmbuild.workspace.paths import Workspace

LIST = "one\ntwo\nthree\nfour\nfive\nsix\nSEVEN\n"
FILES = {"value": "old\n", "src/value": "old\n", "list": LIST, "a name": "old\n", "q.sql": "keep\n--\n"}
FILES |= {
    "one/inc/x.h": "old\n",
    "two/inc/x.h": "other\n",
    "one/same": "old\n",
    "two/same": "old\n",
    "two/list": "old\n",
}
HUNK = "@@ -1 +1 @@\n-old\n+new\n"
NEW = "@@ -0,0 +1 @@\n+new\n"
VALUE = patch_of("value", "old", "new")
MAIL = f"From {'1' * 40} Mon Sep 17 00:00:00 2001\nFrom: tester <tester@localhost>\n"
QUOTED = patch_of("src/value", "old", "quoted")
EPOCH, TODAY = "\t1970-01-01 00:00:00.000000000 +0000", "\t2025-01-01 10:00:00.000000000 +0000"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    repository = Git.init(tmp_path_factory.mktemp("patches") / "rocPRIM")
    for path, text in FILES.items():
        write(repository.folder / path, text)
    repository("add", "-A")
    repository("commit", "-m", "one")
    return repository


def changes(source, content):
    """Each file that the patch changes, with its new text; None if it is removed."""
    file = write(source.folder.parent / "fix.patch", content if isinstance(content, bytes) else content.encode())
    commit = apply_patch(source, source("rev-parse", "HEAD"), Patch.read(file))
    present = source.paths("ls-tree", "-r", "--name-only", commit)
    paths = source.paths("diff-tree", "-r", "--name-only", "HEAD", commit)
    return {path: source("cat-file", "blob", f"{commit}:{path}") if path in present else None for path in paths}


AS_MEANT = {
    "diff -u of a backup": (f"--- src/value.orig{TODAY}\n+++ src/value{TODAY}\n{HUNK}", {"src/value": "new"}),
    "diff -u of a new copy": (f"--- src/value\n+++ src/value.new\n{HUNK}", {"src/value": "new"}),
    "diff -u at the top": (f"--- value.orig\n+++ value\n{HUNK}", {"value": "new"}),
    "diff -u from elsewhere": (f"--- /tmp/value\n+++ ./src/value\n{HUNK}", {"src/value": "new"}),
    "diff -ruN of two trees": (
        f"diff -ruN x/n y/n\n--- x/n{EPOCH}\n+++ y/n{TODAY}\n{NEW}--- x/src/value\n+++ y/src/value\n{HUNK}"
        f"--- x/value{TODAY}\n+++ y/value{EPOCH}\n@@ -1 +0,0 @@\n-old\n",
        {"n": "new", "src/value": "new", "value": None},
    ),
    "a new file without a prefix": (f"--- /dev/null\n+++ src/new.h\n{NEW}", {"src/new.h": "new"}),
    "a hunk without context": (
        "--- a/list\n+++ b/list\n@@ -2,0 +3 @@\n+and a half\n",
        {"list": LIST.replace("three", "and a half\nthree").strip()},
    ),
    "a quoted diff": (f"{MAIL}Subject: Fix\n\nNot this:\n{QUOTED}\n---\n{VALUE}", {"value": "new"}),
    "half a quoted diff, after a rule": (
        f"{MAIL}Subject: Fix\n\nSee\n---\n--- a/list\n+++ b/list\n@@ -1,5 +1,5 @@\n-one\n---\n value | 2 +-\n\n{VALUE}",
        {"value": "new"},
    ),
    "a cover letter": (f"{MAIL}Subject: [PATCH v2 0/2] Two fixes\n\nInterdiff:\n{QUOTED}-- \n2.39.5\n", {}),
    "a mailbox": (
        f"{MAIL}Subject: 1\n\n---\n{VALUE}-- \n2.39\n\n{MAIL}Subject: 2\n\n---\n{patch_of('value', 'new', 'newer')}",
        {"value": "newer"},
    ),
    "a removed line of dashes": (
        f"Subject: Fix\n\n--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1 @@\n keep\n---\n{VALUE}",
        {"q.sql": "keep", "value": "new"},
    ),
    "UTF-16 with CRLF": (VALUE.replace("\n", "\r\n").encode("utf-16"), {"value": "new"}),
    "a CRLF line that looks like a header": (patch_of("value", "old", "++ i;\r"), {"value": "++ i;\r"}),
    "a monorepo's paths": (patch_of("projects/rocprim/value", "old", "new"), {"value": "new"}),
    "only a new file in a monorepo": (f"--- /dev/null\n+++ b/projects/rocprim/n\n{NEW}", {"n": "new"}),
    "a start in the one subfolder that fits": (
        f"--- /dev/null\n+++ b/n\n{NEW}{patch_of('inc/x.h', 'old', 'new')}",
        {"one/n": "new", "one/inc/x.h": "new"},
    ),
    "quilt in a subfolder": (f"--- pkg.orig/inc/x.h\n+++ pkg/inc/x.h\n{HUNK}", {"one/inc/x.h": "new"}),
    "a start one folder above": (patch_of("pkg/src/value", "old", "new"), {"src/value": "new"}),
    "a Markdown fence": (f"```diff\n{VALUE}```", {"value": "new"}),
}


@pytest.mark.parametrize("case", AS_MEANT)
def test_a_patch_is_applied_as_meant(source, case):
    content, expected = AS_MEANT[case]
    assert changes(source, content) == expected


@pytest.mark.parametrize("top", ["", "projects/rocprim/"])
@pytest.mark.parametrize("options", [[], ["--no-prefix"], ["--src-prefix=i/", "--dst-prefix=work/"], ["-U0"]], ids=str)
def test_whatever_git_diff_writes_gives_the_same_tree(source, tmp_path, options, top):
    git(tmp_path, "clone", "-q", source.folder, copy := tmp_path / "copy")
    git(copy, "mv", "list", "src/länge")
    for path, text in {"src/new.h": "new\n", "a name": "new", 'src/"é".h': "new\n", "src/empty": ""}.items():
        write(copy / path, text)
    write(copy / "src/blob", bytes(range(256)))
    (copy / "src/value").chmod(0o755)
    (copy / "value").unlink()
    git(copy, "add", "-A")
    trees = []
    for tree in ("HEAD", expected := git(copy, "write-tree")):
        git(copy, "read-tree", "--empty")
        git(copy, "read-tree", f"--prefix={top}", tree)
        trees.append(git(copy, "write-tree"))
    git(copy, "diff", "--binary", *options, f"--output={tmp_path}/fix.patch", *trees)
    commit = apply_patch(source, source("rev-parse", "HEAD"), Patch.read(tmp_path / "fix.patch"))
    assert source.tree_of(commit) == expected


REFUSED = {
    "line 6 lies past": VALUE + "+more\n",
    "line 7 lies past": VALUE + "\n+more\n",
    "hunk at line 3 does not have": VALUE.replace("+1 @@", "+1,2 @@"),
    "belongs to no file": VALUE + "and then\n" + HUNK,
    "Only in y: new.h": VALUE + "Only in y: new.h\n",
    "Binary files": VALUE + "Binary files x/logo and y/logo differ\n",
    "moves a submodule": "diff --git a/sub b/sub\nindex 1111111..2222222 160000\n",
    "holds no unified diff": "<html>Sign in</html>\n",
    "in two ways": f"--- src.orig/value\n+++ src/value\n{HUNK}",
    r"several ways \(in one/, in two/\)": patch_of("same", "old", "new"),
    "hunk 1 of list": patch_of("list", "old", "new"),  # two/list would match
    "hunk 1 of value": patch_of("projects/rocprim/value", "older", "new"),
    "it changes projects/hipcub, but rocPRIM is": patch_of("projects/hipcub/value", "old", "new"),
    "moves a file into or out of": "diff --git a/v b/w\nrename from projects/rocprim/value\nrename to w\n",
    "which file of the source lib/new.h means": f"--- /dev/null\n+++ lib/new.h\n{NEW}",
    "which file of the source /x/y/z means": f"--- /x/y/z\n+++ /x/y/z\n{HUNK}",
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_doubtful_patch_is_refused_by_name(source, reason):
    with pytest.raises(BabsError, match=f"fix.patch does not apply: .*{reason}"):
        changes(source, REFUSED[reason])


@pytest.mark.parametrize("path", ["inc/x.h", "projects/rocprim/value"])
def test_a_patch_from_elsewhere_is_skipped_if_the_source_holds_it(source, path):
    patch = Patch(Path("fix.patch"), patch_of(path, "older", "old").encode())
    assert apply_patch(source, source("rev-parse", "HEAD"), patch) is None


def test_each_bundled_recipe_has_the_monorepos_folder_of_its_repository():
    folders = {normalize_name(Path(project.folder).name): project for project in projects().values()}
    for path in ROOT.glob("recipes/*/*.yaml"):
        source = yaml.safe_load(path.read_text())["source"]
        repository = source.get("git", "").partition("github.com/ROCm/")[2] if isinstance(source, dict) else ""
        assert project_of(path.stem) == folders.get(normalize_name(repository)), path


def names_found(tmp_path, files):
    for path, text in files.items():
        write(tmp_path / "patches" / path, text)
    recipes = ["top", *(path.stem for path in (ROOT / "recipes").rglob("*.yaml"))]
    return [patch.path.name for patch in Patches(Workspace(tmp_path), recipes).of("top")]


def test_the_usual_suffixes_are_found_and_backups_are_not(tmp_path):
    found = ["1.diff", "2.PATCH", "3.patch.txt", "4.patch"]
    others = ["4.patch~", "4.patch.replaced", "4.patch.orig", ".old/5.patch", "../rocm-6.1.2/top/6.patch"]
    files = {f"Top/{name}": VALUE for name in found + others} | {"Top/README": "Why", "Top/series": "\n".join(found)}
    assert names_found(tmp_path, files) == found


@pytest.mark.parametrize(
    "path", ["tpo/1.patch", "1.patch", "top/more/1.patch", "top/1.patch.gz", "top/1", "top/series"]
)
def test_a_patch_that_would_be_left_out_is_refused(tmp_path, path):
    with pytest.raises(BabsError) as refusal:
        names_found(tmp_path, {path: VALUE})
    assert Path(refusal.value.message.split()[0]) in (file := tmp_path / "patches" / path, file.parent)
