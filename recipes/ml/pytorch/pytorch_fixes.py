"""The kernels that are patched, at sizes and layouts that PyTorch's own samples lack."""

import functools
import itertools

import torch
from torch.nn import functional
from torch.testing import assert_close


def results(function, inputs, device):
    """Returns the function's value and its gradients."""
    inputs = [each.to(device, copy=True).requires_grad_() for each in inputs]
    value = function(*inputs)
    weights = torch.arange(1, value.numel() + 1).cos().view(value.shape)
    return [each.cpu() for each in (value, *torch.autograd.grad(value, inputs, weights.to(value)))]


def compare(function, *inputs):
    on_gpu, on_cpu = results(function, inputs, "cuda"), results(function, inputs, "cpu")
    assert_close(on_gpu, on_cpu, **({} if on_cpu[0].dtype == torch.double else {"atol": 1e-3, "rtol": 1e-4}))


def channels_last(*shape):
    return torch.randn(shape).to(memory_format=torch.channels_last)


def test_group_norm():
    for shape in ((129, 40), (129, 40, 2, 2)):
        compare(lambda x, *affine: functional.group_norm(x, 2, *affine), torch.randn(shape), *torch.randn(2, 40))


def test_avg_pool():
    compare(lambda x: functional.avg_pool2d(x, 3, 1, 1), channels_last(2, 3, 4, 5))
    compare(lambda x: functional.avg_pool2d(x, (3, 5), 2, (1, 2), count_include_pad=False), channels_last(2, 3, 7, 8))


def test_max_pool():
    compare(lambda x: functional.max_pool2d(x, 2), channels_last(1, 2, 4, 4).fill_(-torch.inf))


def test_weight_norm():
    for columns in (5, 17):
        compare(lambda v, g: torch._weight_norm(v, g, 2), torch.randn(4, 3, columns), torch.randn(1, 1, columns))


def test_topk():
    compare(lambda x: x.topk(5).values, torch.randn(2, 21000))


def test_softmax():
    for function, length in itertools.product((torch.softmax, torch.log_softmax), (513, 543, 781, 1023)):
        compare(functools.partial(function, dim=1), torch.randn(3, length, dtype=torch.double))


def test_max_norm():
    indices = torch.randint(20, (8, 16))
    for weights, norm in itertools.product((torch.randn(20, 128), torch.randn(128, 20).T), (1, 2, 3, torch.inf)):
        on_gpu, on_cpu = weights.cuda(), weights.clone()
        for each in (on_gpu, on_cpu):
            functional.embedding(indices.to(each.device), each, max_norm=1, norm_type=norm)
        assert_close(on_gpu.cpu(), on_cpu)


def test_nearest():
    for mode, (old, new) in itertools.product(("nearest", "nearest-exact"), ((100, 30), (50, 60), (38, 30), (100, 60))):
        for others in ((), (2,), (2, 2)):
            resized = functools.partial(functional.interpolate, size=(*others, new), mode=mode)
            compare(resized, torch.randn(1, 2, *others, old))
        compare(functools.partial(functional.interpolate, scale_factor=1.2, mode=mode), channels_last(1, 4, 10, old))


def test_multi_margin_loss():
    compare(lambda x: 3 * functional.multi_margin_loss(x, torch.tensor([99], device=x.device)), torch.randn(1, 100))


def test_foreach():
    wide, narrow = torch.zeros(4).cuda(), torch.zeros(8, dtype=torch.bfloat16).cuda()
    torch._foreach_copy_([wide, narrow[:4]], [torch.ones(4).cuda()] * 2)
    assert wide.tolist() + narrow.tolist() == [1] * 8 + [0] * 4
    assert torch.stack(torch._foreach_max([-torch.ones(5).cuda(), -torch.ones(70000).cuda()])).tolist() == [-1, -1]


def test_embedding_bag():
    for device in ("cpu", "cuda"):
        weights, bags = torch.zeros(4, 1, device=device, requires_grad=True), torch.tensor([[1, 1, 3]], device=device)
        functional.embedding_bag(bags, weights, scale_grad_by_freq=True, mode="sum").backward()
        assert weights.grad.flatten().tolist() == [0, 1, 0, 1]


if __name__ == "__main__":
    torch.manual_seed(0)
    for name, test in list(globals().items()):
        if name.startswith("test_"):
            print(name, flush=True)
            test()
