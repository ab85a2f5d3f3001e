"""Compares what the module and the command say of the GPUs with the compute driver's own list."""

import json
import os
import subprocess
from pathlib import Path

import amdsmi


def properties(folder):
    return {name: int(value) for name, value in map(str.split, (folder / "properties").read_text().splitlines())}


def amd_smi(*arguments):
    command = [f"{os.environ['ROCM_PATH']}/bin/amd-smi", *arguments]
    return subprocess.check_output(command, env=os.environ | {"PATH": "/usr/bin:/bin"}, text=True)


nodes = Path("/sys/class/kfd/kfd/topology/nodes").iterdir()
device_ids = {}
for gpu in (node for node in map(properties, nodes) if node["simd_count"]):
    bus, slot = divmod(gpu["location_id"], 256)
    device_ids[f"{gpu.get('domain', 0):04x}:{bus:02x}:{slot >> 3:02x}.{slot & 7}"] = gpu["device_id"]
assert device_ids

amdsmi.amdsmi_init()
handles = {amdsmi.amdsmi_get_gpu_device_bdf(handle): handle for handle in amdsmi.amdsmi_get_processor_handles()}
assert {address: amdsmi.amdsmi_get_gpu_id(handle) for address, handle in handles.items()} == device_ids
assert all(amdsmi.amdsmi_get_gpu_memory_total(each, amdsmi.AmdSmiMemoryType.VRAM) for each in handles.values())
amdsmi.amdsmi_shut_down()

addresses = [gpu["bdf"] for gpu in json.loads(amd_smi("list", "--json"))]
chips = [int(gpu["asic"]["device_id"], 16) for gpu in json.loads(amd_smi("static", "--asic", "--json"))]
assert dict(zip(addresses, chips, strict=True)) == device_ids, (addresses, chips)
assert f"BDF: {addresses[0]}" in amd_smi("list")
