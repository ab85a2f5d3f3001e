"""tiled_torch in the SDK's PyTorch, or in any that `--torch` names. That Python also needs NumPy and expecttest."""

import subprocess

import pytest
from harness import ROOT


@pytest.mark.parametrize("cases", ["pytorchs_samples", "other_cases"])
def test_it_agrees_with_pytorch(request, built, require, cases):
    sdk, given = built / "sdk", request.config.getoption("--torch")
    require("tiled_torch", *([] if given else ["pytorch"]))
    (package,) = sdk.glob("lib/python*/site-packages/tiled_torch")
    emulator = [sdk / "bin/gpu-emulator", (sdk / ".info/gpu-targets").read_text().split()[0], "--"]
    program = [given or sdk / "bin/python", ROOT / "tests/real/kernels/through_torch.py", cases]
    command = ["env", f"PYTHONPATH={package.parent}", *emulator, *program]
    assert subprocess.check_output(command, text=True, timeout=500).splitlines()[-1].startswith("ok")
