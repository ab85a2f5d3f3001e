"""torch._int_mm."""

import torch

from tiled_torch.library import INT8, INT32, Gpu, Matrix, Product


def int_mm(gpu: Gpu, left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    result = left.new_empty(left.shape[:1] + right.shape[1:], dtype=torch.int32)
    if not _is_allowed(left, right):
        return torch._int_mm(left, right, out=result)  # raises PyTorch's own error
    (m, k), n = left.shape, right.shape[1]
    # The kernels' matrices are column-major, so they compute the transpose.
    transposed = [each.T.is_contiguous() for each in (right, left)]
    operands = [each.T if flag else each.contiguous() for each, flag in zip((right, left), transposed, strict=True)]
    a, b, d = (Matrix(gpu.address(each), ld=each.shape[1]) for each in (*operands, result))
    gpu.run("multiply", left.device, Product(INT8, INT32, *transposed, n, m, k, 1, 1, 0, a, b, d=d))
    return result


def _is_allowed(left: torch.Tensor, right: torch.Tensor) -> bool:
    """PyTorch's rules. The kernels take any shape, but torch.compile would then refuse what ran without it."""
    if any((each.dim(), each.dtype, each.device) != (2, torch.int8, left.device) for each in (left, right)):
        return False
    return len(left) > 16 and left.shape[1] == len(right) and all(size and size % 8 == 0 for size in right.shape)
