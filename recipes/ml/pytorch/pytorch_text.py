"""distilgpt2 (Apache-2.0) goes on with a text on the GPU as it does on the CPU."""

from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from weights import download

for file in ("config.json", "model.safetensors", "tokenizer.json"):
    Path(file).write_bytes(download("distilbert/distilgpt2", file))
tokenizer = AutoTokenizer.from_pretrained(".")


def generate(device, dtype):
    model = AutoModelForCausalLM.from_pretrained(".", dtype=dtype).to(device)
    prompt = tokenizer("One, two, three, four,", return_tensors="pt").to(device)
    output = model.generate(**prompt, max_new_tokens=4, output_logits=True, return_dict_in_generate=True)
    return tokenizer.decode(output.sequences[0]), torch.cat(output.logits).float().softmax(1).cpu()


expected, right = generate("cpu", torch.float32)
assert "four, five, six" in expected
for dtype, bound in ((torch.float32, 1e-4), (torch.float16, 2e-2)):
    text, probabilities = generate("cuda", dtype)
    error = (probabilities - right).abs().max().item()
    print(f"{dtype}: {text!r}, with probabilities within {error:.2g} of the CPU's")
    assert text == expected and error < bound
