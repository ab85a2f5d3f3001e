"""What each release stored opens whole. The release is taken from git, and really run."""

import shutil
import subprocess

import pytest
from git_server import git_server
from harness import BABS, RELEASES, ROOT, files_in, git, patch_of, python_in, write
from keys import new_key
from test_sources import debian_mirror, needs_apt


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    """The command that runs the release, with today's libraries."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", request.param], capture_output=True, timeout=60)
    if archive.returncode:
        pytest.skip(f"this copy's git history lacks the release {request.param}; `git fetch --unshallow` brings it")
    folder = tmp_path_factory.mktemp("release")
    subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True, timeout=60)
    return python_in(folder, f"import rocmbuild; assert '{folder}' in rocmbuild.__file__; import rocmbuild.__main__")


@pytest.fixture
def old(workspace, release):
    """Two builds by the release, with a patch, a commit and an edit of the user's, pushed and mirrored."""
    workspace.diamond()
    write(workspace.root / "patches/left/1.patch", patch_of("value.txt", "left 1", "patched"))
    workspace.settings(cache=str(workspace.folder / "shared"), trusted_keys=new_key(key := workspace.folder / "key"))
    workspace.env |= workspace.serving_wheel("helper") | {"BABS_ORIGINS": "git", "BABS_SIGNING_KEY": str(key)}
    workspace.env["BABS_PUSH_SOURCES"] = "all"
    workspace.command = release
    with git_server(workspace.folder / "upstream") as url:
        workspace.change("base", source={"git": f"{url}/base", "ref": "v1"}, build_requires="helper==1")
        workspace.build("--push")
        workspace.run("fetch", "--mirror", workspace.folder / "mirror")
    workspace.first_sdk = files_in(workspace.sdk)
    write(workspace.source("right"), "committed\n")
    git(workspace.source("right", ""), "commit", "-qam", "mine")
    write(workspace.source("left", "notes.txt"), "edited\n")
    workspace.build()
    workspace.run("export", "sdk.tar.gz")
    shutil.rmtree(workspace.folder / "wheels")
    workspace.command = BABS
    return workspace


def recipes_files(files):
    return {path: content for path, content in files.items() if path.startswith("share/")}


def test_a_workspace_store_sdk_cache_and_mirror_of_the_release(old):
    second_sdk, settings = files_in(old.sdk), (old.root / "babs.yaml").read_bytes()
    assert [row["name"] for row in old.json("status")["recipes"]] == ["base", "left", "right", "app"]
    assert old.json("verify")["ok"]
    old.run("why", "left")
    old.run("gc")
    old.run("export", "sdk.tar.gz")
    for expected in (old.first_sdk, second_sdk):
        old.run("rollback")
        assert files_in(old.sdk) == expected

    old.build("--push")
    assert recipes_files(files_in(old.sdk)) == recipes_files(second_sdk)
    assert old.installed("app") == "app 1\npatched\ngfx1100base 1\ncommitted\nbase 1\n"
    assert old.source("left", "notes.txt").read_text() == "edited\n"
    assert git(old.source("right", ""), "log", "-1", "--format=%s") == "mine"
    assert (old.root / "babs.yaml").read_bytes() == settings
    old.run("gc")
    assert old.build() == [] and "up to date" in old.output and old.json("verify")["unowned"] == []
    old.run("clean")
    assert not [*old.root.glob("builddir/*")]

    # Only the release's cache and mirror still have base's source and wheel.
    for flags in (["--cache", old.folder / "shared"], ["--cache", "none", "--mirror", old.folder / "mirror"]):
        newcomer = old.second_workspace()
        newcomer.build(*flags, env={"PIP_NO_INDEX": "1", "BABS_ORIGINS": "git"})
        assert "not taken" not in newcomer.output
        assert recipes_files(files_in(newcomer.sdk)) == recipes_files(old.first_sdk)


@needs_apt
def test_a_stored_source_is_kept_if_it_has_the_tree_that_its_recipe_now_names(workspace, release):
    """`right` came from git and `demo` from Debian. `wrong` came from git, whose files differ from the tested ones."""
    archive = debian_mirror(workspace, {"demo/value.txt": "tested\n"})
    tree = git(workspace.upstream("right", {"value.txt": "tested\n"}, "v1.2"), "rev-parse", "HEAD^{tree}")
    workspace.upstream("wrong", {"value.txt": "untested\n"}, "v1.2")
    ready = {"packages": [{"package": "demo", "suite": "sid", "version": "1.2"}], "install": "true"}
    workspace.settings(build=["right", "wrong", "demo", "ready"])
    workspace.command, workspace.env["BABS_ORIGINS"] = release, "git,debian,stand-in"

    def recipes(url, **keys):
        for name in ("right", "wrong", "demo"):
            source = {"debian": archive, **keys, **({"git": f"{url}/{name}", "ref": "v1.2"} if name != "demo" else {})}
            workspace.recipe(
                name, source=source, script={"install": f'cp "$SOURCE_DIR/value.txt" "$INSTALL_DIR/{name}"'}
            )

    with git_server(workspace.folder / "upstream") as url:
        recipes(url)
        workspace.recipe("ready", source={"git": "git://127.0.0.1:1/ready"}, script={}, stand_in=ready)
        workspace.build()
        workspace.run("fetch", "--mirror", mirror := workspace.folder / "mirror")
    write(workspace.source("wrong", "mine.txt"), "mine\n")
    shutil.rmtree(workspace.folder / "debian")
    workspace.command = BABS
    recipes(url, tree=tree, prefer_archive=True)
    output = workspace.run("build")
    assert [line.split(" (")[0] for line in output.splitlines() if "fetch" in line] == ["wrong: fetched from debian"]
    assert {(workspace.sdk / name).read_text() for name in ("right", "wrong", "demo")} == {"tested\n"}
    assert workspace.source("wrong", "mine.txt").read_text() == "mine\n"
    output = workspace.second_workspace().run("build", "--mirror", mirror)
    assert "wrong comes from git, whose files are not the tested ones" in output and "right comes" not in output
