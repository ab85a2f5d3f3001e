"""torch.profiler lists the GPU's kernels and copies with their times, and so does the trace that it exports."""

import json
from pathlib import Path

import torch
from torch.autograd import DeviceType
from torch.profiler import ProfilerActivity, profile, supported_activities

assert ProfilerActivity.CUDA in supported_activities()
numbers = torch.linspace(0, 1, 1 << 16)

# The second profile reuses the tracer, and must hold nothing of the first.
for operator, other in (("sigmoid", "tanh"), ("tanh", "sigmoid")):
    with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) as profiler:
        result = getattr(numbers.cuda(), operator)().cpu()
    torch.testing.assert_close(result, getattr(numbers, operator)())

    rows = profiler.key_averages()
    print(rows.table(sort_by="self_device_time_total", row_limit=8))
    times = {row.key: row.device_time_total for row in rows if row.device_type == DeviceType.CUDA}
    [kernel] = [name for name in times if f"{operator}_kernel" in name]
    copies = [name for name in times if name.startswith("Memcpy")]
    assert copies and all(times[name] > 0 for name in [kernel, *copies]), times
    assert not any(other in name for name in times), times
    [call] = [row for row in rows if row.key == f"aten::{operator}"]
    assert call.device_time_total > 0, "the kernel's time is not counted for the operator that launched it"

    profiler.export_chrome_trace("trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    traced = {(event["cat"], event["name"]) for event in events if event.get("dur", 0) > 0}
    assert {("kernel", kernel), *(("gpu_memcpy", name) for name in copies)} <= traced, traced
