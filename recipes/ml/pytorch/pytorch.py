"""Each kind of library that PyTorch calls, and a backward pass, on the GPU and on the CPU."""

import copy
import warnings

import torch

warnings.filterwarnings("error", ".*not compiled with")
torch.manual_seed(0)
x = torch.randn(48, 48) + 20 * torch.eye(48)
for function in (
    lambda x: x @ x.T,
    lambda x: x.softmax(1).cumsum(0),
    lambda x: x.flatten().softmax(0) * 100,  # a long row takes every wave of a workgroup
    lambda x: torch.nn.functional.scaled_dot_product_attention(*[x.view(1, 2, 24, 48) / 10] * 3),
    lambda x: x.sort().values,
    lambda x: torch.fft.fft(x * 1j),
    lambda x: torch.fft.rfft(x),
    lambda x: torch.linalg.solve(x, x.T),
    lambda x: torch.sparse.mm(x.relu().to_sparse(), x),
):
    torch.testing.assert_close(function(x.cuda()).cpu(), function(x), atol=1e-3, rtol=1e-4)

# The sweep of operators has no sample of these.
sparse, dense = x.relu().to_sparse_csr(), torch.randn(48, 48, dtype=torch.complex64)
for device in ("cpu", "cuda"):
    product = sparse.to(device, dense.dtype) @ dense.to(device).mH
    torch.testing.assert_close(product.cpu(), x.relu().to(dense.dtype) @ dense.mH, atol=1e-3, rtol=1e-4)
    product = torch.addmm((x * torch.nan).to(device), sparse.to(device), x.to(device), beta=0)
    torch.testing.assert_close(product.cpu(), x.relu() @ x, atol=1e-3, rtol=1e-4)

layers = [torch.nn.Conv2d(1, 4, 3), torch.nn.BatchNorm2d(4), torch.nn.GELU(), torch.nn.Flatten()]
on_cpu = torch.nn.Sequential(*layers, torch.nn.Linear(4 * 6 * 6, 2))
on_gpu, images = copy.deepcopy(on_cpu).cuda(), torch.randn(8, 1, 8, 8)
on_cpu(images).square().mean().backward()
on_gpu(images.cuda()).square().mean().backward()
for got, right in zip(on_gpu.parameters(), on_cpu.parameters(), strict=True):
    torch.testing.assert_close(got.grad.cpu(), right.grad, atol=1e-4, rtol=1e-3)
