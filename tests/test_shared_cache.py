"""A team compiles each thing once, and a bad cache never gives a wrong SDK."""

import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from keys import new_key
from workbench import files_in, write


@pytest.fixture
def team(bench):
    bench.project("base", checks=[f"echo check >>{bench.tally}"])
    bench.project("app", ["base"])
    bench.shared = bench.folder / "shared"
    bench.settings(build="app", cache=str(bench.shared))
    return bench


def entry_of(bench, name):
    return next(path for path in bench.shared.glob("keys/*") if json.loads(path.read_text())["entry"]["recipe"] == name)


def edit_entry(path, **fields):
    record = json.loads(path.read_text())
    record["entry"] |= fields
    path.write_text(json.dumps(record))


def parcel_of(bench, name):
    return (
        bench.shared / f"parcels/{json.loads(entry_of(bench, name).read_text())['entry']['parcel']['sha256']}.tar.zst"
    )


def test_a_second_user_compiles_nothing(team):
    team.build()
    assert not team.shared.exists() and f"The cache {team.shared} is not a folder here" in team.said
    assert team.build("--push") == []
    other = team.colleague()
    assert other.build() == []
    assert "app: taken from the shared cache" in other.said
    assert files_in(other.sdk) == files_in(team.sdk)


def test_damage_costs_a_warning_and_a_build_and_the_next_push_mends_it(team):
    team.build("--push")
    parcel, whole = parcel_of(team, "app"), parcel_of(team, "app").read_bytes()
    for damage in (
        lambda: parcel.write_bytes(whole[:-9]),
        lambda: parcel.write_bytes(whole[:30] + bytes([whole[30] ^ 1]) + whole[31:]),
        lambda: entry_of(team, "app").write_text("{"),
    ):
        damage()
        other = team.colleague()
        assert other.build("--push") == ["app"]
        assert f"app is not taken from {team.shared}" in other.said
        assert files_in(other.sdk) == files_in(team.sdk)
        assert parcel.read_bytes() == whole
    assert team.colleague().build() == []


@pytest.mark.parametrize("lack", [{"glibc": "99.0"}, {"host_needs": ["/no/libsuch.so"]}])
def test_an_artifact_that_this_host_cannot_run_is_left(team, lack):
    team.build("--push")
    edit_entry(entry_of(team, "app"), **lack)
    other = team.colleague()
    assert other.build() == ["app"]
    assert "this host lacks" in other.said


def test_only_what_a_trusted_key_signed_is_taken(team):
    ours, theirs = new_key(team.folder / "ours"), new_key(team.folder / "theirs")
    team.settings(trusted_keys=ours)
    assert "signing_key" in team.run("build", "--push", status=2)
    team.build("--push", env={"BABS_SIGNING_KEY": str(team.folder / "ours")})
    assert team.colleague().build(env={"BABS_TRUSTED_KEYS": str(team.folder / "ours.pub")}) == []
    other = team.colleague()
    assert other.build(env={"BABS_TRUSTED_KEYS": theirs}) == ["app", "base", "check"]
    assert "no trusted key has signed it" in other.said
    shutil.copy(entry_of(team, "base"), entry_of(team, "app"))  # rightly signed, but for another key
    assert team.colleague().build() == ["app"]


def test_a_url_needs_keys_or_consent_and_may_be_unreachable(team):
    team.build("--push")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=team.shared))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    team.settings(cache=f"http://me:hunter2@127.0.0.1:{server.server_port}")
    other = team.colleague()
    assert other.build() == ["app", "base", "check"]
    assert "trust_unsigned" in other.said and "hunter2" not in other.said
    team.settings(trust_unsigned=True)
    assert team.colleague().build() == []
    server.shutdown()
    server.server_close()
    other = team.colleague()
    assert other.build("--push") == ["app", "base", "check"]
    assert other.said.count("cannot be reached") == 1 and "hunter2" not in other.said


def test_two_pushes_at_once(team):
    for push in [team.colleague().start("build", "--push") for _ in range(2)]:
        said, _ = push.communicate()
        assert push.returncode == 0 and "note:" not in said, said
    assert team.colleague().build() == []


def test_a_mirror_holds_sources_stand_ins_and_wheels(bench):
    bench.project("base", build_requires="helper==1")
    bench.recipe("app", source={"git": "https://git.invalid/app"}, depends="base", script={}, stand_in={"install": ":"})
    bench.settings(build="app")
    bench.run("fetch", "--mirror", mirror := bench.folder / "mirror", env=bench.serving_wheel("helper"))
    for gone in ("upstream", "wheels"):
        shutil.rmtree(bench.folder / gone)
    offline = bench.colleague()
    assert offline.build("--mirror", mirror, env={"PIP_NO_INDEX": "1"}) == ["base"]
    for parcel in mirror.glob("parcels/*"):
        write(parcel, "damaged")
    assert "does not match its hash" in bench.colleague().run("build", "--mirror", mirror, status=1)
