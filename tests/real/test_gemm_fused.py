"""Attention, convolutions and their gradients, under the emulator's checks. Each buffer ends at unmapped memory."""

import random
import subprocess
from dataclasses import dataclass, field

import gemm_programs
import pytest
from gemm_programs import run_checked

# GCN with dot products, RDNA with them, and both kinds of WMMA. bf16 takes the path of GPUs that have neither.
TARGETS = ["gfx906", "gfx1031", "gfx1103", "gfx1201"]
TYPES = ["f32", "f16", "bf16"]
PLANAR, CHANNELS_LAST = "0123", "0231"  # dimensions, from the outermost in


@dataclass(frozen=True)
class Attention:
    """The fields are in the order in which operators.cpp reads them."""

    kind: str = field(default="attention", init=False)
    type: str
    batches: int
    heads: int
    key_heads: int
    queries: int
    keys: int
    width: int
    value_width: int
    scale: float
    causal: bool
    mask: str
    mask_order: str
    shared_mask: bool
    order: str
    padding: int


@dataclass(frozen=True)
class Convolution:
    kind: str = field(default="convolution", init=False)
    type: str
    batches: int
    inputs: int
    outputs: int
    groups: int
    y: str  # the input's size, taps, stride, padding and dilation
    x: str
    bias: bool
    order: str
    weights_order: str
    padding: int
    multiprocessors: int


def random_attention(chance, type_, width, **fixed):
    key_heads, group = chance.choice([(1, 1), (1, 2), (2, 1)])
    fields = {
        "batches": 1,
        "heads": key_heads * group,
        "key_heads": key_heads,
        "queries": chance.randint(1, 150),
        "keys": chance.randint(1, 150),
        "value_width": width,
        "scale": chance.choice([1, 4, -2]) / width**0.5,
        "causal": chance.random() < 0.4,
        "mask": chance.choice(["none", "none", "terms", "holes", "lowest"]),
        "mask_order": chance.choice(["0123", "0132"]),
        "shared_mask": chance.random() < 0.5,
        "order": chance.choice(["0123", "0213"]),
        "padding": chance.choice([0, 0, 1, 8]),
    }
    return Attention(type_, width=width, **fields | fixed)


def attentions(chance):
    between = chance.randint
    for type_ in TYPES:
        for width in (8 * between(1, 8), 8 * between(9, 16), 8 * between(17, 32)):
            yield random_attention(chance, type_, width)
        yield random_attention(chance, type_, 8 * between(1, 16), value_width=8 * between(1, 16))
        # Whole tiles and panels, with scores that make the softmax's shift move; three tiles across a diagonal.
        yield random_attention(chance, type_, 64, queries=128, keys=192, scale=2, causal=False, mask="none")
        yield random_attention(chance, type_, 8, queries=between(257, 300), keys=between(200, 330), causal=True)
        for mask in ("terms", "holes", "lowest"):
            yield random_attention(chance, type_, 8 * between(1, 3), mask=mask, batches=2, queries=between(4, 70))
    yield random_attention(chance, "f16", 8, batches=2, heads=6, key_heads=2, queries=5, keys=9)
    yield random_attention(chance, "f16", 8, keys=0, mask="none")
    yield random_attention(chance, "f16", 8, queries=0, mask="none")


def random_axis(chance, most):
    taps, stride, padding, dilation = (chance.randint(*each) for each in [(1, 4), (1, 3), (0, 3), (1, 3)])
    return (
        f"{max(chance.randint(1, most), dilation * (taps - 1) + 1 - 2 * padding)} {taps} {stride} {padding} {dilation}"
    )


def random_convolution(chance, type_, order, inputs, outputs, groups=1, **fixed):
    fields = {
        "batches": chance.randint(1, 3),
        "y": random_axis(chance, 12),
        "x": random_axis(chance, 20),
        "bias": chance.random() < 0.5,
        "weights_order": chance.choice([PLANAR, CHANNELS_LAST]),
        "padding": chance.choice([0, 0, 1, 8]),
        "multiprocessors": chance.choice([1, 20]),
    }
    return Convolution(
        type_, inputs=inputs * groups, outputs=outputs * groups, groups=groups, order=order, **fields | fixed
    )


def convolutions(chance):
    between = chance.randint
    for type_ in TYPES:
        for order in (PLANAR, CHANNELS_LAST):
            for _ in range(2):
                yield random_convolution(chance, type_, order, between(1, 20), between(1, 70), between(1, 2))
            yield random_convolution(
                chance, type_, order, 8 * between(1, 5), 8 * between(1, 3), weights_order=CHANNELS_LAST
            )
            # Large tiles; enough pixels to cut the weights' gradient into parts.
            large = {"batches": 2, "y": "7 2 1 0 1", "x": f"{between(17, 18)} 1 1 0 1", "multiprocessors": 1}
            yield random_convolution(chance, type_, order, chance.choice([104, 125, 128]), between(97, 128), **large)
            yield random_convolution(chance, type_, order, 3, 5, y="1 1 1 0 1", x="3000 3 1 1 1", multiprocessors=20)
    yield random_convolution(chance, "f16", PLANAR, 1, 1, groups=5)
    yield random_convolution(chance, "f32", PLANAR, 3, 4, y="16 8 8 0 1", x="19 3 6 1 4")
    yield random_convolution(chance, "f32", PLANAR, 3, 4, batches=0)


@pytest.fixture(scope="module")
def programs(sdk, tmp_path_factory):
    sources = ["attention/attention.cpp", "convolution/convolution.cpp"]
    return gemm_programs.build_alone(sdk, tmp_path_factory.mktemp("fused"), TARGETS, ["operators.cpp"], sources)


@pytest.mark.parametrize("target", TARGETS)
def test_every_kernel_agrees_with_the_cpu(sdk, programs, target):
    chance = random.Random(target)
    done = run_checked(sdk, target, [programs[target]], [*attentions(chance), *convolutions(chance)], check=True)

    symbols = subprocess.check_output(["nm", programs[target]], text=True, timeout=60)
    assert len({dispatch["symbol"] for dispatch in done.dispatches}) == symbols.count("__device_stub__")
    assert any(dispatch["matrix_instructions"] for dispatch in done.dispatches) == target.startswith(("gfx11", "gfx12"))


def test_the_order_of_waves_changes_no_bit(sdk, programs):
    chance = random.Random(0)
    cases = [*attentions(chance), *convolutions(chance)][::6]
    first, second = (run_checked(sdk, "gfx1103", [programs["gfx1103"]], cases, seed=seed).answers for seed in (1, 2))
    assert first == second


def test_what_the_kernels_cannot_do_is_refused(sdk, programs):
    chance = random.Random(0)
    for case in [
        random_attention(chance, "f16", 12),
        random_attention(chance, "f16", 8, heads=3, key_heads=2),
        random_attention(chance, "f16", 8, order="0132", queries=5),
        random_attention(chance, "f64", 8),
        random_convolution(chance, "f64", PLANAR, 3, 4),
        random_convolution(chance, "f32", PLANAR, 3, 4, x="4 5 2 0 1"),
    ]:
        done = gemm_programs.run(sdk, "gfx1031", [programs["gfx1031"]], [case])
        assert "gave status 1" in done.errors and not done.dispatches, case
