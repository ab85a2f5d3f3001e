"""torch._int_mm."""

import torch

from tiled_torch.library import INT8, INT32, Gpu, Matrix, Product


def int_mm(gpu: Gpu, left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    if (left.dim(), right.dim(), left.dtype, right.dtype) != (2, 2, torch.int8, torch.int8):
        raise RuntimeError("_int_mm takes two matrices of int8")
    if left.shape[1] != right.shape[0] or left.device != right.device:
        raise RuntimeError(
            f"_int_mm cannot multiply {tuple(left.shape)} on {left.device} by {tuple(right.shape)} on {right.device}"
        )
    (m, k), n = left.shape, right.shape[1]
    result = left.new_empty((m, n), dtype=torch.int32)
    # The kernels' matrices are column-major, so they compute the transpose.
    transposed = [each.T.is_contiguous() for each in (right, left)]
    operands = [each.T if flag else each.contiguous() for each, flag in zip((right, left), transposed, strict=True)]
    a, b, d = (Matrix(gpu.address(each), ld=each.shape[1]) for each in (*operands, result))
    gpu.run("multiply", left.device, Product(INT8, INT32, *transposed, n, m, k, 1, 1, 0, a, b, d=d))
    return result
