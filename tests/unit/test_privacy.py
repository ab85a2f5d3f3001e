"""The ways in which a private value can reach a report."""

import json
import shlex
import socket
from urllib.parse import quote

import pytest

from rocmbuild.diagnose.report import markdown, settings_text
from rocmbuild.errors import without_credentials

PASSWORD = "xq'z$kw jv/[y"
TOKEN = "Zk3Qw9Xv7Lp2Rj8Tm4Hn6Yb1"


def reported(log, changes=None, **settings):
    settings = {"overrides": {"demo": changes}, **settings}
    return markdown({"Settings": settings_text(settings), "Log": log}, settings, [])


@pytest.mark.parametrize(
    "spelled",
    [PASSWORD, shlex.quote(PASSWORD), quote(PASSWORD, safe=""), json.dumps(PASSWORD), PASSWORD.replace(" ", "\n  ")],
)
@pytest.mark.parametrize(
    "changes", [{"cmake": {"A": PASSWORD}}, {"env": {"A": PASSWORD}}, {"tests": {"t": {"env": {"A": [PASSWORD]}}}}]
)
def test_a_value_is_hidden_however_it_is_escaped(changes, spelled):
    report = reported(f"refused {spelled} today", changes)
    assert "refused" in report and "today" in report
    assert not any(part in report for part in ("xq", "kw", "jv"))


@pytest.mark.parametrize(
    "where",
    [
        {"changes": {"cmake": {"FLAGS": f"-O2 -DID={TOKEN}"}}},
        {"changes": {"prepare": f"curl -H 'X-Id: {TOKEN}' server"}},
        {"changes": {"source": {"url": f"https://files.invalid/{TOKEN}/x.tar"}}},
        {"changes": {"source": {"git": f"https://{TOKEN}@git.invalid/x"}}},
        {"cache": f"https://cache.invalid/{TOKEN}/babs"},
        {"mirror": f"https://mirror.invalid?sig={TOKEN}"},
        {"debian_mirror": f"https://apt.invalid/{TOKEN}"},
    ],
)
def test_a_token_is_hidden_whole_and_where_a_message_cut_it(where):
    report = reported(f"no {TOKEN}\n...{TOKEN[9:]} and {TOKEN[:10]}...", **where)
    assert "no ***\n...*** and ***..." in report
    assert TOKEN[:8] not in report


def test_short_values_overlapping_values_and_a_scripts_login():
    changes = {"cmake": {"PIN": "42", "A": "abcdef", "B": "defghi"}, "finish": "KEY=sesame; curl -u me:letmein host"}
    report = reported("cmake -DPIN=42 abcdefghi; line 42: curl: letmein sesame", changes)
    assert "cmake -DPIN=*** ***; line 42: curl: *** ***" in report


@pytest.mark.parametrize("script", [": ${A:=sesame}", "A='open'\"sesame\""])
def test_a_value_that_a_script_assigns_in_another_way(script):
    assert "ame" not in reported("sent opensesame", {"finish": script})


def test_secrets_of_the_environment(monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "sesame")
    monkeypatch.setenv("https_proxy", "http://someone:letmein@proxy.invalid")
    assert "sent *** and ***" in reported("sent sesame and letmein")


@pytest.mark.parametrize(
    "line",
    [
        "Authorization: Basic sesame",
        "-DAPI_KEY:STRING=sesame",
        '{"password": "open sesame"}',
        "{'HF_TOKEN': 'open sesame'}",
        "DB_PASS=sesame",
        "curl -u me:sesame",
        "upload --token sesame",
        "Author: <sesame@mail.invalid>",
        "https://me:ses/ame@host.invalid/x#sesame",
    ],
)
def test_what_looks_like_a_secret(line):
    assert "ame" not in reported(line)


def test_names_go_and_what_a_maintainer_needs_stays(monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "attic.corp.invalid")
    line = "x.cpp:1:2: error: undefined hipMalloc@hip_4.2 for gfx1100 before '}' token in ply 3.11"
    changes = {"cmake": {"GPU": "gfx1100"}, "build_requires": ["ply==3.11"], "prepare": "echo undefined error"}
    report = reported(f"attic kernel: {line}", changes, trusted_keys=["ssh-ed25519 AAAA someone"])
    assert f"HOST kernel: {line}" in report and "someone" not in report


@pytest.mark.parametrize("password", ["plain", "a[b", "a/b", "a@b", "a?b", "a#b"])
def test_any_password_leaves_a_url(password):
    assert without_credentials(f"'https://me:{password}@host.invalid/x?k=v'") == "'https://***@host.invalid/x?***'"
    assert without_credentials("https://host.invalid/x@v1") == "https://host.invalid/x@v1"
