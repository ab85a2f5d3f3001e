"""One DeepSpeed step with its fused Adam, compared with PyTorch's own AdamW."""

import copy
import sys
import tempfile

import torch

if not torch.cuda.is_available():
    sys.exit("No usable GPU was found. `babs doctor` says why.")

import deepspeed  # after the check, because it picks its back end on import

torch.manual_seed(0)
model = torch.nn.Linear(32, 4).cuda()
reference, inputs = copy.deepcopy(model), torch.randn(8, 32, device="cuda")
settings = {"lr": 0.01, "weight_decay": 0.0}

optimizer = torch.optim.AdamW(reference.parameters(), **settings)
reference(inputs).square().mean().backward()
optimizer.step()

with tempfile.TemporaryDirectory() as folder:
    # One process, and gloo, because the SDK has no RCCL.
    torch.distributed.init_process_group("gloo", f"file://{folder}/meeting", rank=0, world_size=1)
    config = {"train_batch_size": 8, "gradient_clipping": 0.0, "optimizer": {"type": "AdamW", "params": settings}}
    engine, *_ = deepspeed.initialize(model=model, model_parameters=model.parameters(), config=config)
    engine.backward(engine(inputs).square().mean())
    engine.step()
    torch.distributed.destroy_process_group()

if not torch.allclose(model.weight, reference.weight, atol=1e-5):
    sys.exit("DeepSpeed's step differs from PyTorch's. Run `babs doctor`.")
print("A DeepSpeed step gave the right result.")
