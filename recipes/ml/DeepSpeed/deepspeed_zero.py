"""`deepspeed.initialize` takes ZeRO-2 steps on the back end that it chooses, which agree with PyTorch's on the CPU."""

import copy

import deepspeed
import torch

torch.manual_seed(0)
right = torch.nn.Sequential(torch.nn.Linear(16, 32), torch.nn.GELU(), torch.nn.Linear(32, 4))
model, settings = copy.deepcopy(right), {"lr": 0.01, "weight_decay": 0.1}
config = {"train_batch_size": 8, "gradient_clipping": 0.0, "zero_optimization": {"stage": 2}}
config["optimizer"] = {"type": "AdamW", "params": settings}
engine, *_ = deepspeed.initialize(model=model, model_parameters=model.parameters(), config=config)
assert type(engine.basic_optimizer).__name__ == "FusedAdam"
optimizer = torch.optim.AdamW(right.parameters(), **settings)
for inputs in torch.randn(3, 8, 16):
    engine.backward(engine(inputs.to(engine.device)).square().mean())
    engine.step()
    optimizer.zero_grad()
    right(inputs).square().mean().backward()
    optimizer.step()
torch.testing.assert_close(model.state_dict(), right.state_dict(), atol=1e-4, rtol=0, check_device=False)
