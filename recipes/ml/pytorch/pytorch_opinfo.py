"""Runs an operator from PyTorch's own list (OpInfo) on a device and on the CPU, and compares the results."""

import os
import unittest
import warnings
from types import SimpleNamespace

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

os.environ |= {"PYTORCH_TEST_WITH_ROCM": "1" if torch.version.hip else "0", "PYTORCH_TEST_WITH_SLOW": "1"}

from torch.testing._internal import common_methods_invocations as upstream  # it reads those variables
from torch.testing._internal.opinfo.definitions import linalg

linalg.has_cusolver = lambda: True  # otherwise lstsq gets only the square matrices that MAGMA can solve
warnings.simplefilter("ignore")
torch.set_num_threads(1)

LISTS = ["op_db", *(f"foreach_{kind}_op_db" for kind in ("unary", "binary", "pointwise", "reduce", "other"))]
OPERATORS = {op.full_name: op for name in LISTS for op in getattr(upstream, name)}
TOLERANCE = 1e-3  # as in upstream's comparison with the CPU
WIDER = {torch.float16: torch.float64, torch.bfloat16: torch.float64, torch.float32: torch.float64}
WIDER |= {torch.complex32: torch.complex128, torch.complex64: torch.complex128}

# Outside training, only CUDA fills the other results.
FIRST_RESULT_ONLY = ["native_batch_norm", "_native_batch_norm_legit"]
EMPTY = ["empty", "empty_like", "empty_permuted", "empty_strided", "new_empty", "new_empty_strided"]
UNDEFINED = dict.fromkeys(EMPTY, "its values are undefined") | {"mode": "it may choose any of the most common values"}


class RandomDraws(TorchDispatchMode):
    """Notices whether the CPU draws random numbers. Upstream's wrappers restore the generator afterwards."""

    seen = False

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        before = torch.get_rng_state()
        result = function(*args, **kwargs or {})
        self.seen |= not before.equal(torch.get_rng_state())
        return result


def decorated(op, device, dtype, *test):
    """Returns an empty test with the decorators that upstream gives that test of the operator."""

    def function(case): ...

    for decorator in op.get_decorators(*test, device, dtype, {}):
        function = decorator(function)
    return function


def upstreams_reason_to_skip(op, device, dtype):
    """Says why upstream runs no test of the operator on the device, even with MAGMA."""
    case = SimpleNamespace(device_type=device, no_magma=False, has_cudnn=lambda: False)
    try:
        decorated(op, device, dtype, "", "")(case)
    except unittest.SkipTest as skip:
        return str(skip)
    return ""


def tolerances(op, device, dtype):
    test = decorated(op, device, dtype, "TestCommon", "test_compare_cpu")
    precision = getattr(test, "precision_overrides", {}).get(dtype, 0)
    atol, rtol = getattr(test, "tolerance_overrides", {}).get(dtype, (precision, 0))
    return max(atol, TOLERANCE), max(rtol, TOLERANCE)


def copy_to_cpu(value):
    if isinstance(value, torch.device | str) and str(value).startswith("cuda"):
        return "cpu"
    if not isinstance(value, torch.Tensor):
        return value
    if value.layout != torch.strided or value.is_conj() or value.is_neg():
        copy = value.detach().to("cpu", copy=True)
    else:  # as_strided sees the whole storage
        storage = value.untyped_storage().cpu().clone()
        copy = torch.empty(0, dtype=value.dtype).set_(storage, value.storage_offset(), value.shape, value.stride())
    return copy.requires_grad_(value.requires_grad)


def widen(value):
    if isinstance(value, torch.Tensor):
        return value.detach().to(widen(value.dtype), copy=True).requires_grad_(value.requires_grad)
    return WIDER.get(value, value) if isinstance(value, torch.dtype) else value


def weighted_sum(results):
    """Returns a number that depends differently on each element of the results, and alike on every device."""
    total = 0
    for result in map(torch.Tensor.to_dense, results):
        parts = torch.view_as_real(result.resolve_conj()) if result.is_complex() else result
        weights = torch.rand(parts.shape, generator=torch.Generator().manual_seed(0)) + 0.5
        total = total + (parts * weights.to(parts.device, parts.dtype)).sum()
    return total


def evaluate(op, function, sample, arguments):
    """Returns the results, the gradients, and the arguments, which the call may have changed."""
    arguments = tree_map_only(torch.Tensor, lambda x: x.detach().requires_grad_(x.requires_grad), arguments)
    args, kwargs = arguments
    # These two remove what is not unique, such as the signs of eigenvectors.
    results = tree_leaves(sample.output_process_fn_grad(op.gradcheck_wrapper(function, *args, **kwargs)))
    if op.name in FIRST_RESULT_ONLY:
        results = results[:1]
    if op.name in EMPTY:  # to read them would be a mistake
        results = [x.detach().fill_(0) for x in results]
    inputs = [x for x in tree_leaves(arguments) if isinstance(x, torch.Tensor)]
    variables = [x for x in inputs if x.requires_grad]
    differentiable = [x for x in results if isinstance(x, torch.Tensor) and x.requires_grad]
    gradients = []
    if variables and differentiable:
        gradients = torch.autograd.grad(weighted_sum(differentiable), variables, allow_unused=True)
    parts = {"result": results, "gradient": gradients, "argument": inputs}
    values = {f"{part} {index}": x for part, values in parts.items() for index, x in enumerate(values)}
    return tree_map_only(torch.Tensor, lambda x: x.detach().cpu().to_dense(), values)


