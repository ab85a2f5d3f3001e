"""The `explain` command. tests/unit has its verdicts on many logs."""

from pathlib import Path

LOGS = Path(__file__).parent.with_name("logs")


def test_the_error_its_cause_and_the_cure(workspace):
    output = workspace.run("explain", LOGS / "lamdhip64.log")
    assert all(words in output for words in ("cannot find -lamdhip64", "missing-rocm-dependency", "babs build hip"))
    assert workspace.json("explain", LOGS / "lamdhip64.log")["cause"] == "missing-rocm-dependency"


def test_a_log_with_no_error_from_standard_input(workspace):
    log = b"-- Performing Test X - Failed\nx.c:1:1: warning: unused\n0 errors\n" + b"x" * 5_000_000
    assert workspace.json("explain", "-", stdin=log) == {"first_error": None, "cause": None, "advice": ""}
