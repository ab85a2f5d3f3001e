"""Run by the Python that has torch, so it imports nothing of ours. Each answer is one line of JSON.

It first describes its GPUs. Then it times each case that arrives on standard input.
"""

import json
import os
import platform
import sys
import time
from typing import Any

import torch
import torchvision


def describe() -> dict[str, Any]:
    gpus = []
    for index in range(torch.cuda.device_count()):
        gpu = torch.cuda.get_device_properties(index)
        target = gpu.gcnArchName.partition(":")[0] if torch.version.hip else f"sm_{gpu.major}{gpu.minor}"
        is_built = not torch.version.hip or target in [name.partition(":")[0] for name in torch.cuda.get_arch_list()]
        gpus.append({"index": index, "name": gpu.name, "target": target, "memory": gpu.total_memory, "built": is_built})
    versions = {"python": platform.python_version(), "torch": torch.__version__, "torchvision": torchvision.__version__}
    versions |= {"hip": torch.version.hip, "cuda": torch.version.cuda}
    models = torchvision.models.list_models(torchvision.models)
    return {"gpus": gpus, "cpu_threads": torch.get_num_threads(), "versions": versions, "models": models}


def time_steps(case: dict[str, Any]) -> list[float]:
    gpus, is_training = case["gpus"], case["mode"] == "training"
    device, kind = f"cuda:{gpus[0]}" if gpus else "cpu", getattr(torch, case["precision"])
    torch.manual_seed(0)
    count, side = case["batch_size"] * max(1, len(gpus)), case["image_size"]
    images = torch.randn(count, 3, side, side, device=device, dtype=kind)
    labels = torch.randint(1000, (count,), device=device)
    model = torchvision.models.get_model(case["model"], weights=None).to(device, kind).train(is_training)
    model = torch.nn.DataParallel(model, gpus) if len(gpus) > 1 else model
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-5)

    def now() -> float:
        for gpu in gpus:
            torch.cuda.synchronize(gpu)
        return time.perf_counter()

    def step() -> float:
        start = now()
        with torch.set_grad_enabled(is_training):
            output = model(images)
        if is_training:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(output, labels).backward()
            optimizer.step()
        return (now() - start) * 1000

    return [step() for _ in range(case["warm_up"] + case["steps"])][case["warm_up"] :]


def attempt(case: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"status": "ok", "milliseconds": time_steps(case)}
    except Exception as error:  # whatever one model does, the run goes on
        is_memory = "out of memory" in str(error) or "can't allocate memory" in str(error)
        return {"status": "out-of-memory" if is_memory else "failed", "error": str(error).strip().partition("\n")[0]}


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # libraries print what they like
    print(json.dumps(describe()), file=answers, flush=True)
    for line in sys.stdin:
        print(json.dumps(attempt(json.loads(line))), file=answers, flush=True)
        torch.cuda.empty_cache()
