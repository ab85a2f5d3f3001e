"""A source is named by its tree. Any origin may serve it, and none may serve other files unnoticed."""

import json
import shutil
import tempfile
import time
from pathlib import Path

import pytest
from harness import git, python_in, write
from test_sources import COPY, sha256, tarball
from web_server import REFUSALS, web_server

FILES = {"value.txt": "tested\n", "part/a/x": "x\n", "part/b/y": "y\n", "part/loose": "loose\n"}


@pytest.fixture
def hosts(workspace):
    """`forge` has demo's repository and its tag's archive, and `snapshot` has the same archive."""
    repository = workspace.upstream("demo", FILES)
    archive = write(workspace.folder / "upstream/demo.tar.gz", tarball({f"demo-1/{p}": FILES[p] for p in FILES}))
    workspace.env["BABS_ORIGINS"] = "git,url,debian,pypi,stand-in"
    workspace.settings(build="demo")
    with web_server(archive.parent) as forge, web_server(archive.parent) as snapshot:
        workspace.pin = {
            "git": f"{forge.url}/demo",
            "ref": "v1",
            "tree": git(repository, "rev-parse", "v1^{tree}"),
            "url": [f"{forge.url}/demo.tar.gz", f"{snapshot.url}/demo.tar.gz"],
            "sha256": sha256(archive.read_bytes()),
        }
        pin(workspace)
        yield forge, snapshot


def pin(workspace, **changes):
    source = {key: value for key, value in (workspace.pin | changes).items() if value}
    workspace.recipe("demo", source=source, script=COPY)


def move_tag(workspace):
    repository = workspace.upstream("demo", {"value.txt": "moved\n"}, tag="v2")
    git(repository, "tag", "-f", "v1")
    return git(repository, "rev-parse", "v1^{tree}")


def built(workspace, **options):
    workspace.output = workspace.run("build", **options)
    return (workspace.sdk / "value.txt").read_text().strip(), workspace.json("status", **options)["recipes"][0][
        "origin"
    ]


def test_every_origin_gives_the_same_key_and_the_same_evidence(workspace, hosts):
    other = workspace.second_workspace()
    assert built(workspace) == ("tested", "git")
    assert built(other, env={"BABS_ORIGINS": "url"}) == ("tested", "url")
    keys = {json.loads((each.root / ".babs/built/demo.json").read_text())["key"] for each in (workspace, other)}
    assert len(keys) == 1
    assert other.json("list", "demo")[0]["evidence_by_origin"] == {"git": "built", "url": "built"}


@pytest.mark.parametrize("kind", REFUSALS)
def test_any_refusal_passes_to_the_next_origin_or_is_named(workspace, hosts, kind):
    answer, cause = REFUSALS[kind]
    for host in hosts:
        host.refusal = answer
    lines = workspace.run("build", status=1).lower().splitlines()
    assert [line.split(":")[0].strip() for line in lines if cause in line][:2] == ["git", "url"]
    hosts[1].refusal = None
    assert built(workspace) == ("tested", "url") and cause in workspace.output.lower()


@pytest.mark.parametrize("origin", ["git", "url"])
def test_retry_after_is_honoured(workspace, hosts, origin):
    forge = hosts[0]
    pin(workspace, url=workspace.pin["url"][0])
    forge.failures = {path: [(429, b"", ["Retry-After: 3"])] for path in ("/demo/info/refs", "/demo.tar.gz")}
    assert built(workspace, env={"BABS_ORIGINS": origin}) == ("tested", origin) and "waits" in workspace.output
    assert forge.requests[1][2] - forge.requests[0][2] >= 3


def test_a_host_that_asks_for_a_long_wait_is_left_alone(workspace, hosts):
    hosts[0].refusal = 429, b"", [time.strftime("Retry-After: %a, %d %b %Y %T GMT", time.gmtime(time.time() + 3600))]
    assert built(workspace) == ("tested", "url") and len(hosts[0].requests) == 1


