"""Patches from AMD's monorepos and back, and the first steps with a new recipe."""

import hashlib
import re
import shutil

from harness import git, patch_of, write


def test_no_part_of_a_pull_request_is_left_out_in_silence(workspace):
    workspace.project("rocWMMA")
    workspace.project("origami")
    parts = {"projects/rocwmma": "rocWMMA 1", "shared/origami": "origami 1", "projects/hipdnn": "hipDNN 1"}
    pull_request = "".join(patch_of(f"{folder}/value.txt", old, "fixed") for folder, old in parts.items())
    write(workspace.root / "patches/rocWMMA/12.patch", pull_request)
    assert "changes shared/origami, which is the recipe origami" in words(workspace.run("build", "rocWMMA", status=2))

    write(workspace.root / "patches/origami/12.patch", "")
    output = words(workspace.run("build", "rocWMMA", "origami"))
    assert "12.patch is applied without its changes to projects/hipdnn, shared/origami" in output
    assert (workspace.installed("rocWMMA"), workspace.installed("origami")) == ("fixed\n", "origami 1\n")

    write(workspace.root / "patches/origami/12.patch", pull_request)
    assert workspace.build() == ["origami"] and workspace.installed("origami") == "fixed\n"


def test_a_refreshed_patch_keeps_all_that_fitted_and_names_the_rest(workspace):
    workspace.upstream("rocWMMA", {"list": "a\nb\nc\nd\ne\nf\n", ".gitignore": "*.inc\n"})
    workspace.recipe("rocWMMA", script={})
    top, other = "projects/rocwmma", patch_of("projects/hipdnn/value.txt", "old", "theirs")
    text = f"--- a/{top}/list\n+++ b/{top}/list\n@@ -1,2 +1,2 @@\n-a\n+A\n b\n@@ -5,2 +5,2 @@\n e\n-stale\n+F\n"
    text += f"--- /dev/null\n+++ b/{top}/new.inc\n@@ -0,0 +1 @@\n+new\n{other}{patch_of(f'{top}/gone', 'x', 'y')}"
    patch = write(workspace.root / "patches/rocWMMA/12.patch", text)
    error = words(workspace.run("apply-patches", "rocWMMA", status=1))
    assert "hunk 2 of list" in error and "gone at line 1 needs a file" in error and "None of it is applied" in error
    write(workspace.source("rocWMMA", "list"), "a\nb\nc\nd\ne\nF\n")
    own = write(workspace.source("rocWMMA", "new.inc"), "secret\n")
    assert "would overwrite new.inc" in workspace.run("save-patches", "rocWMMA", status=1)
    own.unlink()
    output = words(workspace.run("save-patches", "rocWMMA"))
    assert "their files: hunk 1 of gone" in output and f"kept as {patch}.replaced" in output
    assert "+theirs" in patch.read_text() and f"+++ b/{top}/list" in patch.read_text()
    for _ in ("as it was left", "checked out afresh"):
        workspace.run("apply-patches", "rocWMMA")
        assert (workspace.source("rocWMMA", "list").read_text(), own.read_text()) == ("A\nb\nc\nd\ne\nF\n", "new\n")
        assert not git(own.parent, "status", "--porcelain")
        shutil.rmtree(own.parent)


def test_a_misspelt_project_is_refused(workspace):
    workspace.project("rocWMMA")
    write(workspace.root / "patches/rocWMMA/1.patch", "--- /dev/null\n+++ b/projects/rocwma/new\n@@ -0,0 +1 @@\n+new\n")
    assert "projects/rocwma, but rocWMMA is projects/rocwmma" in workspace.run("apply-patches", "rocWMMA", status=1)
    (workspace.root / "patches/rocWMMA").rename(workspace.root / "patches/clr")
    assert "hip or opencl" in workspace.run("list", status=2)


