"""The first real error of a log, and its cause."""

import io
import random
from pathlib import Path

import pytest
import yaml

from rocmbuild.diagnose.explain import explain

LOGS = Path(__file__).parent.with_name("logs")
EXPECTED = yaml.safe_load((LOGS / "expected.yaml").read_text())
WORDINGS = [
    (cause, log) for cause, logs in yaml.safe_load((LOGS / "wordings.yaml").read_text()).items() for log in logs
]


@pytest.mark.parametrize("name", EXPECTED)
def test_the_labelled_logs(workspace, name):
    found, expected = workspace.json("explain", LOGS / name), EXPECTED[name]
    assert expected["first_error"] in found["first_error"]
    assert found["cause"] == expected["cause"]
    assert any(word in found["advice"].lower() for word in expected["advice_mentions"])


@pytest.mark.parametrize(("cause", "log"), WORDINGS)
def test_other_wordings(cause, log):
    found = explain(io.BytesIO(log.replace(">>", "").encode()))
    assert found.first_error.startswith(log.partition(">>")[2].splitlines()[0].strip())
    assert (found.cause or "unknown") == cause


@pytest.mark.parametrize("name", EXPECTED)
def test_colours_crlf_stray_bytes_and_position_change_nothing(name):
    clean = (LOGS / name).read_bytes()
    dirty = clean.replace(b"error", b"\x1b[01;31m\x1b[Kerror\x1b[m\x1b[K").replace(b"\n", b"\r\n\xff\x00")
    # The log then straddles the end of the reader's first chunk.
    padding = b"[1/2] Building x.o\n" * (((1 << 21) - random.Random(name).randrange(10_000)) // 19)
    first, second = explain(io.BytesIO(clean)), explain(io.BytesIO(padding + dirty))
    assert (first.first_error, first.cause) == (second.first_error, second.cause)


def test_a_log_with_no_error_from_standard_input(workspace):
    log = b"-- Performing Test X - Failed\nx.c:1:1: warning: unused\n0 errors\n" + b"x" * 5_000_000
    assert workspace.json("explain", "-", stdin=log) == {"first_error": None, "cause": None, "advice": ""}