def test_a_moved_tag_is_never_built(workspace, hosts):
    moved = move_tag(workspace)
    workspace.change("demo", stand_in={"install": "true"})
    output = workspace.run("build", status=1, env={"BABS_ORIGINS": "git,stand-in"})
    assert moved in output and workspace.pin["tree"] in output and not workspace.sdk.exists()
    assert built(workspace) == ("tested", "url") and moved in workspace.output


def test_a_tree_that_no_origin_has_is_an_error_although_the_store_has_the_old_one(workspace, hosts):
    built(workspace)
    pin(workspace, tree="1" * 40)
    assert workspace.run("build", status=1).count(f"{workspace.pin['tree']}, not the recipe's {'1' * 40}") == 2


@pytest.mark.parametrize(("only", "folder"), [("part/a", "part/a"), (["part/a", "part/b", "part/loose"], "part")])
@pytest.mark.parametrize("origin", ["git", "url"])
def test_with_only_it_is_the_tree_of_what_the_build_sees(workspace, hosts, only, folder, origin):
    pin(workspace, only=only, tree=git(workspace.folder / "upstream/demo", "rev-parse", f"v1:{folder}"))
    workspace.run("build", env={"BABS_ORIGINS": origin})
    assert [path for path in FILES if (workspace.sdk / path).exists()] == [p for p in FILES if p.startswith(folder)]


def test_where_the_archive_is_preferred_git_is_the_last_resort_and_says_so(workspace, hosts):
    move_tag(workspace)
    pin(workspace, prefer_archive=True)
    assert built(workspace.second_workspace(), env={"BABS_ORIGINS": "git,url"}) == ("tested", "url")
    archive = workspace.folder / "upstream/demo.tar.gz"
    archive.rename(aside := archive.with_name("aside"))
    for _ in range(2):
        assert built(workspace) == ("moved", "git") and "not the tested ones" in workspace.output
    assert workspace.json("list", "demo")[0]["evidence"] == "untested"
    aside.rename(archive)
    workspace.run("fetch")
    assert built(workspace) == ("tested", "url") and "not the tested" not in workspace.output
    assert workspace.json("list", "demo")[0]["evidence_by_origin"] == {"git": "untested", "url": "built"}


@pytest.mark.parametrize("way", ["override", "copy in the workspace", "edit in a clone"])
def test_another_ref_selects_git_however_the_user_names_it(workspace, hosts, way):
    workspace.upstream("demo", {"value.txt": "newer\n"}, tag="v2")
    pin(workspace, prefer_archive=True)
    workspace.as_clone()
    bundled = (workspace.root / "recipes/demo.yaml").rename(workspace.root / "recipes/base/demo.yaml")
    workspace.publish()
    own = write(workspace.folder / "own/babs.yaml", "build: demo\n").parent
    workspace.run("-C", own, "build")
    edited = bundled.read_text().replace("ref: v1", "ref: v2")
    if way == "override":
        write(own / "babs.yaml", "build: demo\noverrides: {demo: {source: {ref: v2}}}\n")
    else:
        write(bundled if way == "edit in a clone" else own / "recipes/demo.yaml", edited)
    workspace.run("-C", own, "build")
    assert (own / "sdk/value.txt").read_text() == "newer\n"


def test_another_override_drops_the_tree_and_keeps_the_archives(workspace, hosts):
    workspace.settings(overrides={"demo": {"source": {"only": "value.txt"}}})
    assert built(workspace, env={"BABS_ORIGINS": "url"}) == ("tested", "url")


def test_a_host_without_apt_gets_debians_archive_by_its_url(workspace, hosts):
    archive = {"package": "demo", "suite": "sid", "version": "1", "sha256": workspace.pin["sha256"]}
    for program in ("git", "sh", "bash"):
        (workspace.folder / "bin").mkdir(exist_ok=True)
        (workspace.folder / "bin" / program).symlink_to(shutil.which(program))
    env = {"PATH": str(workspace.folder / "bin"), "BABS_ORIGINS": "debian,url"}
    workspace.recipe("demo", source={"debian": archive}, script=COPY)
    assert "debian: it needs apt" in workspace.run("fetch", env=env, status=1)
    archive["url"] = workspace.pin["url"][1]
    workspace.recipe("demo", source={"debian": archive | {"fill": {"vendor": archive}}}, script=COPY)
    workspace.run("checkout", env=env)
    assert workspace.source("demo", "vendor/value.txt").read_text() == "tested\n"


