"""Is imported in place of bitsandbytes.backends.cuda.ops.

An operator that is not here runs bitsandbytes' default, in plain PyTorch. The defaults for dequantising and for the
32-bit optimisers would not do: without Triton, they try torch.compile and fail at every call.

int8_double_quant has no default, and is left out. Only the training of 8-bit weights themselves needs it, and there
bitsandbytes 0.51 multiplies the gradient's rows by its columns' scales.
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import torch
from bitsandbytes import functional
from bitsandbytes.backends.cpu import ops as cpu
from torch import Tensor

from bitsandbytes_hip.library import dequantise

_operators = torch.ops.bitsandbytes
_table = cache(functional.get_4bit_type)


def dequantize_4bit(
    codes: Tensor, scales: Tensor, block: int, kind: str, shape: Sequence[int], dtype: torch.dtype
) -> Tensor:
    return dequantise(codes, 4, _table(kind, codes.device), scales, block, shape, dtype)


def dequantize_blockwise(codes: Tensor, scales: Tensor, table: Tensor, block: int, dtype: torch.dtype) -> Tensor:
    return dequantise(codes, 8, table, scales, block, codes.shape, dtype)


def int8_linear_matmul(inputs: Tensor, weights: Tensor) -> Tensor:
    with torch.autocast(inputs.device.type, enabled=False):  # the sums overflow in 16 bits
        return (inputs.float() @ weights.float().T).int()


def int8_vectorwise_quant(values: Tensor, threshold: float = 0.0) -> tuple[Tensor, Tensor, Tensor | None]:
    """The default writes to its input, which breaks the backward pass of any other layer that has read it."""
    rows, outliers = values.reshape(-1, values.shape[-1]).float(), None
    if threshold > 0:  # the caller multiplies these columns unquantised
        outliers = (rows.abs() >= threshold).any(0).nonzero().flatten()
        rows = rows.index_fill(1, outliers, 0)
    scales = rows.abs().amax(1)
    codes = (rows * (127 / scales[:, None])).nan_to_num().round()  # a row of zeros has the scale 0
    return codes.to(torch.int8).reshape(values.shape), scales, outliers


# The optimisers for the CPU are in plain PyTorch.
def optimizer_update_32bit(*arguments: Any) -> None:
    cpu._optimizer_update_32bit_cpu(*arguments)


def optimizer_update_8bit_blockwise(*arguments: Any) -> None:
    cpu._optimizer_update_8bit_blockwise_cpu(*arguments)


def _into_last(name: str, *arguments: Any) -> None:
    arguments[-1].copy_(getattr(_operators, name)(*arguments[:-1]))


for kernel in (
    dequantize_4bit,
    dequantize_blockwise,
    int8_linear_matmul,
    int8_vectorwise_quant,
    optimizer_update_32bit,
    optimizer_update_8bit_blockwise,
):
    torch.library.register_kernel(f"bitsandbytes::{kernel.__name__}", "cuda", kernel)
for name in ("dequantize_4bit", "dequantize_blockwise", "gemv_4bit", "int8_linear_matmul"):
    torch.library.register_kernel(f"bitsandbytes::{name}.out", "cuda", partial(_into_last, name))

# A paged optimiser keeps its state in the GPU's own memory.
functional.get_paged = torch.empty
functional.fill = Tensor.fill_
