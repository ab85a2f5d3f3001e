"""What `report` shows of a failure, and what it hides. tests/unit/test_privacy.py has each spelling of a secret."""

import pytest
from harness import write

PROJECT = """
    cmake_minimum_required(VERSION 3.20)
    project(demo NONE)
    message(FATAL_ERROR "The server said no to ${LICENCE} ${OWN}, and to $ENV{PHRASE}")
"""


@pytest.fixture
def failed(workspace):
    workspace.upstream("demo", {"CMakeLists.txt": PROJECT})
    workspace.recipe("demo", cmake={"OWN": "s3cret-one"})
    changes = {"cmake": {"LICENCE": ["s3cret-two", "${ROCM_PATH}/s3cret-three"]}, "env": {"PHRASE": "s3cret four " * 9}}
    workspace.settings(overrides={"demo": changes})
    assert "s3cret-two" in workspace.run("build", "demo", status=1)
    return workspace


def test_a_value_that_the_settings_hide_is_hidden_in_the_log_too(failed):
    report = failed.run("report")
    assert "s3cret" not in report and "four" not in report
    assert "The server said no to ***" in report and "LICENCE" in report


def test_a_log_is_left_out_once_its_secrets_may_be_gone_from_the_settings(failed):
    failed.settings(
        cache="https://me:s3cret%2Ffive six@cache.invalid/s3cret-seven/babs",
        overrides={"demo": None, "hip": {"source": {"git": "s3cret-eight@git.invalid:me/fork"}, "finish": "s3cret"}},
    )
    failed.run("report")
    report = failed.stdout
    assert "s3cret" not in report and "six" not in report
    assert all(
        kept in report for kept in ("[build-failed] Its log is left out", "git.invalid:me/fork", "cache.invalid")
    )


def test_a_damaged_record_and_a_lost_log_do_not_stop_the_report(workspace):
    write(workspace.root / ".babs/failed/one.json", b"\xe9")
    write(workspace.root / ".babs/failed/two.json", '{"format": 1, "code": "x", "message": "no", "log": "/"}')
    report = workspace.run("report")
    assert "Its record is damaged." in report and "[x] no\n/ cannot be read" in report
