"""The fast path of nn.MultiheadAttention and nn.TransformerEncoder, whose own kernel keeps every score in memory."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import linear, scaled_dot_product_attention

from tiled_torch import attention
from tiled_torch.library import FLOAT_TYPES, Gpu

FOR_ALL_BATCHES, FOR_KEYS, FOR_ALL_SCORES = range(3)  # the types of mask


class Call(NamedTuple):
    x: Tensor
    key: Tensor
    value: Tensor
    width: int
    heads: int
    in_weight: Tensor
    in_bias: Tensor
    out_weight: Tensor
    out_bias: Tensor
    mask: Tensor | None = None  # hides the scores where it is not zero
    need_weights: bool = True
    average_weights: bool = True
    mask_type: int | None = None


def attend(gpu: Gpu, keys: torch._C.DispatchKeySet, *arguments: Any) -> Any:
    call = Call(*arguments)
    if call.x.device.type != gpu.key.lower() or not _fits(call):
        plain = torch.ops.aten._native_multi_head_attention.default
        return plain.redispatch(keys.remove(torch._C.DispatchKey.BackendSelect), *arguments)
    if call.x.is_nested:
        sizes, padded = call.x._nested_tensor_size(), call.x.to_padded_tensor(0)
        seen = (torch.arange(padded.shape[1], device="cpu") < sizes[:, :1]).to(padded.device)
        return torch._nested_from_padded(_attend(call, padded, seen[:, None, None]), sizes), None
    if call.mask is None:
        return _attend(call, call.x, None), None
    seen = attention.unexpanded(call.mask) == 0
    return _attend(call, call.x, seen[:, None, None] if call.mask_type == FOR_KEYS else seen), None


def _fits(call: Call) -> bool:
    x, width, heads = call.x, call.width, call.heads
    if call.need_weights or not (x is call.key is call.value) or not attention.is_enabled():
        return False
    if x.dtype not in FLOAT_TYPES or x.dim() != 3 or not x.numel() or x.size(2) != width:
        return False
    if heads < 1 or width % heads or width // heads > attention.MOST_WIDTH:
        return False
    if (call.in_weight.shape, call.in_bias.shape) != ((3 * width, width), (3 * width,)):
        return False
    if call.mask is None or x.is_nested:
        return call.mask is None
    batches, tokens = x.shape[:2]
    shapes: dict[int | None, tuple[int, ...]] = {
        FOR_ALL_BATCHES: (tokens, tokens),
        FOR_KEYS: (batches, tokens),
        FOR_ALL_SCORES: (batches, heads, tokens, tokens),
    }
    return bool(call.mask.shape == shapes.get(call.mask_type))


def _attend(call: Call, x: Tensor, seen: Tensor | None) -> Tensor:
    q, k, v = linear(x, call.in_weight, call.in_bias).unflatten(2, (3, call.heads, -1)).permute(2, 0, 3, 1, 4)
    out = scaled_dot_product_attention(q, k, v, seen)
    return linear(out.transpose(1, 2).flatten(2), call.out_weight, call.out_bias)
