"""Downloads over HTTP from a server on this machine: credentials, retries, monorepos and the user's git settings."""

import hashlib
import json
import shutil

import pytest
from harness import git, patch_of, write
from test_sources import COPY, debian_mirror, needs_apt, tarball
from web_server import web_server

from rocmbuild.records import digest
from rocmbuild.sources.transfer import network_trouble

TOKEN = "hunter2token"


@pytest.fixture
def server(workspace):
    workspace.env["BABS_ORIGINS"] = "git,url"
    with web_server(workspace.folder / "upstream") as server:
        yield server


def with_submodules(workspace, *names):
    for name in names:
        workspace.upstream(name, {"value.txt": f"{name}\n"})
        git(workspace.upstream("demo", {}, tag=f"before-{name}"), "submodule", "add", f"../{name}", name)
    (upstream := workspace.upstream("demo", {})).joinpath("link").symlink_to(".gitmodules")
    git(upstream, "add", "link")
    git(upstream, "commit", "-qm", "link")
    git(upstream, "tag", "-f", "v1")


def places_with_token(workspace):
    """Files and commits outside the recipe. A mirror's packed files are read by building from it."""
    files = [path for path in workspace.folder.rglob("*") if path.is_file() and "recipes" not in path.parts]
    found = [path for path in files if TOKEN.encode() in path.read_bytes()]
    for repository in (*workspace.cache.glob("sources/*"), *workspace.root.glob("src_projects/*")):
        found += [repository] * (TOKEN in git(repository, "log", "--all"))
    return found


@pytest.mark.parametrize("login", [f"me:{TOKEN}", TOKEN])
def test_a_token_is_neither_shown_nor_stored(workspace, server, login):
    with_submodules(workspace, "inner")
    server.login, url = (login if ":" in login else f"{login}:").encode(), server.url.replace("//", f"//{login}@")
    workspace.recipe("demo", source={"git": f"{url}/demo", "ref": "v1", "submodules": True}, script=COPY)
    workspace.recipe("plain", source={"git": f"{url}/inner", "ref": "v1"}, script={})
    shown = workspace.run("build", "demo", "plain") + workspace.run("fetch", "--mirror", workspace.folder / "mirror")
    assert (workspace.sdk / "inner/value.txt").read_text() == "inner\n"
    workspace.change("plain", source={"git": f"{url}/inner", "ref": "v2"})
    workspace.change("demo", source={"git": f"{url.replace(TOKEN, TOKEN + 'x')}/gone"})
    shown += workspace.run("status") + workspace.run("build", "--keep-going", status=1)
    assert "has no tag, branch or commit 'v2'" in shown and TOKEN not in shown
    assert places_with_token(workspace) == []


def store_as_released(workspace, url, files):
    """What the last release kept of a source with submodules: its commit, and the records that name it."""
    flat = workspace.upstream("flat", files)
    git(flat, "commit", "-q", "--amend", "-m", f"{url} at v1 ({'1' * 40})")
    commit, pin = git(flat, "rev-parse", "HEAD"), f"{url} v1 with submodules"
    git(flat, "branch", "work")
    git(flat, "tag", "-d", "v1")
    git(flat, "switch", "work")
    git(flat, "branch", "-D", "main")
    shutil.copytree(
        flat / ".git", workspace.cache / "sources" / commit, ignore=shutil.ignore_patterns("logs", "COMMIT*")
    )
    shutil.rmtree(flat)
    record = {"format": 1, "pin": pin, "origin": "git", "commit": commit, "by_choice": False, "can_move": False}
    write(workspace.root / ".babs/fetched/demo.json", json.dumps(record))
    write(workspace.cache / f"pins/{digest([url, pin])}.json", json.dumps({"format": 1, "commit": commit}))
    workspace.recipe("demo", source={"git": url, "ref": "v1", "submodules": True}, script=COPY)


def test_a_stored_source_with_a_token_opens_offline_without_it(workspace, server):
    files = {".gitmodules": '[submodule "inner"]\npath = inner\n', "inner/value.txt": "stored\n"}
    store_as_released(workspace, server.url.replace("//", f"//{TOKEN}@") + "/demo", files)
    assert TOKEN not in workspace.run("build", "demo") + workspace.run("gc")
    assert (workspace.sdk / "inner/value.txt").read_text() == "stored\n" and not server.requests
    assert places_with_token(workspace) == []


def test_submodules_arrive_whole_after_a_retry_and_over_a_stored_tree_that_lacks_them(workspace, server):
    with_submodules(workspace, "one", "two")
    store_as_released(workspace, f"{server.url}/demo", {".gitmodules": '[submodule "one"]\npath = one\n'})
    server.failures = {"/two/info/refs": [(408, b"")] * 2}  # git itself tries twice
    assert "fetch again" in workspace.run("build", "demo")
    assert [(workspace.sdk / name / "value.txt").read_text() for name in ("one", "two")] == ["one\n", "two\n"]


