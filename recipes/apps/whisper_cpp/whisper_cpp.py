"""whisper-server on the GPU gives the transcript of whisper-cli on the CPU. The model is OpenAI's (Apache-2.0)."""

import struct
import subprocess
import sys
from pathlib import Path

from servers import fetch, serving
from weights import as_f16, download, read_safetensors

NAMES = {
    "model.": "",
    "layers": "blocks",
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "final_layer_norm": "mlp_ln",
    "_layer_norm": "_ln",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    **{f"{each[0]}_proj": each for each in ("query", "key", "value")},
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
}


def write_model(path, source):
    """whisper.cpp's empty model has the sizes, the filters and the vocabulary, and the weights follow those."""
    parts = [(source / "models/for-tests-ggml-tiny.bin").read_bytes()]
    for name, tensor in read_safetensors(download("openai/whisper-tiny", "model.safetensors")):
        for theirs, ours in NAMES.items():
            name = name.replace(theirs, ours)
        is_half = len(tensor.shape) > 1 and name.endswith("weight")
        shape = [*tensor.shape, 1] if "conv" in name and not is_half else tensor.shape
        parts += [struct.pack(f"<{3 + len(shape)}i", len(shape), len(name), is_half, *reversed(shape)), name.encode()]
        parts.append(as_f16(memoryview(tensor.data).cast("f")) if is_half else tensor.data)
    path.write_bytes(b"".join(parts))


source = Path(sys.argv[1])
sample = source / "samples/jfk.wav"
write_model(Path("tiny.bin"), source)
# Greedy, and with a window of 15 seconds. In a shorter one the model repeats itself, on the CPU too.
options = ["-m", "tiny.bin", "--beam-size", "1", "--best-of", "1", "--no-timestamps", "--audio-ctx", "768"]

fields = {b'"response_format"': b"text", b'"file"; filename="jfk.wav"': sample.read_bytes()}
form = b"".join(b"--part\r\nContent-Disposition: form-data; name=%s\r\n\r\n%s\r\n" % each for each in fields.items())
for attention in ("--flash-attn", "--no-flash-attn"):
    expected = subprocess.check_output(["whisper-cli", "--no-gpu", attention, *options, sample], text=True).strip()
    assert "ask not what your country can do for you" in expected
    with serving(["whisper-server", "--port", "{port}", attention, *options], "/health") as url:
        found = fetch(f"{url}/inference", form + b"--part--\r\n", "multipart/form-data; boundary=part").decode().strip()
    print(f"CPU: {expected}\nGPU: {found}")
    assert "using ROCm0 backend" in Path("whisper-server.log").read_text()
    assert found == expected
