"""The rule for web pages that the three servers share. Their recipes' tests send the same cases to the real servers."""

import itertools
import runpy
import subprocess

import pytest
from harness import ROOT


@pytest.fixture(scope="module")
def refusal(tmp_path_factory):
    program = tmp_path_factory.mktemp("web_origins") / "program"
    sources = [f"-I{ROOT}/src/native/web_origins", ROOT / "tests/unit/web_origins.cpp"]
    subprocess.run(["c++", "-std=c++17", "-Wall", "-Werror", *sources, "-o", program], check=True, timeout=300)

    def refusal(method, headers, listed="", local_address="127.0.0.1"):
        words = itertools.chain(*({"Host": "127.0.0.1:1"} | headers).items())
        return subprocess.check_output([program, listed, local_address, method, *words], text=True, timeout=60)

    return refusal


def test_it_serves_programs_and_the_pages_that_are_its_own_localhosts_or_listed(refusal, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "recipes/tests")
    for listed, cases in runpy.run_module("origins")["CASES"].items():
        for served, method, headers in cases:
            assert (refusal(method, headers, listed) == "") == served, (listed, method, headers)


def test_a_local_networks_names_serve_on_that_network_but_not_on_loopback(refusal):
    for name in ("gpu", "gpu.local", "gpu.lan", "host.docker.internal", "gpu.home.arpa"):
        page = {"Host": f"{name}:1", "Origin": f"http://{name}:1"}
        assert refusal("POST", page, local_address="192.0.2.1") == ""
        for loopback in ("127.0.0.1", "::1", "::ffff:127.0.0.1"):
            assert f"the name {name}." in refusal("POST", page, local_address=loopback)


def test_a_refusal_says_what_to_list(refusal):
    named = {"Host": "gpu.example:1"}
    assert "add http://gpu.example:1 " in refusal("GET", named, local_address="192.0.2.1")
    assert refusal("GET", named, "http://gpu.example:1", "192.0.2.1") == ""
    assert "Pages from https://chat.example may not" in refusal("POST", {"Origin": "https://chat.example"})


def test_an_entry_that_no_origin_can_match_is_an_error(refusal):
    for entry in ("chat.example", "null", "https://", "https://chat.example/page", "https://*.example"):
        assert refusal("GET", {}, f"https://fine.example,{entry}").endswith(f", not {entry}")