def test_only_the_named_submodules_are_fetched(workspace):
    with_submodules(workspace, "used", "gone")
    shutil.rmtree(workspace.folder / "upstream/gone")
    source = {"git": "../upstream/demo", "ref": "v1", "submodules": True}
    workspace.recipe("demo", source=source | {"only_submodules": "used"}, script=COPY)
    workspace.run("build", "demo")
    assert (workspace.sdk / "used/value.txt").read_text() == "used\n" and not (workspace.sdk / "gone").exists()
    workspace.change("demo", source=source | {"only_submodules": "usde"})
    assert "usde" in workspace.run("build", status=1)


def test_a_named_submodule_brings_its_own(workspace):
    """PyTorch's Kineto does not build without them."""
    workspace.upstream("inner", {"value.txt": "inner\n"})
    git(workspace.upstream("outer", {}, tag="empty"), "submodule", "add", "../inner", "inner")
    with_submodules(workspace, "outer")
    source = {"git": "../upstream/demo", "ref": "v1", "submodules": True, "only_submodules": "outer"}
    workspace.recipe("demo", source=source, script=COPY)
    workspace.run("build", "demo")
    assert (workspace.sdk / "outer/inner/value.txt").read_text() == "inner\n"


def test_the_users_git_settings_change_nothing(workspace):
    with_submodules(workspace, "inner")
    settings = """
        [core]
        symlinks = false
        autocrlf = true
        [protocol]
        allow = never
        [submodule]
        active = other
        [apply]
        ignoreWhitespace = change
        [init]
        defaultObjectFormat = sha256
        defaultRefFormat = reftable
    """
    write(workspace.folder / "home/.gitconfig", settings)
    other = workspace.upstream("other", {"file": "text\n"})
    workspace.env |= {"GIT_DEFAULT_HASH": "sha256", "GIT_DEFAULT_REF_FORMAT": "reftable", "GIT_DIR": f"{other}/.git"}
    workspace.recipe("demo", source={"git": "../upstream/demo", "ref": "v1", "submodules": True}, script=COPY)
    workspace.run("build", "demo")
    assert (workspace.sdk / "link").is_symlink() and (workspace.sdk / "inner/value.txt").read_bytes() == b"inner\n"
    assert git(other, "status", "--porcelain") == ""


def test_a_sha256_repository_is_fetched_and_mirrored(workspace):
    git(workspace.folder, "init", "-q", "--object-format=sha256", "upstream/demo")
    workspace.project("demo")
    workspace.settings(build="demo")
    write(workspace.root / "patches/demo/1.patch", patch_of("value.txt", "demo 1", "patched"))
    workspace.run("fetch", "--mirror", mirror := workspace.folder / "mirror")
    offline = workspace.second_workspace()
    shutil.rmtree(workspace.folder / "upstream/demo")
    offline.run("build", "--mirror", mirror)
    assert offline.installed("demo") == "patched\n"


@pytest.mark.parametrize(
    ("complaint", "may_pass"),
    [
        ("fatal: unable to access 'https://h/r/': HTTP/2 stream 1 was not closed cleanly before end", True),
        ("fatal: unable to access 'https://h/r/': Proxy CONNECT aborted", True),
        ("fatal: unable to access 'https://h/r/': server certificate verification failed. CAfile: none", True),
        ("fatal: unable to access 'https://h/r/': The requested URL returned error: 408", True),
        ("fatal: unable to access 'https://h/r/': The requested URL returned error: 410", False),
        ("fatal: repository 'https://h/proxy/' not found", False),
        ("fatal: couldn't find remote ref certificate", False),
    ],
)
def test_only_trouble_that_may_pass_is_tried_again(complaint, may_pass):
    assert bool(network_trouble(complaint, 128)) == may_pass


def test_a_tag_that_is_not_at_its_expected_commit_is_refused(workspace):
    workspace.project("demo")
    expected = git(workspace.folder / "upstream/demo", "rev-parse", "v1")
    workspace.upstream("demo", {"value.txt": "2\n"}, tag="v2")
    workspace.change("demo", source={"git": "../upstream/demo", "ref": "v1", "commit": expected})
    workspace.run("fetch", "demo")
    git(workspace.folder / "upstream/demo", "tag", "-f", "v1", "v2")
    assert f"not the recipe's {expected}" in workspace.run("fetch", "demo", status=1)
    workspace.settings(overrides={"demo": {"source": {"ref": "v2"}}})
    workspace.run("fetch", "demo")


