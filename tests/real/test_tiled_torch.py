"""tiled_torch in the SDK's PyTorch, or in any that `--torch` names. That Python also needs NumPy."""

import subprocess

import expecttest
import pytest
from harness import ROOT


@pytest.mark.parametrize("cases", ["pytorchs_samples", "other_cases", "large_scores", "traces", "fast_path"])
def test_it_agrees_with_pytorch(request, built, require, tmp_path, cases):
    sdk, given = built / "sdk", request.config.getoption("--torch")
    require("tiled_torch", *([] if given else ["pytorch"]))
    (package,) = sdk.glob("lib/python*/site-packages/tiled_torch")
    (tmp_path / "expecttest").symlink_to(*expecttest.__path__)  # PyTorch's samples import it
    emulator = [sdk / "bin/gpu-emulator", (sdk / ".info/gpu-targets").read_text().split()[0], "--"]
    program = [given or sdk / "bin/python", ROOT / "tests/real/kernels/through_torch.py", cases]
    command = ["env", f"PYTHONPATH={package.parent}:{tmp_path}", *emulator, *program]
    assert subprocess.check_output(command, text=True, timeout=500).splitlines()[-1].startswith("ok")


@pytest.mark.parametrize(("setting", "is_used"), [("", True), ("0", False)])
def test_a_variable_turns_it_off(sdk, require, tmp_path, setting, is_used):
    require("tiled_torch", "pytorch")
    script = """if True:
        import torch
        x = torch.ones(1, 2, 8, 8).cuda()
        torch.nn.functional.scaled_dot_product_attention(x, x, x).cpu(), torch.nn.functional.conv2d(x, x).cpu()
    """
    target, stats = (sdk / ".info/gpu-targets").read_text().split()[0], tmp_path / "launches"
    emulator = [sdk / "bin/gpu-emulator", "--stats", stats, target, "--"]
    subprocess.run(
        ["env", f"TILED_TORCH={setting}", *emulator, sdk / "bin/python", "-c", script], check=True, timeout=300
    )
    assert [f"tiled::{name}_kernel" in stats.read_text() for name in ("attention", "filter")] == [is_used] * 2
