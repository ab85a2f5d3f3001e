"""Triton's kernels on the GPU against Python's arithmetic: masks, mathematics, reductions, scans and products."""

import ctypes
import itertools
import math
import random
import struct

import triton
import triton.language as tl
from triton.backends.amd.driver import HIPDriver, HIPLauncher, HIPUtils

hip = ctypes.CDLL("libamdhip64.so")
random.seed(0)


class Driver(HIPDriver):
    """Triton's own asks PyTorch for the device and the stream."""

    def __init__(self):
        self.utils, self.launcher_cls = HIPUtils(), HIPLauncher
        self.get_current_device, self.get_current_stream = lambda: 0, lambda device: 0


class Array:
    def __init__(self, values, dtype=tl.float32):
        self.dtype, self.pointer = dtype, ctypes.c_void_p()
        self.layout = struct.Struct(f"{len(values)}{'e' if dtype == tl.float16 else 'f'}")
        assert not hip.hipHostMalloc(ctypes.byref(self.pointer), ctypes.c_size_t(self.layout.size), 0)
        ctypes.memmove(self.pointer, self.layout.pack(*values), self.layout.size)

    def data_ptr(self):
        return self.pointer.value

    def values(self):
        assert not hip.hipDeviceSynchronize()
        return self.layout.unpack(ctypes.string_at(self.pointer, self.layout.size))


@triton.jit
def softmax(source, result, width, block: tl.constexpr):
    columns = tl.arange(0, block)
    places, inside = tl.program_id(0) * width + columns, columns < width
    row = tl.load(source + places, inside, -float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(result + places, powers / tl.sum(powers), inside)


@triton.jit
def running_sum(source, result, size: tl.constexpr):
    tl.store(result + tl.arange(0, size), tl.cumsum(tl.load(source + tl.arange(0, size)), 0))


@triton.jit
def product(left, right, result, size: tl.constexpr):
    places = tl.arange(0, size)[:, None] * size + tl.arange(0, size)
    tl.store(result + places, tl.dot(tl.load(left + places), tl.load(right + places)))


def noise(count, dtype=tl.float32):
    return Array([random.uniform(-2, 2) for _ in range(count)], dtype)


def rows(array, width):
    values = array.values()
    return [values[start : start + width] for start in range(0, len(values), width)]


def expect(name, kernel, inputs, right, *options):
    result = Array([math.nan] * len(right))
    kernel(*inputs, result, *options)
    wrong = sum(
        not math.isclose(*pair, rel_tol=1e-4, abs_tol=1e-4) for pair in zip(result.values(), right, strict=True)
    )
    assert not wrong, f"{name}: {wrong} of {len(right)} values are wrong"
    print(name, "is right")


triton.runtime.driver.set_active(Driver())
x = noise(3 * 200)
powers = [list(map(math.exp, row)) for row in rows(x, 200)]
expect("softmax", softmax[(3,)], [x], [each / sum(row) for row in powers for each in row], 200, 256)
x = noise(512)
expect("running sum", running_sum[(1,)], [x], list(itertools.accumulate(x.values())), 512)
for kind in (tl.float32, tl.float16):
    a, b = noise(32 * 32, kind), noise(32 * 32, kind)
    columns = list(zip(*rows(b, 32), strict=True))
    right = [sum(map(float.__mul__, row, column)) for row in rows(a, 32) for column in columns]
    expect(f"product of {kind}", product[(1,)], [a, b], right, 32)
