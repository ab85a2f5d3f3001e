"""What `--no-skips` makes of each way to skip."""

import os
import subprocess
import sys

import pytest
from harness import ROOT, write

PASSES = "def test_passes(): pass"
DESELECTED = "def test(): skips.deselect('no rocBLAS')"


def status_of(folder, modules, *flags):
    for number, text in enumerate(modules):
        write(folder / f"test_{number}.py", f"import pytest, skips\n{text}\n")
    env = os.environ | {"PYTHONPATH": str(ROOT / "tests"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-p", "skips", "--basetemp", folder / "tmp", *flags]
    return subprocess.run(command, cwd=folder, env=env, timeout=120).returncode


@pytest.mark.parametrize(
    "skipping",
    [
        "def test(): pytest.skip('apt failed')",
        "@pytest.mark.skipif(True, reason='not root')\ndef test(): pass",
        "@pytest.mark.parametrize('case', [])\ndef test(case): pass",
        "@pytest.mark.xfail\ndef test(): assert False",
        "pytest.importorskip('absent')",
    ],
)
def test_a_skip_fails(tmp_path, skipping):
    assert status_of(tmp_path, [PASSES, skipping], "--no-skips", "--continue-on-collection-errors") == 1


def test_without_the_flag_a_test_may_skip(tmp_path):
    assert status_of(tmp_path, ["def test(): pytest.skip('not root')"]) == 0


@pytest.mark.parametrize("flags", [[], ["-p", "xdist.plugin", "-n1"]], ids=["alone", "xdist"])
def test_a_test_may_be_deselected_but_one_has_to_pass(tmp_path, flags):
    assert status_of(tmp_path, [DESELECTED], "--no-skips", *flags) == pytest.ExitCode.NO_TESTS_COLLECTED
    assert status_of(tmp_path, [DESELECTED, PASSES], "--no-skips", *flags) == 0