def test_an_archive_at_a_url_is_checked_and_tried_again(workspace, server):
    archive = write(server.root / "demo-1.tar.gz", tarball({"demo-1/value.txt": "served\n"}))
    sha256, url = hashlib.sha256(archive.read_bytes()).hexdigest(), server.url.replace("//", f"//me:{TOKEN}@")
    server.login, server.failures = f"me:{TOKEN}".encode(), {"/demo-1.tar.gz": [(503, b"")]}
    workspace.settings(build="demo")

    def build(url, sha256, **options):
        workspace.recipe("demo", source={"url": url, "sha256": sha256}, script=COPY)
        output = workspace.run("build", **options)
        assert TOKEN not in output
        return output

    assert "url: not among the origins" in build(f"{url}/x", sha256, env={"BABS_ORIGINS": "git"}, status=1)
    assert "404" in build(f"{url}/demo-2.tar.gz", sha256, status=1)
    assert "fetch again" in build(f"{url}/demo-1.tar.gz", sha256)
    assert (workspace.sdk / "value.txt").read_text() == "served\n" and places_with_token(workspace) == []
    assert f"has the SHA-256 {sha256}" in build(
        "../upstream/demo-1.tar.gz", "0" * 64, env={"BABS_ORIGINS": "git"}, status=1
    )


def monorepo(workspace, **source):
    for name in ("left", "right"):
        steps = {
            "build": f'echo {name} >>"{workspace.build_log}"',
            "install": f'cp -r "$SOURCE_DIR/amd/{name}" "$INSTALL_DIR"',
        }
        workspace.recipe(name, source=source | {"only": f"amd/{name}"}, script=steps)
    workspace.settings(build=["left", "right"])
    assert workspace.build() == ["left", "right"]


def test_recipes_of_one_repository_share_its_download(workspace, server):
    files = {"amd/left/x": "left\n", "amd/right/x": "right\n", "llvm/huge": "huge\n"}
    git(upstream := workspace.upstream("mono", files), "config", "uploadpack.allowFilter", "true")
    monorepo(workspace, git=f"{server.url}/mono", ref="main")
    assert sum(b"deepen" in request for _, request, _ in server.requests) == 1
    assert git(workspace.source("right", ""), "ls-files") == "amd/right/x"
    workspace.upstream("mono", {"amd/right/x": "newer\n"}, tag="v2")
    workspace.run("fetch")
    assert workspace.build() == ["right"]
    manifest = json.loads((workspace.sdk / ".babs/manifest.json").read_text())
    assert manifest["parts"]["left"]["source"]["commit"] == git(upstream, "rev-parse", "HEAD")


@needs_apt
def test_a_siblings_folder_in_debians_archive_does_not_count(workspace):
    monorepo(workspace, debian=debian_mirror(workspace, {"mono/amd/left/x": "left\n", "mono/amd/right/x": "right\n"}))
    assert workspace.output.count(": fetch\n") == 1
    write(workspace.source("left", "amd/right/x"), "edited\n")
    write(workspace.source("right", "amd/right/x"), "edited\n")
    assert workspace.build() == ["right"]
    assert "amd/right/x lies outside" in workspace.run("save-patches", "left", status=1)
    write(workspace.root / "patches/right/1.patch", patch_of("amd/left/x", "left", "patched"))
    assert "amd/left/x lies outside" in workspace.run("build", status=1)


@needs_apt
def test_a_setting_names_debians_mirror_and_the_hosts_default_release_is_no_obstacle(workspace):
    debian_mirror(workspace, {})
    write(workspace.folder / "sources.list", "")
    with (workspace.folder / "apt.conf").open("a") as settings:
        settings.write('APT::Default-Release "stable";\n')
    packages = [{"package": "demo", "suite": "sid", "version": "1.2"}]
    stand_in = {"packages": packages, "install": 'cp "$SOURCE_DIR"/usr/share/* "$INSTALL_DIR"'}
    workspace.recipe("demo", source={"git": "https://git.invalid/demo"}, script=COPY, stand_in=stand_in)
    assert "the setting `debian_mirror` names one" in workspace.run("build", "demo", status=1)
    workspace.settings(debian_mirror=f"copy:{workspace.folder}/debian")
    workspace.run("build", "demo")
    assert (workspace.sdk / "value.txt").read_text() == "ready-made\n"


def test_pips_guard_against_installing_does_not_stop_a_download(workspace):
    workspace.script("demo", "python3 -c 'import helper' && touch done", build_requires=["helper==1"])
    settings = {"PIP_REQUIRE_VIRTUALENV": "true", "PIP_WHEEL_DIR": str(workspace.folder / "elsewhere")}
    workspace.run("build", "demo", env=workspace.serving_wheel("helper") | settings)
    assert (workspace.sdk / "done").exists()
