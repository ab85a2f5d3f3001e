"""Run by the SDK's Python: one convolution on a GPU, compared with the CPU's."""

import sys

import torch

torch.manual_seed(0)
image, weights = torch.rand(1, 3, 16, 16), torch.rand(4, 3, 3, 3)
device = f"cuda:{sys.argv[1]}"
on_gpu = torch.conv2d(image.to(device), weights.to(device)).cpu()
sys.exit(None if torch.allclose(on_gpu, torch.conv2d(image, weights), rtol=1e-3) else "wrong result")
