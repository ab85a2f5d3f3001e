"""tiled_torch against PyTorch's own samples of its operators, and against PyTorch in f64. Run it on an emulated GPU.

It serves any PyTorch, because it gives the kernels the CPU's operators and copies their tensors to the GPU and back.
So it tests all of the package except Gpu.run and the dispatcher's key for GPUs.
"""

import ctypes
import sys
from collections import Counter

import tiled_torch
import torch
from tiled_torch.library import Gpu
from torch.nn import functional
from torch.testing import assert_close
from torch.testing._internal.common_methods_invocations import op_db

OPERATORS = ["conv1d", "conv2d", "conv_transpose1d", "conv_transpose2d", "scaled_dot_product_attention"]
ERRORS = {torch.float32: 2e-5, torch.float16: 3e-3, torch.bfloat16: 2e-2}  # as shares of the largest value


class CopyingGpu(Gpu):
    key = "CPU"

    def __init__(self):
        self.copies, self.calls = {}, Counter()

    def copy(self, to, source, size):
        assert not self.library.hipMemcpy(ctypes.c_void_p(to), ctypes.c_void_p(source), ctypes.c_size_t(size), 4)

    def address(self, tensor):
        if tensor is None or not tensor.numel():
            return None
        storage = tensor.untyped_storage()
        if storage.data_ptr() not in self.copies:
            copy = ctypes.c_void_p()
            assert not self.library.hipMalloc(ctypes.byref(copy), ctypes.c_size_t(len(storage)))
            self.copy(copy.value, storage.data_ptr(), len(storage))
            self.copies[storage.data_ptr()] = storage, copy.value
        return self.copies[storage.data_ptr()][1] + tensor.data_ptr() - storage.data_ptr()

    def run(self, name, device, *arguments):
        self.calls[name] += 1
        self.launch(name, device, 0, 4, *arguments)
        for storage, copy in self.copies.values():
            self.copy(storage.data_ptr(), copy, len(storage))
            assert not self.library.hipFree(ctypes.c_void_p(copy))
        self.copies.clear()


def with_gradients(function, arguments, options, dtype, order):
    """The result, and its gradients up to that order."""

    def convert(x):
        return (
            x.detach().to(dtype).requires_grad_(x.requires_grad) if torch.is_tensor(x) and x.is_floating_point() else x
        )

    arguments, options = list(map(convert, arguments)), {name: convert(x) for name, x in options.items()}
    leaves = [x for x in arguments if torch.is_tensor(x) and x.requires_grad]
    torch.manual_seed(0)
    with torch.backends.mkldnn.flags(enabled=False), torch.backends.nnpack.flags(enabled=False):
        results = [function(*arguments, **options)]
        for left in reversed(range(order)):
            weights = torch.randint(-4, 5, results[-1].shape).to(dtype)
            gradients = torch.autograd.grad(results[-1], leaves, weights, create_graph=left > 0, materialize_grads=True)
            results += reversed(gradients)
    return results


def compare(function, arguments, options, order=1):
    """f64 is left to PyTorch's kernels."""
    dtype = arguments[0].dtype
    ours = with_gradients(function, arguments, options, dtype, order)
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
        theirs = with_gradients(function, arguments, options, torch.float64, order)
    for got, wanted in zip(ours, theirs, strict=True):
        largest = max(wanted.abs().max().item(), 1) if wanted.numel() else 0
        assert_close(got.double(), wanted, rtol=0, atol=ERRORS[dtype] * largest)


def pytorchs_samples(gpu):
    for info in (each for each in op_db if each.name.removeprefix("nn.functional.") in OPERATORS):
        gpu.calls.clear()
        count = 0
        for dtype in ERRORS:
            torch.manual_seed(0)
            for sample in info.sample_inputs("cpu", dtype, requires_grad=True):
                if sample.kwargs.get("dropout_p"):
                    continue  # its random numbers depend on the type
                options = sample.kwargs | {"scale": 0.02} if "attention" in info.name else sample.kwargs
                compare(info.op, [sample.input, *sample.args], options)
                count += 1
        for wrong in info.error_inputs("cpu") if info.error_inputs_func else []:
            sample = wrong.sample_input
            with torch.testing._internal.common_utils.TestCase().assertRaisesRegex(wrong.error_type, wrong.error_regex):
                info.op(sample.input, *sample.args, **sample.kwargs)
        assert gpu.calls, info.name
        print(f"ok {info.name}: {count} samples, {dict(gpu.calls)}", flush=True)


def random(*shape):
    return torch.randn(shape, requires_grad=True)


def other_cases(gpu):
    attend, q, kv = functional.scaled_dot_product_attention, random(2, 4, 9, 12), random(2, 2, 70, 12)
    gqa, holes = {"enable_gqa": True}, torch.rand(9, 70) < 0.5
    holes[3] = False
    last = random(2, 8, 5, 6).to(memory_format=torch.channels_last)
    for function, arguments, options, order, calls in [
        (attend, [q, kv, random(2, 2, 70, 24), holes], gqa, 1, 2),
        (attend, [q, kv, kv, torch.randn(2, 1, 1, 70)], gqa, 1, 2),
        (attend, [q, kv, kv, random(9, 70)], gqa, 1, 0),
        (lambda x: attend(x, x, x, is_causal=True), [random(1, 2, 8, 20).mT], {}, 1, 2),
        (lambda x: attend(x, x, x), [random(1, 2, 5, 8)], {}, 2, 1),
        (torch.func.vmap(lambda x: attend(x, x, x)), [random(2, 1, 2, 5, 8)], {}, 1, 0),
        (functional.conv2d, [last, random(16, 8, 3, 3), random(16)], {"padding": 1}, 1, 3),
        (functional.conv2d, [random(2, 3, 7, 6), random(4, 3, 3, 2)], {"stride": 2}, 2, 5),
        (functional.conv3d, [random(1, 2, 3, 3, 3), random(2, 2, 2, 2, 2)], {}, 1, 0),
    ]:
        gpu.calls.clear()
        compare(function, arguments, options, order)
        assert gpu.calls.total() >= calls and bool(gpu.calls) == bool(calls), (function, options, gpu.calls)

    gpu.calls.clear()
    with torch.inference_mode():
        assert_close(attend(q, q, q), attend(*[q.double()] * 3).float())
    with torch.autocast("cpu", torch.bfloat16):
        assert attend(q, q, q).dtype == torch.bfloat16
    assert_close(torch.compile(attend, backend="aot_eager", fullgraph=True)(q, q, q), attend(q, q, q))
    assert gpu.calls == {"attend": 3}

    a, b = torch.randint(-128, 128, (33, 50), dtype=torch.int8), torch.randint(-128, 128, (50, 70), dtype=torch.int8)
    for left, right in [(a, b), (a, b.T.contiguous().T), (b.T, a.T), (a[:1, ::2], b[::2, 3:4]), (a[:, :0], b[:0])]:
        assert torch._int_mm(left, right).equal(left.int() @ right.int())
    assert gpu.calls["multiply"] == 5
    print("ok other cases")


if __name__ == "__main__":
    registration = tiled_torch.register(copying := CopyingGpu())
    for name in sys.argv[1:]:
        globals()[name](copying)
