"""A team compiles each thing once, and a bad cache never gives a wrong SDK."""

import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from git_server import git_server
from harness import files_in, write
from keys import new_key


@pytest.fixture
def team(workspace):
    workspace.project("base", checks=[f"echo check >>{workspace.build_log}"])
    workspace.project("app", ["base"])
    workspace.shared = workspace.folder / "shared"
    workspace.settings(build="app", cache=str(workspace.shared))
    return workspace


def entry_of(workspace, name):
    return next(
        path for path in workspace.shared.glob("keys/*") if json.loads(path.read_text())["entry"]["recipe"] == name
    )


def edit_entry(path, **fields):
    record = json.loads(path.read_text())
    record["entry"] |= fields
    path.write_text(json.dumps(record))


def archive_of(workspace, name):
    return (
        workspace.shared
        / f"parcels/{json.loads(entry_of(workspace, name).read_text())['entry']['parcel']['sha256']}.tar.zst"
    )


def test_a_second_user_compiles_nothing(team):
    team.build()
    assert not team.shared.exists() and f"The cache {team.shared} is not a folder here" in team.output
    assert team.build("--push") == []
    other = team.second_workspace()
    assert other.build() == []
    assert "app: taken from the shared cache" in other.output
    assert files_in(other.sdk) == files_in(team.sdk)


def test_damage_costs_a_warning_and_a_build_and_the_next_push_mends_it(team):
    team.build("--push")
    archive, whole = archive_of(team, "app"), archive_of(team, "app").read_bytes()
    for damage in (
        lambda: archive.write_bytes(whole[:-9]),
        lambda: archive.write_bytes(whole[:30] + bytes([whole[30] ^ 1]) + whole[31:]),
        lambda: entry_of(team, "app").write_text("{"),
    ):
        damage()
        other = team.second_workspace()
        assert other.build("--push") == ["app"]
        assert f"app is not taken from {team.shared}" in other.output
        assert files_in(other.sdk) == files_in(team.sdk)
        assert archive.read_bytes() == whole
    assert team.second_workspace().build() == []


@pytest.mark.parametrize("lack", [{"glibc": "99.0"}, {"host_needs": ["/no/libsuch.so"]}])
def test_an_artifact_that_this_host_cannot_run_is_left(team, lack):
    team.build("--push")
    edit_entry(entry_of(team, "app"), **lack)
    other = team.second_workspace()
    assert other.build() == ["app"]
    assert "this host lacks" in other.output


def test_only_what_a_trusted_key_signed_is_taken(team):
    ours, theirs = new_key(team.folder / "ours"), new_key(team.folder / "theirs")
    team.settings(trusted_keys=ours)
    assert "signing_key" in team.run("build", "--push", status=2)
    team.build("--push", env={"BABS_SIGNING_KEY": str(team.folder / "ours")})
    assert team.second_workspace().build(env={"BABS_TRUSTED_KEYS": str(team.folder / "ours.pub")}) == []
    other = team.second_workspace()
    assert other.build(env={"BABS_TRUSTED_KEYS": theirs}) == ["app", "base", "check"]
    assert "no trusted key has signed it" in other.output
    shutil.copy(entry_of(team, "base"), entry_of(team, "app"))  # rightly signed, but for another key
    assert team.second_workspace().build() == ["app"]


def test_a_url_needs_keys_or_consent_and_may_be_unreachable(team):
    team.build("--push")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=team.shared))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    team.settings(cache=f"http://me:hunter2@127.0.0.1:{server.server_port}")
    other = team.second_workspace()
    assert other.build() == ["app", "base", "check"]
    assert "trust_unsigned" in other.output and "hunter2" not in other.output
    assert "no key is trusted" in other.run("build", "--push", status=1)
    team.settings(trust_unsigned=True)
    assert team.second_workspace().build() == []
    server.shutdown()
    server.server_close()
    other = team.second_workspace()
    assert other.build("--push", status=1) == ["app", "base", "check"]
    assert other.output.count("cannot be reached") == 1 and "hunter2" not in other.output
    assert "--push failed for app, base" in other.output and files_in(other.sdk) == files_in(team.sdk)


def test_a_push_fails_unless_the_cache_has_everything(team):
    blocker = write(team.shared / "keys", "a file where a folder should be")
    assert "--push failed for app, base" in team.run("build", "--push", status=1)
    blocker.unlink()
    for _ in range(2):
        assert team.build("--push") == []


def test_a_push_keeps_peoples_own_sources_and_wheels_back_unless_asked(workspace):
    workspace.project("base", build_requires="helper==1")
    workspace.settings(build="base", cache=str(shared := workspace.folder / "shared"))
    workspace.env |= workspace.serving_wheel("helper") | {"BABS_ORIGINS": "git"}
    with git_server(workspace.folder / "upstream") as url:
        workspace.change("base", source={"git": f"{url}/base", "ref": "v1"})
        workspace.build("--push")
    assert len([*shared.glob("parcels/*")]) == 1 and not [*shared.glob("sources/*"), *shared.glob("wheels/*")]
    workspace.build("--push", env={"BABS_PUSH_SOURCES": "all"})
    assert workspace.second_workspace().build(env={"PIP_NO_INDEX": "1", "BABS_ORIGINS": "git"}) == []


def test_only_a_source_that_babs_publishes_is_pushed_unasked(workspace):
    """In a clone, people's recipes lie among the bundled ones."""
    workspace.as_clone()
    workspace.settings(build=["public", "edited", "mine"], cache=str(shared := workspace.folder / "shared"))
    with git_server(workspace.folder / "upstream") as url:

        def add(name, repository, **keys):
            workspace.upstream(repository, {"file": repository})
            recipe = {"source": {"git": f"{url}/{repository}", "ref": "v1"}, "script": {}, **keys}
            write(workspace.root / f"recipes/base/{name}.yaml", json.dumps(recipe))

        add("public", "one")
        add("edited", "two")
        workspace.publish()
        add("edited", "fork")
        add("mine", "secret")
        workspace.settings(overrides={"public": {"env": {"CHANGED": "1"}}})
        workspace.build("--push", env={"BABS_ORIGINS": "git"})
    assert [json.loads(path.read_text())["entry"]["recipe"] for path in shared.glob("sources/*")] == ["public"]


def test_two_pushes_at_once(team):
    for push in [team.second_workspace().start("build", "--push") for _ in range(2)]:
        output, _ = push.communicate()
        assert push.returncode == 0 and "note:" not in output, output
    assert team.second_workspace().build() == []


def test_a_mirror_holds_sources_stand_ins_and_wheels(workspace):
    workspace.project("base", build_requires="helper==1")
    workspace.recipe(
        "app", source={"git": "https://git.invalid/app"}, depends="base", script={}, stand_in={"install": ":"}
    )
    workspace.settings(build="app")
    workspace.run("fetch", "--mirror", mirror := workspace.folder / "mirror", env=workspace.serving_wheel("helper"))
    for gone in ("upstream", "wheels"):
        shutil.rmtree(workspace.folder / gone)
    offline = workspace.second_workspace()
    assert offline.build("--mirror", mirror, env={"PIP_NO_INDEX": "1"}) == ["base"]
    for archive in mirror.glob("parcels/*"):
        write(archive, "damaged")
    assert "does not match its hash" in workspace.second_workspace().run("build", "--mirror", mirror, status=1)
