"""The quantizer gives each value the nearest step of its group's range, which the CPU works out."""

import itertools
from pathlib import Path

import torch
from deepspeed.ops.op_builder import QuantizerBuilder

# An operator that is compiled on first use gets the patches too.
assert "is_a_group" in Path(QuantizerBuilder().deepspeed_src_path("csrc/quantization/quantize.cu")).read_text()

torch.manual_seed(0)
quantizer, groups = QuantizerBuilder().load(), 6
for size, bits, symmetric in itertools.product((8, 64, 256, 2048, 8192), (4, 8), (True, False)):
    values = (torch.randn(groups, size) * torch.arange(1, groups + 1).view(-1, 1) + 1).half()
    kind = quantizer.Symmetric if symmetric else quantizer.Asymmetric
    packed, parameters = quantizer.quantize(values.cuda(), groups, bits, kind)
    restored = quantizer.dequantize_fp32(packed, parameters, groups, bits, kind).cpu()

    values = values.float()
    high, low = values.amax(1, keepdim=True), values.amin(1, keepdim=True)
    if symmetric:
        high = torch.maximum(high, -low)
        low = -high
    step = (high - low) / 2**bits
    torch.testing.assert_close(parameters.cpu()[:, :1], step, rtol=2e-3, atol=0)
    nearest = torch.minimum(values, high - step)  # the range's top is one step past the last
    assert ((restored - nearest).abs() <= 0.51 * step + 2e-3 * values.abs()).all(), (size, bits, symmetric)