def test_a_password_may_hold_a_bracket(workspace, hosts):
    hosts[1].login = b"me:pass[word"
    pin(workspace, git=None, url=workspace.pin["url"][1].replace("//", "//me:pass[word@"))
    assert built(workspace) == ("tested", "url") and "pass[" not in workspace.output


@pytest.mark.parametrize(
    "command", [["build"], ["test"], ["build", "--dry-run"], ["build", "demo", "--gfx", "gfx1100"]]
)
def test_a_command_resolves_once_although_a_download_decides_on_a_stand_in(workspace, hosts, command):
    hosts[0].refusal = hosts[1].refusal = REFUSALS["404"][0]
    workspace.change("demo", stand_in={"install": "true"}, tests={"a": "true"})
    spy = "import rocmbuild.resolve.resolver as r; f = r.resolve; r.resolve = lambda *a: print('RESOLVED') or f(*a)"
    workspace.command = python_in("", f"{spy}; import rocmbuild.__main__")
    assert workspace.run(*command).count("RESOLVED") == 1


def as_bundled(workspace):
    """Publishes demo in a clone. Returns a function that builds it in a new workspace, with the user's `source`."""
    workspace.as_clone()
    (workspace.root / "recipes/demo.yaml").rename(workspace.root / "recipes/base/demo.yaml")
    workspace.publish()

    def build(source, is_copy=False, **options):
        own = Path(tempfile.mkdtemp(dir=workspace.folder))
        write(
            own / "babs.yaml",
            json.dumps({"build": "demo", "overrides": {} if is_copy else {"demo": {"source": source}}}),
        )
        if is_copy:
            write(own / "recipes/demo.yaml", json.dumps({"source": source, "script": COPY}))
        workspace.output = workspace.run("-C", own, "build", **options)
        return (own / "sdk/value.txt").read_text().strip() if (own / "sdk").exists() else None

    return build


def test_a_users_url_is_taken_in_place_of_git(workspace, hosts):
    build = as_bundled(workspace)
    move_tag(workspace)
    mine = write(workspace.folder / "upstream/mine.tgz", tarball({"value.txt": "mine\n"}))
    url = f"{hosts[1].url}/mine.tgz"
    assert build({"url": url}, status=1) is None and "not the pinned" in workspace.output
    assert build({"url": workspace.pin["url"][1]}) == "tested" and not hosts[0].requests
    assert build({"url": url, "sha256": sha256(mine.read_bytes()), "ref": "v2"}) == "mine"
    assert build({"commit": git(workspace.folder / "upstream/demo", "rev-parse", "v1")}) == "moved"


def test_a_copy_from_before_the_recipe_had_a_tree_and_urls_still_builds(workspace, hosts):
    assert as_bundled(workspace)({key: workspace.pin[key] for key in ("git", "ref")}, is_copy=True) == "tested"


def test_an_archive_of_another_version_than_the_ref_is_refused(workspace, hosts):
    pin(workspace, ref="release-1.3.0", url=f"{hosts[0].url}/demo-1.2.tar.gz")
    assert "source.url: names another version than 'release-1.3.0'" in workspace.run("build", status=2)


def test_a_login_page_passes_to_git_and_a_mirror_does_not_keep_that_for_ever(workspace, hosts):
    move_tag(workspace)
    pin(workspace, prefer_archive=True, url=workspace.pin["url"][1])
    hosts[1].refusal = 200, b"<!DOCTYPE html><title>Log in</title>"
    mirror = workspace.folder / "mirror"
    assert "is a web page" in workspace.run("fetch", "--mirror", mirror)
    workspace.settings(mirror=str(mirror))
    assert built(workspace) == ("moved", "git") and "not the tested ones" in workspace.json("status")["notes"][0]
    hosts[1].refusal = None
    workspace.run("fetch")
    assert built(workspace) == ("tested", "url")
