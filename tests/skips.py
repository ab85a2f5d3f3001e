"""Under `--no-skips`, as in CI, a test that skips has failed, and so has a run in which no test passed.

CI selects what it can run. With `--profile NAME`, a test that requires a recipe outside that profile is deselected.
"""

import pytest

_NOT_SELECTED = "not selected by --profile"


def deselect(why):
    """For a test that finds out only while it runs that it was not selected."""
    pytest.skip(f"{_NOT_SELECTED}: {why}")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail where a test would skip")
    parser.addoption("--profile", help="in tests/real, deselect the tests that require recipes outside this profile")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return _fail_if_skipped((yield), item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return _fail_if_skipped((yield), collector.config)


@pytest.hookimpl(tryfirst=True)
def pytest_report_teststatus(report):
    return ("deselected", "", "DESELECTED") if _is_deselected(report) else None


def pytest_sessionfinish(session):
    config = session.config
    if not config.getoption("--no-skips") or hasattr(config, "workerinput") or session.exitstatus:
        return
    if not config.pluginmanager.getplugin("terminalreporter").stats.get("passed"):
        session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED


def _fail_if_skipped(report, config):
    if report.skipped and config.getoption("--no-skips") and not _is_deselected(report):
        report.outcome, report.longrepr = "failed", f"--no-skips forbids this skip: {report.longrepr}"
        vars(report).pop("wasxfail", None)  # or pytest would not count the failure
    return report


def _is_deselected(report):
    return report.skipped and _NOT_SELECTED in str(report.longrepr)
