"""tiled_torch against PyTorch's own samples of its operators, and against PyTorch in f64. Run it on an emulated GPU.

A ROCm PyTorch is tested as it starts. In any other, the kernels get the CPU's operators, and their tensors are copied
to the GPU and back. That tests all of the package except Gpu.run and the dispatcher's key for GPUs.
"""

import ctypes
import itertools
import sys
from collections import Counter
from functools import partial

import tiled_torch
import torch
from tiled_torch.library import Gpu
from torch.nn import functional
from torch.testing import assert_close
from torch.testing._internal.common_methods_invocations import op_db

OPERATORS = ["conv1d", "conv2d", "conv_transpose1d", "conv_transpose2d", "scaled_dot_product_attention"]
ERRORS = {torch.float32: 2e-5, torch.float16: 3e-3, torch.bfloat16: 2e-2}  # as shares of the largest value
DEVICE = "cuda" if torch.version.hip else "cpu"
calls = Counter()
assert_raises = torch.testing._internal.common_utils.TestCase().assertRaisesRegex


def counted(launch):
    def count_and_launch(gpu, name, *arguments):
        calls[name] += 1
        launch(gpu, name, *arguments)

    return count_and_launch


class CopyingGpu(Gpu):
    key = "CPU"

    def __init__(self):
        self.copies = {}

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
        self.launch(name, device, 0, 4, *arguments)
        for storage, copy in self.copies.values():
            self.copy(storage.data_ptr(), copy, len(storage))
            assert not self.library.hipFree(ctypes.c_void_p(copy))
        self.copies.clear()


def with_gradients(function, arguments, options, device, dtype, order):
    """The result, and its gradients up to that order."""

    def convert(x):
        if not torch.is_tensor(x):
            return x
        return x.detach().to(device, dtype if x.is_floating_point() else x.dtype).requires_grad_(x.requires_grad)

    arguments, options = list(map(convert, arguments)), {name: convert(x) for name, x in options.items()}
    leaves = [x for x in arguments if torch.is_tensor(x) and x.requires_grad]
    torch.manual_seed(0)
    with torch.backends.mkldnn.flags(enabled=False), torch.backends.nnpack.flags(enabled=False):
        results = [function(*arguments, **options)]
        for left in reversed(range(order)):
            weights = torch.randint(-4, 5, results[-1].shape).to(device, dtype)
            gradients = torch.autograd.grad(results[-1], leaves, weights, create_graph=left > 0, materialize_grads=True)
            results += reversed(gradients)
    return results


def compare(function, arguments, options, order=1):
    """f64 is left to PyTorch's kernels."""
    dtype = arguments[0].dtype
    ours = with_gradients(function, arguments, options, DEVICE, dtype, order)
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
        theirs = with_gradients(function, arguments, options, "cpu", torch.float64, order)
    for got, wanted in zip(ours, theirs, strict=True):
        largest = max(wanted.abs().max().item(), 1) if wanted.numel() else 0
        assert_close(got.cpu().double(), wanted, rtol=0, atol=ERRORS[dtype] * largest)


def pytorchs_samples():
    for info in (each for each in op_db if each.name.removeprefix("nn.functional.") in OPERATORS):
        calls.clear()
        count = 0
        for dtype in ERRORS:
            torch.manual_seed(0)
            for sample in info.sample_inputs("cpu", dtype, requires_grad=True):
                if sample.kwargs.get("dropout_p"):
                    continue  # its random numbers depend on the type
                options = sample.kwargs | {"scale": 0.02} if "attention" in info.name else sample.kwargs
                compare(info.op, [sample.input, *sample.args], options)
                count += 1
        for wrong in info.error_inputs(DEVICE) if info.error_inputs_func else []:
            sample = wrong.sample_input
            with assert_raises(wrong.error_type, wrong.error_regex):
                info.op(sample.input, *sample.args, **sample.kwargs)
        assert calls, info.name
        print(f"ok {info.name}: {count} samples, {dict(calls)}", flush=True)


def random(*shape):
    return torch.randn(shape, device=DEVICE, requires_grad=True)


def attend_with_other_strides(*arguments):
    with torch.autograd.graph.saved_tensors_hooks(lambda x: x.mT.contiguous(), lambda x: x.mT):
        return functional.scaled_dot_product_attention(*arguments)


