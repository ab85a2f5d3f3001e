"""Runs dequantise.hip on PyTorch's GPU tensors, in its current stream."""

import ctypes
from collections.abc import Sequence
from ctypes import c_char_p, c_int, c_int64, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import torch


@cache
def _kernel(dtype: torch.dtype) -> Any:
    if dtype not in (torch.float32, torch.float16, torch.bfloat16):
        raise ValueError(f"cannot dequantise to {dtype}, only to floats of 16 or 32 bits")
    library = ctypes.CDLL(str(Path(__file__).with_name("libdequantise.so")))
    kernel = library[f"dequantise_{str(dtype).removeprefix('torch.')}"]
    kernel.argtypes, kernel.restype = [*[c_void_p] * 4, c_int64, c_int, c_int, c_void_p], c_char_p
    return kernel


def dequantise(
    codes: torch.Tensor,
    bits: int,
    table: torch.Tensor,
    scales: torch.Tensor,
    block: int,
    shape: Sequence[int],
    dtype: torch.dtype,
) -> torch.Tensor:
    kernel, out = _kernel(dtype), codes.new_empty(shape, dtype=dtype)
    if block < 1 or block.bit_count() != 1:
        raise ValueError(f"the block size must be a power of two, and is {block}")
    if 8 * codes.nbytes < bits * out.numel() or block * scales.numel() < out.numel() or table.numel() < 2**bits:
        raise ValueError(f"the quantised tensor or its state is too small for the shape {tuple(shape)}")
    if out.numel():
        inputs = [codes.contiguous(), *(each.to(out.device, torch.float32).contiguous() for each in (table, scales))]
        _launch(kernel, [*inputs, out], out.numel(), bits, block.bit_length() - 1)
    return out


def _launch(kernel: Any, tensors: list[torch.Tensor], *numbers: int) -> None:
    with torch.cuda.device(tensors[0].device):
        stream = torch.cuda.current_stream().cuda_stream
        if error := kernel(*(each.data_ptr() for each in tensors), *numbers, stream):
            raise RuntimeError(f"dequantising failed: {error.decode()}")
