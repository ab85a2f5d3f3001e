"""Two processes train one model through the `nccl` back end, each on a GPU and half of the batch, as the CPU does."""

import copy
import os
import sys

import torch

if not torch.distributed.is_nccl_available():
    print("it needs RCCL")
    sys.exit(77)

rank = int(os.environ["RANK"])
torch.cuda.set_device(rank)
torch.distributed.init_process_group("nccl", f"file://{os.environ['BUILD_DIR']}/meeting", rank=rank, world_size=2)
torch.manual_seed(0)
right = torch.nn.Sequential(torch.nn.Linear(16, 32), torch.nn.GELU(), torch.nn.Linear(32, 4))
model, inputs = torch.nn.parallel.DistributedDataParallel(copy.deepcopy(right).cuda()), torch.randn(2, 8, 16)
model(inputs[rank].cuda()).square().mean().backward()
right(inputs).square().mean().backward()
for got, expected in zip(model.parameters(), right.parameters(), strict=True):
    torch.testing.assert_close(got.grad.cpu(), expected.grad)
torch.distributed.destroy_process_group()
