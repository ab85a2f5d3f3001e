"""Public models' weights, and the safetensors format, with no package beyond Python's own."""

import json
import os
import struct
import sys
import urllib.request
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

SKIPPED = 77


@dataclass
class Tensor:
    dtype: str
    shape: list[int]
    data: bytes


def download(model, file):
    """Skips the test where the model cannot be had."""
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    try:
        with urllib.request.urlopen(f"{hub}/{model}/resolve/main/{file}", timeout=300) as response:
            return response.read()
    except (OSError, HTTPException) as error:
        print(f"{model} cannot be downloaded: {error}")
        sys.exit(SKIPPED)


def read_safetensors(content):
    start = 8 + int.from_bytes(content[:8], "little")
    for name, entry in json.loads(content[8:start]).items():
        if name != "__metadata__":
            begin, end = entry["data_offsets"]
            yield name, Tensor(entry["dtype"], entry["shape"], content[start + begin : start + end])


def write_safetensors(path, tensors):
    entries, end = {}, 0
    for name, tensor in tensors.items():
        entries[name] = {"dtype": tensor.dtype, "shape": tensor.shape, "data_offsets": [end, end + len(tensor.data)]}
        end += len(tensor.data)
    header = json.dumps(entries).encode()
    Path(path).write_bytes(b"".join([struct.pack("<Q", len(header)), header, *(t.data for t in tensors.values())]))


def as_f16(values):
    return struct.pack(f"<{len(values)}e", *values)
