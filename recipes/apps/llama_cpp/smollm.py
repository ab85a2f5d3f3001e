"""Writes SmolLM2-135M-Instruct (Apache-2.0, by Hugging Face) as bf16.gguf. llama.cpp's converter would need PyTorch."""

import json
import struct
from pathlib import Path

from weights import download, read_safetensors

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
NAMES = {
    "model.embed_tokens": "token_embd",
    "model.norm": "output_norm",
    "model.layers": "blk",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.o_proj": "attn_output",
    **{f"self_attn.{each}_proj": f"attn_{each}" for each in "qkv"},
    **{f"mlp.{each}_proj": f"ffn_{each}" for each in ("gate", "up", "down")},
}
VALUE_TYPES = {int: 4, float: 6, bool: 7, str: 8, list: 9}
INT32, F32, BF16, ALIGNMENT = 5, 0, 30, 32


def encode(value):
    if isinstance(value, str):
        return struct.pack("<Q", len(value.encode())) + value.encode()
    if isinstance(value, list):
        kind = INT32 if isinstance(value[0], int) else VALUE_TYPES[str]
        return struct.pack("<IQ", kind, len(value)) + b"".join(map(encode, value))
    return struct.pack({int: "<I", float: "<f", bool: "?"}[type(value)], value)


def metadata(config):
    tokenizer = json.loads(download(MODEL, "tokenizer.json"))
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    return {
        "general.architecture": "llama",
        "llama.block_count": config["num_hidden_layers"],
        "llama.context_length": config["max_position_embeddings"],
        "llama.embedding_length": config["hidden_size"],
        "llama.feed_forward_length": config["intermediate_size"],
        "llama.attention.head_count": config["num_attention_heads"],
        "llama.attention.head_count_kv": config["num_key_value_heads"],
        "llama.attention.layer_norm_rms_epsilon": config["rms_norm_eps"],
        "llama.rope.freq_base": float(config["rope_theta"]),
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "smollm",
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.token_type": [3 if token in special else 1 for token in tokens],
        "tokenizer.ggml.merges": tokenizer["model"]["merges"],
        "tokenizer.ggml.bos_token_id": config["bos_token_id"],
        "tokenizer.ggml.eos_token_id": config["eos_token_id"],
        "tokenizer.ggml.add_bos_token": False,
        "tokenizer.chat_template": json.loads(download(MODEL, "tokenizer_config.json"))["chat_template"],
    }


def tensors(head_size):
    for name, tensor in read_safetensors(download(MODEL, "model.safetensors")):
        for theirs, ours in NAMES.items():
            name = name.replace(theirs, ours)
        data, row = tensor.data, 2 * tensor.shape[-1]
        if len(tensor.shape) == 1:  # bf16 is the upper half of f32
            yield name, tensor.shape, F32, b"".join(b"\0\0" + data[i : i + 2] for i in range(0, row, 2))
            continue
        if name.endswith(("attn_q.weight", "attn_k.weight")):  # llama.cpp rotates neighbours, not a head's two halves
            order = [i - i % head_size + i % head_size // 2 + i % 2 * head_size // 2 for i in range(tensor.shape[0])]
            data = b"".join(data[i * row : (i + 1) * row] for i in order)
        yield name, tensor.shape, BF16, data


def padded(data):
    return data + bytes(-len(data) % ALIGNMENT)


config = json.loads(download(MODEL, "config.json"))
keys, parts = metadata(config), list(tensors(config["hidden_size"] // config["num_attention_heads"]))
header, offset = b"GGUF" + struct.pack("<IQQ", 3, len(parts), len(keys)), 0
header += b"".join(encode(key) + encode(VALUE_TYPES[type(value)]) + encode(value) for key, value in keys.items())
for name, shape, kind, data in parts:
    header += encode(name) + struct.pack(f"<I{len(shape)}QIQ", len(shape), *reversed(shape), kind, offset)
    offset += len(padded(data))
Path("bf16.gguf").write_bytes(b"".join(map(padded, [header, *(data for *_, data in parts)])))
