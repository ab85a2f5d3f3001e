"""scaled_dot_product_attention."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.nn.functional import pad

from tiled_torch.library import FLOAT_TYPES, Attention, AttentionGradients, Gpu

MOST_WIDTH, MOST_STRIDE, MOST_TOKENS = 256, 2**21, 2**28  # the last counts those of all heads


def attend(
    gpu: Gpu,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    mask = attn_mask
    if dropout_p or not _is_eager(q, k, v, mask) or not _fits(q, k, v, enable_gqa) or not _takes(mask, q, k, is_causal):
        plain = torch.ops.aten.scaled_dot_product_attention.default
        return plain.decompose(q, k, v, mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa)
    if mask is not None:
        if mask.dtype == torch.bool:
            mask = unexpanded(mask)
            mask = q.new_full(mask.shape, -torch.inf).masked_fill_(mask, 0)
        mask = mask.expand(*q.shape[:3], k.shape[2])
    scale = q.shape[3] ** -0.5 if scale is None else scale
    out = _Fused.apply(*map(_readable, (q, k, v)), mask, is_causal, scale, gpu)
    return out[..., : v.shape[3]].contiguous() if v.shape[3] % 8 else out


def is_enabled() -> bool:
    """The kernels stand for both of the fused back ends that sdpa_kernel can choose."""
    return bool(torch.backends.cuda.flash_sdp_enabled() or torch.backends.cuda.mem_efficient_sdp_enabled())


def unexpanded(mask: Tensor) -> Tensor:
    """Undoes `expand`, so that a converted mask is no larger than what the given one stores."""
    return mask[tuple(slice(None if stride else 1) for stride in mask.stride())]


def _is_eager(*tensors: Tensor | None) -> bool:
    """False where something traces or transforms the operators, since it would not see into the kernels."""
    if torch._C._len_torch_dispatch_stack() or torch._C._are_functorch_transforms_active():
        return False
    return all(
        type(each) in (Tensor, torch.nn.Parameter)
        and torch._C._has_storage(each)
        and not torch._is_functional_tensor(each)
        and not each.is_neg()
        and not each._is_zerotensor()
        and forward_ad.unpack_dual(each).tangent is None
        for each in tensors
        if each is not None
    )


def _fits(q: Tensor, k: Tensor, v: Tensor, enable_gqa: bool) -> bool:
    if not is_enabled():
        return False
    if q.dtype not in FLOAT_TYPES or any((x.dim(), x.dtype, x.device) != (4, q.dtype, q.device) for x in (q, k, v)):
        return False
    if not all(
        x.numel() and x.shape[3] <= MOST_WIDTH and x.shape[0] * x.shape[1] * (x.shape[2] + 128) < MOST_TOKENS
        for x in (q, k, v)
    ):
        return False
    heads_match = q.shape[1] % k.shape[1] == 0 if enable_gqa else q.shape[1] == k.shape[1]
    return heads_match and k.shape[:3] == v.shape[:3] and (len(q), q.shape[3]) == (len(k), k.shape[3])


def _takes(mask: Tensor | None, q: Tensor, k: Tensor, is_causal: bool) -> bool:
    if mask is None:
        return True
    needs_gradient = mask.requires_grad and torch.is_grad_enabled()
    if is_causal or needs_gradient or mask.dtype not in (torch.bool, q.dtype) or mask.device != q.device:
        return False
    scores = (*q.shape[:3], k.shape[2])
    return 2 <= mask.dim() <= 4 and all(x in (1, y) for x, y in zip(mask.shape, scores[-mask.dim() :], strict=True))


def _readable(x: Tensor) -> Tensor:
    if x.shape[3] % 8:
        x = pad(x, (0, -x.shape[3] % 8))
    return x if x.stride(3) == 1 and x.stride(2) <= MOST_STRIDE else x.clone(memory_format=torch.contiguous_format)


def _describe(gpu: Gpu, saved: tuple[Any, ...], causal: bool, scale: float) -> Attention:
    q, k, v, out, mask, statistics = saved
    sizes = [*q.shape[:2], k.shape[1], q.shape[2], k.shape[2], q.shape[3], v.shape[3]]
    return Attention(
        FLOAT_TYPES[q.dtype], *sizes, scale, causal, *map(gpu.tensor, (q, k, v, out, mask)), gpu.address(statistics)
    )


class _Fused(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(
        ctx: Any, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, causal: bool, scale: float, gpu: Gpu
    ) -> Tensor:
        out, statistics = q.new_empty(*q.shape[:3], v.shape[3]), q.new_empty(*q.shape[:3], 2, dtype=torch.float32)
        gpu.run("attend", q.device, _describe(gpu, (q, k, v, out, mask, statistics), causal, scale))
        ctx.save_for_backward(q, k, v, out, mask, statistics)
        ctx.settings = gpu, causal, scale
        return out

    @staticmethod
    def backward(ctx: Any, of_out: Tensor) -> tuple[Tensor | None, ...]:
        saved, (gpu, causal, scale) = ctx.saved_tensors, ctx.settings
        inputs, wanted = saved[:3], ctx.needs_input_grad[:3]
        if torch.is_grad_enabled() or not _is_eager(of_out):  # these gradients will have gradients, or are traced
            is_graph = torch.is_grad_enabled()
            with torch.enable_grad():
                inputs = [x.view_as(x) for x in inputs]  # each has its own gradient, also where Q is K
                options = {"is_causal": causal, "scale": scale, "enable_gqa": True}
                out, _ = torch.ops.aten._scaled_dot_product_attention_math(*inputs, saved[4], **options)
            leaves = [x for x, wants in zip(inputs, wanted, strict=True) if wants]
            found = iter(torch.autograd.grad(out, leaves, of_out, create_graph=is_graph))
            gradients = [next(found) if wants else None for wants in wanted]
        else:
            gradients = [x.new_empty(x.shape) if wants else None for x, wants in zip(inputs, wanted, strict=True)]
            # Hooks on saved tensors may give them back with other strides.
            of_out, saved = _readable(of_out), (*map(_readable, saved[:4]), saved[4], saved[5].contiguous())
            described = _describe(gpu, saved, causal, scale), AttentionGradients(*map(gpu.tensor, (of_out, *gradients)))
            gpu.run("attend_backward", of_out.device, *described)
        return *gradients, None, None, None, None
