"""One DeepSpeed step with its fused Adam, or with `cpu` its CPU Adam, compared with PyTorch's own AdamW."""

import copy
import sys
import tempfile

import torch

device = sys.argv[1] if len(sys.argv) > 1 else "cuda"
if device != "cpu" and not torch.cuda.is_available():
    sys.exit("No usable GPU was found. `babs doctor` says why.")

import deepspeed  # noqa: E402 - after the check, because it looks for the GPU on import

torch.manual_seed(0)
model = torch.nn.Linear(32, 4).to(device)
reference, inputs = copy.deepcopy(model), torch.randn(8, 32, device=device)
settings = {"lr": 0.01, "weight_decay": 0.0}


def step(network: torch.nn.Module, optimizer: torch.optim.Optimizer) -> None:
    network(inputs).square().mean().backward()
    optimizer.step()


def step_through_the_engine() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # One process, which needs no launcher.
        torch.distributed.init_process_group("gloo", f"file://{folder}/meeting", rank=0, world_size=1)
        config = {"train_batch_size": 8, "gradient_clipping": 0.0, "optimizer": {"type": "AdamW", "params": settings}}
        engine, *_ = deepspeed.initialize(model=model, model_parameters=model.parameters(), config=config)
        engine.backward(engine(inputs).square().mean())
        engine.step()
        torch.distributed.destroy_process_group()


step(reference, torch.optim.AdamW(reference.parameters(), **settings))
if device == "cpu":
    step(model, deepspeed.ops.adam.DeepSpeedCPUAdam(model.parameters(), **settings))
else:
    step_through_the_engine()

if not torch.allclose(model.weight, reference.weight, atol=1e-5):
    sys.exit("DeepSpeed's step differs from PyTorch's. Run `babs doctor`.")
print(f"A DeepSpeed step on {device} gave the right result.")
