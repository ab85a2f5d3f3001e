"""Attention and convolutions in small chunks, on the device that is named, against the CPU's in one piece."""

import math
import os
import random
import sys

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

DEVICE, CASES = sys.argv[1], int(sys.argv[2])
random.seed(0)
torch.manual_seed(0)


def chunk_size(size):
    os.environ["PYTORCH_CHUNK_MB"] = str(size / 2**20)


def differentiated(function, inputs, device, size):
    """The output, and each input's gradient."""
    chunk_size(size)
    inputs = [each.detach().to(device).requires_grad_(each.is_floating_point()) for each in inputs]
    output = function(*inputs)
    weights = torch.arange(output.numel()).sin().view(output.shape).to(output)
    gradients = torch.autograd.grad(output, [each for each in inputs if each.requires_grad], weights)
    return [each.cpu().double() for each in (output, *gradients)]


def compare(function, inputs):
    kind, bound = random.choice([(torch.float64, 1e-10), (torch.float32, 1e-4), (torch.float16, 1e-2)])
    inputs = [each.to(kind) if each.is_floating_point() else each for each in inputs]
    exact = [each.double() if each.is_floating_point() else each for each in inputs]
    found = differentiated(function, inputs, DEVICE, random.choice([100, 400, 1500]))
    for got, right in zip(found, differentiated(function, exact, "cpu", math.inf), strict=True):
        torch.testing.assert_close(got, right, rtol=0, atol=bound * (1 + right.abs().max().item()))


def compare_attention():
    queries, keys, masking = random.randint(1, 19), random.randint(5, 19), random.choice(["", "causal", "add", "bool"])
    grouped = random.random() < 0.3
    batch = (random.choice([1, 2]), 2 if grouped else random.choice([1, 4]))
    inputs = [torch.randn(2, 4, queries, 8), torch.randn(*batch, keys, 8), torch.randn(*batch, keys, 5)]
    mask = torch.randn(random.choice([(queries, keys), (2, 1, 1, keys), (4, queries, 1), (2, 4, queries, keys)]))
    inputs += {"add": [mask], "bool": [mask > -0.5]}.get(masking, [])
    options = {"is_causal": masking == "causal", "enable_gqa": grouped, "scale": random.choice([None, 0.2, -0.3])}
    compare(lambda *inputs: functional.scaled_dot_product_attention(*inputs, **options), inputs)


def compare_convolution():
    rank, groups, transposed = random.randint(1, 3), random.choice([1, 2]), random.random() < 0.5

    def each(low, high):
        return [random.randint(low, high) for _ in range(rank)]

    stride = each(1, 3)
    options = {"stride": stride, "dilation": each(1, 2), "padding": each(0, 2 if transposed else 4), "groups": groups}
    if transposed:
        options["output_padding"] = [random.randrange(step) for step in stride]
    image = torch.randn(2, 2 * groups, *each(5, {1: 60, 2: 12, 3: 6}[rank]))
    if rank == 2 and random.random() < 0.5:
        image = image.contiguous(memory_format=torch.channels_last)
    inputs = [image, torch.randn(2 * groups, 2, *each(1, 3)), *[torch.randn(2 * groups)] * random.randint(0, 1)]
    convolve = getattr(functional, f"conv{'_transpose' * transposed}{rank}d")
    compare(lambda *inputs: convolve(*inputs, **options), inputs)


def check_dropout():
    """The backward pass drops what the forward pass did, also the second time."""

    def attention(*inputs):
        torch.manual_seed(1)
        return functional.scaled_dot_product_attention(*inputs, dropout_p=0.25)

    chunk_size(100)
    inputs = [torch.randn(6, 3, dtype=torch.float64, device=DEVICE, requires_grad=True) for _ in range(3)]
    torch.autograd.gradcheck(attention, inputs, fast_mode=True)
    torch.autograd.gradgradcheck(attention, inputs, fast_mode=True)
    chunk_size(4000)
    same = torch.zeros(64, 4, device=DEVICE)
    weights = attention(same, same, torch.eye(64, device=DEVICE)).cpu() * 64
    assert 0.2 < (weights == 0).float().mean() < 0.3 and abs(weights.mean() - 1) < 0.05
    assert len(weights.unique(dim=0)) == 64


def peak_memory(function, shapes, size):
    inputs = [torch.randn(shape).to(DEVICE).requires_grad_() for shape in shapes]
    chunk_size(size)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    function(*inputs).sum().backward()
    return torch.cuda.max_memory_allocated() - before


def check_memory():
    attention, size = functional.scaled_dot_product_attention, 2**15
    short, long = (peak_memory(attention, [(tokens, 8)] * 3, size) for tokens in (128, 512))
    whole = peak_memory(attention, [(512, 8)] * 3, math.inf)
    print(f"Attention needs {short} bytes, {long} for 4 times the tokens, and {whole} for those in one piece")
    assert long <= 5 * short < whole
    chunked, whole = (peak_memory(torch.conv2d, [(1, 4, 64, 64), (4, 4, 5, 5)], b) for b in (size, math.inf))
    print(f"A convolution needs {chunked} bytes, and {whole} in one piece")
    assert 4 * chunked < whole


# The CPU has a fused attention, and MIOpen would take the convolutions.
with sdpa_kernel(SDPBackend.MATH), torch.backends.cudnn.flags(enabled=False):
    for _ in range(CASES):
        compare_attention()
        compare_convolution()
    check_dropout()
    if DEVICE == "cuda":
        check_memory()
