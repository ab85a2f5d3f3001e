"""A small Flux with made-up weights."""

import math
import random

from weights import Tensor, as_f16, write_safetensors

HIDDEN, HEAD, CHANNELS = 256, 128, 64
PARTS = ["--taesd", "tae.safetensors", "--clip_l", "clip.safetensors", "--clip-on-cpu"]
random.seed(0)


def layer(name, *shape, bias=0.0):
    """Its weights keep the size of what passes through."""
    limit = math.sqrt(3 / math.prod(shape[1:]))
    weights = [random.uniform(-limit, limit) for _ in range(math.prod(shape))]
    tensors = {f"{name}.weight": Tensor("F16", list(shape), as_f16(weights))}
    return tensors if bias is None else tensors | {f"{name}.bias": Tensor("F16", [shape[0]], as_f16([bias] * shape[0]))}


def flux():
    h, single = HIDDEN, "single_blocks.0"
    linear = {"img_in": (h, 64), "txt_in": (h, 4096), "time_in.in_layer": (h, 256), "vector_in.in_layer": (h, 768)}
    linear |= {"time_in.out_layer": (h, h), "vector_in.out_layer": (h, h)}
    linear |= {f"{single}.modulation.lin": (3 * h, h), f"{single}.linear1": (7 * h, h), f"{single}.linear2": (h, 5 * h)}
    linear |= {"final_layer.adaLN_modulation.1": (2 * h, h), "final_layer.linear": (64, h)}
    for stream in ("double_blocks.0.img", "double_blocks.0.txt"):
        linear |= {f"{stream}_mod.lin": (6 * h, h), f"{stream}_attn.qkv": (3 * h, h), f"{stream}_attn.proj": (h, h)}
        linear |= {f"{stream}_mlp.0": (4 * h, h), f"{stream}_mlp.2": (h, 4 * h)}
    tensors = {}
    for name, shape in linear.items():
        tensors |= layer(name, *shape, bias=0.1)
    for block in (single, "double_blocks.0.img_attn", "double_blocks.0.txt_attn"):
        for norm in ("query_norm", "key_norm"):
            tensors[f"{block}.norm.{norm}.scale"] = Tensor("F16", [HEAD], as_f16([1] * HEAD))
    return tensors


def autoencoder():
    """TAESD's layers by their numbers: the first, the last, those beside a change of size, and residual blocks."""
    tensors = {}
    for half, inputs, outputs, last, resizing, blocks in (
        ("encoder", 3, 16, 14, (2, 6, 10), (1, 3, 4, 5, 7, 8, 9, 11, 12, 13)),
        ("decoder", 16, 3, 18, (6, 11, 16), (2, 3, 4, 7, 8, 9, 12, 13, 14, 17)),
    ):
        tensors |= layer(f"{half}.layers.0", CHANNELS, inputs, 3, 3)
        tensors |= layer(f"{half}.layers.{last}", outputs, CHANNELS, 3, 3, bias=0.5)
        for index in resizing:
            tensors |= layer(f"{half}.layers.{index}", CHANNELS, CHANNELS, 3, 3, bias=None)
        for name in (f"{half}.layers.{index}.conv.{step}" for index in blocks for step in (0, 2, 4)):
            tensors |= layer(name, CHANNELS, CHANNELS, 3, 3)
    return tensors


def text_encoder():
    """CLIP-L, whose size is fixed, with nothing but zeros. Without an encoder no step is taken."""
    width, biased = 768, {"final_layer_norm": [768]}
    for name in (f"encoder.layers.{index}" for index in range(12)):
        biased |= {f"{name}.self_attn.{part}_proj": [width, width] for part in ("q", "k", "v", "out")}
        biased |= {f"{name}.mlp.fc1": [4 * width, width], f"{name}.mlp.fc2": [width, 4 * width]}
        biased |= {f"{name}.layer_norm1": [width], f"{name}.layer_norm2": [width]}
    weights = biased | {"embeddings.token_embedding": [49408, width], "embeddings.position_embedding": [77, width]}
    shapes = {f"{name}.weight": shape for name, shape in weights.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in biased.items()}
    return {f"text_model.{name}": Tensor("F16", shape, bytes(2 * math.prod(shape))) for name, shape in shapes.items()}


def write_model():
    """Writes flux.safetensors and the files of PARTS, and returns the tensors of the first."""
    model = flux()
    write_safetensors("tae.safetensors", autoencoder())
    write_safetensors("clip.safetensors", text_encoder())
    write_safetensors("flux.safetensors", model)
    return model