def other_cases():
    attend, q, kv = functional.scaled_dot_product_attention, random(2, 4, 9, 12), random(2, 2, 70, 12)
    gqa, holes = {"enable_gqa": True}, torch.rand(9, 70) < 0.5
    holes[3] = False
    last = random(2, 8, 5, 6).to(memory_format=torch.channels_last)
    for function, arguments, options, order, fewest in [
        (attend, [q, kv, random(2, 2, 70, 24), holes], gqa, 1, 2),
        (attend, [q, kv, kv, torch.randn(2, 1, 1, 70)], gqa, 1, 2),
        (attend, [q, kv, kv, random(9, 70)], gqa, 1, 0),
        (lambda x: attend(x, x, x, is_causal=True), [random(1, 2, 8, 20).mT], {}, 1, 2),
        (lambda x: attend(x, x, x), [random(1, 2, 5, 8)], {}, 2, 1),
        (attend_with_other_strides, [random(1, 2, 5, 8) for _ in range(3)], {}, 1, 2),
        (torch.func.vmap(lambda x: attend(x, x, x)), [random(2, 1, 2, 5, 8)], {}, 1, 0),
        (functional.conv2d, [last, random(16, 8, 3, 3), random(16)], {"padding": 1}, 1, 3),
        (functional.conv2d, [random(2, 3, 7, 6), random(4, 3, 3, 2)], {"stride": 2}, 2, 5),
        (functional.conv3d, [random(1, 2, 3, 3, 3), random(2, 2, 2, 2, 2)], {}, 1, 0),
    ]:
        calls.clear()
        compare(function, arguments, options, order)
        assert calls.total() >= fewest and bool(calls) == bool(fewest), (function, options, calls)

    calls.clear()
    with torch.inference_mode():
        assert_close(attend(q, q, q), attend(*[q.double()] * 3).float())
    with torch.autocast(DEVICE, torch.bfloat16):
        assert attend(q, q, q).dtype == torch.bfloat16
    assert_close(torch.compile(attend, backend="aot_eager", fullgraph=True)(q, q, q), attend(q, q, q))
    assert calls == {"attend": 3}

    out = attend(q, q, q)
    zeros = torch._efficientzerotensor(out.shape, device=DEVICE)  # these have no memory
    assert not torch.autograd.grad(out, q, zeros)[0].any()

    x, padding = random(2, 4, 40, 8), torch.ones(2, 1, 1, 40, dtype=torch.bool, device=DEVICE)
    out = attend(x, x, x, padding.expand(2, 4, 40, 40))
    assert out.grad_fn.saved_tensors[4].untyped_storage().nbytes() == 4 * padding.numel()
    calls.clear()
    with torch.no_grad():
        attend(x, x, x, random(40, 40))
    assert calls == {"attend": 1}

    x, weight = random(1, 2, 5, 5).bfloat16(), random(3, 2, 3, 3).bfloat16()
    with assert_raises(RuntimeError, "non-positive groups"):
        functional.conv2d(x, weight, groups=0)
    backward = partial(
        torch.ops.aten.convolution_backward, random(1, 3, 2, 2).bfloat16(), x, weight, [3], [2], [0], [1]
    )
    with assert_raises(RuntimeError, "output_padding is not supported"):
        backward(False, [1], 1, [True] * 3)
    with torch.autocast(DEVICE):
        assert [each.dtype for each in backward(False, [0], 1, [True] * 3)] == [torch.bfloat16] * 3

    a, b = (torch.randint(-128, 128, shape, dtype=torch.int8, device=DEVICE) for shape in [(40, 48), (48, 72)])
    for left, right in [(a, b), (a, b.T.contiguous().T), (b.T, a.T), (a[:17, ::2], b[::2, 3:11])]:
        assert torch._int_mm(left, right).cpu().equal(left.cpu().int() @ right.cpu().int())
    assert calls["multiply"] == 4
    with assert_raises(RuntimeError, "needs to match"):
        torch._int_mm(a, a)
    if DEVICE == "cuda":
        with assert_raises(RuntimeError, "greater than 16"):
            torch._int_mm(a[:16], b)
    print("ok other cases")


def large_scores():
    """However large the scores, a query's weights add up to 1, and so does the gradient that it gives the values."""
    for dtype, size in itertools.product(ERRORS, (30, 3e3, 6e4)):
        q, k = ((torch.rand(1, 4, tokens, 64) * size).to(DEVICE, dtype) for tokens in (1, 200))
        v = torch.ones_like(k, requires_grad=True)
        calls.clear()
        result = functional.scaled_dot_product_attention(q, k, v)
        result.sum().backward()
        assert calls["attend"] == 1
        for ones in (result, v.grad.float().sum(2)):
            assert_close(ones, torch.ones_like(ones), atol=max(ERRORS[dtype], 1e-4), rtol=0)
    print("ok large scores")


def traces():
    """A trace has to hold the operator, and not what the package does for it."""
    for function, shapes in [
        (functional.conv1d, [(2, 3, 7), (4, 3, 2)]),
        (functional.conv2d, [(2, 3, 7, 6), (4, 3, 3, 2), (4,)]),
        (functional.conv_transpose2d, [(2, 3, 3, 3), (3, 4, 3, 2), (4,)]),
        (functional.scaled_dot_product_attention, [(1, 2, 5, 8)] * 3),
    ]:
        examples, others = ([random(*shape) for shape in shapes] for _ in range(2))
        with torch.backends.mkldnn.flags(enabled=False):
            traced = torch.jit.trace(lambda *x, function=function: function(*x), examples, check_trace=False)
            calls.clear()
            got = traced(*others)
            assert calls.total() == 1, function
            assert_close(got, function(*others))
    print("ok traces")


@torch.no_grad()
def fast_path():
    """In evaluation, these modules call an operator of their own."""
    layer = torch.nn.TransformerEncoderLayer(24, 2, 16, batch_first=True)
    encoder, x = torch.nn.TransformerEncoder(layer, 1).to(DEVICE).eval(), random(3, 5, 24)
    padding = (torch.arange(5) >= torch.tensor([[4], [2], [3]])).to(DEVICE)
    later = torch.ones(5, 5, dtype=torch.bool, device=DEVICE).triu(1)
    for use, wanted in [
        (lambda model, x: model(x), 1),
        (lambda model, x: model(x, later), 1),
        (lambda model, x: model(x, later, padding), 1),
        (lambda model, x: model(x, None, padding), 1),  # makes a nested tensor
        (lambda model, x: model.layers[0](x, None, padding), 1),
        (lambda model, x: model.layers[0].self_attn(x, x, x, need_weights=False)[0], 1),
        (lambda model, x: model.layers[0].self_attn(x, x, x)[1], 0),
    ]:
        calls.clear()
        got = use(encoder.float(), x)
        assert_close(got, use(encoder.double(), x.double()).float())
        assert calls["attend"] == wanted
    print("ok fast path")


if __name__ == "__main__":
    Gpu.launch = counted(Gpu.launch)
    if DEVICE == "cpu":
        registration = tiled_torch.register(CopyingGpu())
    for name in sys.argv[1:]:
        globals()[name]()