def forms(values):
    return {
        name: f"{x.dtype} {list(x.shape)}" if isinstance(x, torch.Tensor) else type(x) for name, x in values.items()
    }


def compare(actual, expected, atol, rtol, more_exactly):
    def assert_close(name, atol, rtol):
        options = {"atol": atol, "rtol": rtol, "equal_nan": True, "msg": lambda text: f"{name}: {text}"}
        torch.testing.assert_close(actual[name], expected[name], **options)

    for name, value in expected.items():
        if not isinstance(value, torch.Tensor):
            assert_close(name, atol, rtol)
        elif not (value.is_floating_point() or value.is_complex()):
            assert_close(name, 0, 0)
        else:
            try:
                assert_close(name, atol, rtol)
            except AssertionError:
                # Some samples are ill-conditioned, so the device may be off by ten times the CPU's rounding error.
                error = (widen(value) - more_exactly()[name]).abs().nan_to_num(0, 0, 0).max().item()
                assert_close(name, atol + 10 * error, rtol)


def check_sample(op, sample, device, dtype):
    """Raises an error if the device is wrong. Returns the reason if the values could not be compared."""
    arguments = ((sample.input, *sample.args), sample.kwargs)
    original = tree_map(copy_to_cpu, arguments)
    actual = evaluate(op, op.op, sample, arguments)
    reference = op.ref if op.name.startswith("jiterator") else op.op
    try:
        with RandomDraws() as draws:
            expected = evaluate(op, reference, sample, tree_map(copy_to_cpu, original))
    except RuntimeError as error:
        return f"the CPU cannot: {str(error).splitlines()[0]}"
    assert forms(actual) == forms(expected), f"{forms(actual)} is not {forms(expected)}"
    tensors = {name: x for name, x in expected.items() if isinstance(x, torch.Tensor)}
    if draws.seen:
        for name, value in tensors.items():  # the emulator's fresh memory holds NaNs
            assert value.isnan().any() or not actual[name].isnan().any(), f"{name} has a NaN"
        return "it is random"
    if op.name in UNDEFINED:
        return UNDEFINED[op.name]
    atol, rtol = tolerances(op, device, dtype)
    compare(actual, expected, atol, rtol, lambda: evaluate(op, reference, sample, tree_map(widen, original)))
    sizes = [x.numel() for name, x in tensors.items() if name.startswith("result")]
    return "its results are empty" if sizes and not any(sizes) else ""


def choose_dtype(op, device, preferred):
    supported = sorted(op.supported_dtypes(device), key=str)
    choices = [getattr(torch, preferred or "float32"), torch.complex64, torch.int64, *supported]
    return next((dtype for dtype in choices if dtype in supported), None)


def has_dtype(name, device, dtype):
    """Upstream lists every type for a _foreach operator, and expects errors where there is no kernel."""
    return getattr(torch, dtype) in OPERATORS[name].supported_dtypes(device) and not name.startswith("_foreach")


def runs_upstream(name, device, preferred):
    op = OPERATORS[name]
    dtype = choose_dtype(op, device, preferred)
    return dtype is not None and not upstreams_reason_to_skip(op, device, dtype)


def check(name, device, preferred, most):
    """Returns a verdict and its details, after at most that many samples, spread over all that there are."""
    op = OPERATORS[name]
    dtype = choose_dtype(op, device, preferred)
    if dtype is None or upstreams_reason_to_skip(op, device, dtype).startswith("Only runs on"):
        return "skipped", f"PyTorch does not have it for {device}"
    place = "cuda:0" if device == "cuda" else device  # as upstream names it; for plain "cuda", some samples are invalid
    if op.name.startswith("_foreach"):  # optimisers use these, without gradients; upstream's lists are long
        samples = list(op.sample_inputs(place, dtype, num_input_tensors=[9]))
        if op.name == "_foreach_sub":  # it refuses booleans on every device
            samples = [sample for sample in samples if bool not in map(type, tree_leaves(sample.args))]
    else:
        samples = list(op.sample_inputs(place, dtype, requires_grad=dtype in op.supported_backward_dtypes(device)))
    if not samples:
        return "skipped", "it has no samples"
    indices = range(len(samples))
    if len(samples) > most:  # a regular stride could miss every second value of an option
        indices = sorted(torch.randperm(len(samples), generator=torch.Generator().manual_seed(0))[:most].tolist())
    reasons = []
    for index in indices:
        try:
            reasons.append(check_sample(op, samples[index], device, dtype))
        except Exception as error:
            return "failed", f"{error}\nin {dtype} sample {index}: {samples[index].summary()}"
    if all(reasons):
        return "ran", "; ".join(sorted(set(reasons)))
    return "passed", f"{reasons.count('')} of {len(samples)} samples"
