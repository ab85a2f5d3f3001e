"""sd-server on the GPU draws what sd-cli draws on the CPU, in one step of a small Flux with made-up weights."""

import base64
import json
import os
import statistics
import struct
import subprocess
import zlib
from pathlib import Path

from flux import HIDDEN, PARTS, layer, write_model
from servers import fetch, serving
from weights import write_safetensors

SIZE = 64


def pixels(png):
    """Of an RGB image with one data chunk, as stb writes it."""
    start = png.index(b"IDAT")
    data, width = zlib.decompress(png[start + 4 :][: struct.unpack_from(">I", png, start - 4)[0]]), 3 * SIZE
    rows = [[0] * (3 + width)]
    for kind, *filtered in (data[i : i + width + 1] for i in range(0, len(data), width + 1)):
        row = [0, 0, 0]
        for corner, up, value in zip(rows[-1], rows[-1][3:], filtered, strict=False):
            left = row[-3]
            paeth = min((abs(left + up - corner - each), i, each) for i, each in enumerate((left, up, corner)))[2]
            row.append((value + (0, left, up, (left + up) // 2, paeth)[kind]) % 256)
        rows.append(row)
    return [value for row in rows[1:] for value in row[3:]]


def on_cpu(model):
    command = ["sd-cli", "--diffusion-model", model, *PARTS, "-p", "x", "-o", "cpu.png"]
    command += ["-W", str(SIZE), "-H", str(SIZE), "--steps", "1", "--cfg-scale", "1", "--seed", "1"]
    subprocess.run(command, env=os.environ | {"ROCR_VISIBLE_DEVICES": "-1"}, check=True)
    return pixels(Path("cpu.png").read_bytes())


def distance(one, other):
    return statistics.mean(abs(a - b) for a, b in zip(one, other, strict=True))


model = write_model()
write_safetensors("other.safetensors", model | layer("double_blocks.0.img_attn.qkv", 3 * HIDDEN, HIDDEN))
no_encoder = ["sd-cli", "--diffusion-model", "flux.safetensors", "--taesd", "tae.safetensors", "-p", "x"]
refused = subprocess.run(no_encoder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
assert refused.returncode == 1 and "needs a text encoder" in refused.stdout, refused.stdout

expected = on_cpu("flux.safetensors")
# How much one layer of the step matters, which shows that the bound below means something.
sensitivity = distance(expected, on_cpu("other.safetensors"))

request = {"prompt": "x", "width": SIZE, "height": SIZE, "steps": 1, "cfg_scale": 1, "seed": 1}
server = ["sd-server", "-v", "--listen-port", "{port}", "--diffusion-model", "flux.safetensors"]
for options in ([], ["--diffusion-fa"]):
    with serving([*server, *PARTS, *options], "/v1/models") as url:
        found = pixels(base64.b64decode(json.loads(fetch(f"{url}/sdapi/v1/txt2img", request))["images"][0]))
    print(f"Mean difference, of 255: {distance(found, expected):.2f}, and {sensitivity:.2f} with one layer changed")
    assert "(VRAM)" in Path("sd-server.log").read_text()
    assert distance(found, expected) < sensitivity / 5