def test_a_patch_for_the_headers_is_not_taken_for_the_recipe_hip(workspace):
    write(workspace.root / "patches/hip/12.patch", patch_of("projects/hip/README.md", "old", "new"))
    assert "which is the recipe hip_headers" in words(workspace.run("list", status=2))


def test_a_saved_patch_applies_both_here_and_in_the_monorepo(workspace):
    workspace.project("rocWMMA")
    workspace.build("rocWMMA")
    write(workspace.source("rocWMMA"), "mine\n")
    write(workspace.source("rocWMMA", "new/blob"), bytes(range(256)))
    assert "ROCm/rocm-libraries" in workspace.run("save-patches", "rocWMMA", "--monorepo")
    shutil.rmtree(workspace.source("rocWMMA", ""))
    workspace.build()
    assert workspace.installed("rocWMMA") == "mine\n"

    monorepo = workspace.upstream("monorepo", {"projects/rocwmma/value.txt": "rocWMMA 1\n"})
    git(monorepo, "am", *workspace.root.glob("patches/rocWMMA/*.patch"))
    assert git(monorepo, "rev-parse", "HEAD:projects/rocwmma/new") == git(
        workspace.source("rocWMMA", ""), "rev-parse", "HEAD:new"
    )
    assert (monorepo / "projects/rocwmma/value.txt").read_text() == "mine\n"


def test_a_source_that_is_the_monorepo_takes_its_patches_as_they_are(workspace):
    workspace.upstream("all", {"projects/rocwmma/value.txt": "old\n", "projects/rocprim/value.txt": "old\n"})
    source = {"git": "../upstream/all", "ref": "v1", "subdir": "projects/rocwmma"}
    workspace.recipe("rocWMMA", source=source, script={})
    paths = [f"projects/{name}/value.txt" for name in ("rocwmma", "rocprim")]
    write(workspace.root / "patches/rocWMMA/12.patch", "".join(patch_of(path, "old", "new") for path in paths))
    workspace.run("apply-patches", "rocWMMA")
    assert [workspace.source("rocWMMA", path).read_text() for path in paths] == ["new\n", "new\n"]


def test_a_new_recipe_is_offered_its_hashes_and_is_not_built_without_them(workspace):
    workspace.project("base")
    repository, archive = workspace.folder / "upstream/base", workspace.root / "base.tar.gz"
    git(repository, "archive", "--prefix=base/", f"--output={archive}", "v1")
    hashes = {"sha256": hashlib.sha256(archive.read_bytes()).hexdigest(), "tree": git(repository, "rev-parse", "v1:")}
    workspace.change("base", source={"url": "https://files.invalid/base.tar.gz"})
    assert "does not allow `url`" in workspace.run("fetch", "base", env={"BABS_ORIGINS": "pypi"}, status=2)
    workspace.change("base", source={"url": "base.tar.gz"})
    assert workspace.build("base", status=2) == []
    assert dict(re.findall(r"(sha256|tree):\s+(\w+)", workspace.output)) == hashes
    workspace.change("base", source={"url": "base.tar.gz", "sha256": hashes["sha256"]})
    assert f"tree: {hashes['tree']}" in words(workspace.run("fetch", "base"))
    workspace.change("base", source={"url": "base.tar.gz", **hashes})
    assert workspace.build("base") == ["base"]
    assert "tree:" not in workspace.run("fetch", "base")


def test_all_that_a_recipe_lacks_is_reported_at_once(workspace):
    write(workspace.root / "recipes/x.yaml", "summary: new\n")
    output = workspace.run("list", status=2)
    assert "source: is required" in output and "`cmake`" in output
    write(workspace.root / "recipes/x.yaml", "gpu: maybe\nsource:\n  debian: {package: x}\n")
    output = workspace.run("list", status=2)
    assert all(key in output for key in ("x.yaml:1: gpu", "debian.version", "debian.suite", "debian.sha256", "`cmake`"))


def words(output):
    return " ".join(output.split())
