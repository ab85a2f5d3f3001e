"""The structures of the kernels' headers, and the call into their library."""

import ctypes
from ctypes import Structure, c_bool, c_char_p, c_double, c_float, c_int, c_int64, c_size_t, c_void_p
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

FLOAT_TYPES = {torch.float32: 0, torch.float16: 1, torch.bfloat16: 2}
INT8, INT32 = 4, 5


def _fields(*groups: tuple[Any, str]) -> list[tuple[str, Any]]:
    return [(name, kind) for kind, names in groups for name in names.split()]


class Tensor(Structure):
    _fields_ = _fields((c_void_p, "data"), (c_int64 * 4, "strides"))


class Queue(Structure):
    _fields_ = _fields(
        (c_void_p, "stream"), (c_int, "multiprocessors"), (c_void_p, "scratch"), (c_size_t, "scratch_bytes")
    )


class Matrix(Structure):
    _fields_ = _fields((c_void_p, "data"), (c_bool, "pointer_array"), (c_int64, "offset ld stride"))


class Product(Structure):
    _fields_ = _fields(
        (c_int, "input output"),
        (c_bool, "transpose_a transpose_b"),
        (c_int64, "m n k batches"),
        (c_double, "alpha beta"),
        (Matrix, "a b c d"),
    )


class Attention(Structure):
    _fields_ = _fields(
        (c_int, "type batches heads key_heads queries keys width value_width"),
        (c_float, "scale"),
        (c_bool, "causal"),
        (Tensor, "q k v out mask"),
        (c_void_p, "statistics"),
    )


class AttentionGradients(Structure):
    _fields_ = _fields((Tensor, "out q k v"))


class Axis(Structure):
    _fields_ = _fields((c_int, "input taps stride padding dilation"))


class Convolution(Structure):
    _fields_ = _fields(
        (c_int, "type batches inputs outputs groups"),
        (Axis, "y x"),
        (Tensor, "input weights output"),
        (c_void_p, "bias"),
    )


class Gpu:
    """Runs the kernels on PyTorch's GPU tensors, in its current stream."""

    key = "CUDA"  # the dispatcher's name for ROCm too

    @cached_property
    def library(self) -> ctypes.CDLL:
        return ctypes.CDLL(str(Path(__file__).resolve().parents[3] / "libtiled_kernels.so"))  # above site-packages

    def address(self, tensor: torch.Tensor | None) -> int | None:
        return None if tensor is None else tensor.data_ptr()

    def tensor(self, tensor: torch.Tensor | None) -> Tensor:
        return Tensor() if tensor is None else Tensor(self.address(tensor), tuple(tensor.stride()))

    def run(self, name: str, device: torch.device, *arguments: Structure | int) -> None:
        with torch.cuda.device(device):
            multiprocessors = torch.cuda.get_device_properties(device).multi_processor_count
            self.launch(name, device, torch.cuda.current_stream().cuda_stream, multiprocessors, *arguments)

    def launch(
        self, name: str, device: torch.device, stream: int, multiprocessors: int, *arguments: Structure | int
    ) -> None:
        function, scratch_bytes = getattr(self.library, f"tiled_{name}"), getattr(self.library, f"tiled_{name}_scratch")
        function.restype, scratch_bytes.restype = c_char_p, c_size_t
        passed = [ctypes.byref(each) if isinstance(each, Structure) else each for each in arguments]
        # PyTorch hands freed memory only to later work in the same stream.
        scratch = torch.empty(scratch_bytes(*passed, multiprocessors), dtype=torch.uint8, device=device)
        if error := function(
            *passed, ctypes.byref(Queue(stream, multiprocessors, self.address(scratch), len(scratch)))
        ):
            raise RuntimeError(f"tiled_{name} failed: {error.decode()}. TILED_TORCH=0 brings back PyTorch's kernels.")
