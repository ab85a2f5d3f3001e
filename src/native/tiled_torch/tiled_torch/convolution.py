"""Convolutions in one and two dimensions, where PyTorch would take its slow kernels."""

import ctypes
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from tiled_torch.library import FLOAT_TYPES, Axis, Convolution, Gpu

OUTPUT, INPUT, WEIGHTS = range(3)
SLOW_BACKENDS = {"Slow2d", "SlowDilated2d", "SlowTranspose2d"}  # so MIOpen and the depthwise kernel keep their work
MOST_INT = 2**31 - 1


class Settings(NamedTuple):
    stride: Sequence[int]
    padding: Sequence[int]
    dilation: Sequence[int]
    transposed: bool
    output_padding: Sequence[int]
    groups: int


class Layer:
    """A transposed convolution is the gradient of an ordinary one, whose input is its output."""

    def __init__(self, gpu: Gpu, x: Tensor, weight: Tensor, settings: Settings, memory_format: torch.memory_format):
        self.gpu, self.settings, self.memory_format = gpu, settings, memory_format
        self.axes, self.sizes = [Axis(1, 1, 1, 0, 1)] * 2, []  # the sizes are the output's
        for i in range(2 - x.dim(), 0):
            size, taps = x.shape[i], weight.shape[i]
            stride, padding, dilation, extra = (
                each[i % len(each)] for each in (*settings[:3], settings.output_padding)
            )
            reach = dilation * (taps - 1) + 1 - 2 * padding
            self.sizes.append(
                (size - 1) * stride + reach + extra if settings.transposed else (size - reach) // stride + 1
            )
            self.axes[i] = Axis(self.sizes[-1] if settings.transposed else size, taps, stride, padding, dilation)
        self.channels = weight.shape[1] * settings.groups if settings.transposed else weight.shape[0]

    def empty(self, like: Tensor, shape: Sequence[int]) -> Tensor:
        return torch.empty(shape, dtype=like.dtype, device=like.device, memory_format=self.memory_format)

    def describe(self, x: Tensor, weight: Tensor, y: Tensor, bias: Tensor | None = None) -> Convolution:
        if self.settings.transposed:
            x, y = y, x
        tensors = [self.gpu.tensor(each if each.dim() == 4 else each.unsqueeze(2)) for each in (x, weight, y)]
        sizes = [*x.shape[:2], y.shape[1], self.settings.groups]
        return Convolution(FLOAT_TYPES[x.dtype], *sizes, *self.axes, *tensors, self.gpu.address(bias))

    def is_supported(self, x: Tensor, weight: Tensor, y: Tensor) -> bool:
        if y.numel() > MOST_INT:
            return False
        return bool(self.gpu.library.tiled_is_supported(ctypes.byref(self.describe(x, weight, y))))

    def run(self, wanted: int, x: Tensor, weight: Tensor, y: Tensor, bias: Tensor | None = None) -> None:
        if self.settings.transposed and wanted != WEIGHTS:
            wanted = INPUT if wanted == OUTPUT else OUTPUT
        self.gpu.run("convolve", x.device, self.describe(x, weight, y, bias), wanted)


def _layer(
    gpu: Gpu, x: Tensor, weight: Tensor, bias: Tensor | None, settings: Settings, *others: Tensor
) -> Layer | None:
    """None if PyTorch keeps this convolution. It also keeps those that it has to refuse."""
    tensors = [each for each in (x, weight, bias, *others) if each is not None]
    if x.dim() not in (3, 4) or x.dtype not in FLOAT_TYPES or weight.dim() != x.dim() or settings.groups < 1:
        return None
    if any((each.dtype, each.device) != (x.dtype, x.device) for each in tensors):
        return None
    backend = torch._C._select_conv_backend(x, weight, bias, *settings)
    if backend.name not in SLOW_BACKENDS or min(settings.dilation) < 1:
        return None
    if max(x.numel(), weight.numel(), *settings.stride, *settings.padding, *settings.dilation) > MOST_INT:
        return None
    if max(settings.output_padding) >= (min(settings.stride) if settings.transposed else 1):
        return None
    # torch.compile counts on the result's strides being those of PyTorch's own kernel.
    memory_format = torch._C._conv_determine_backend_memory_format(x, weight, backend)
    layer = Layer(gpu, x, weight, settings, memory_format if x.dim() == 4 else torch.contiguous_format)
    return layer if min(layer.sizes) > 0 else None


def forward(gpu: Gpu, x: Tensor, weight: Tensor, bias: Tensor | None, *rest: Any) -> Tensor:
    settings = Settings(*rest[:6])  # the others are for MIOpen
    if layer := _layer(gpu, x, weight, bias, settings):
        x = x.contiguous(memory_format=layer.memory_format)
        y = layer.empty(x, [len(x), layer.channels, *layer.sizes])
        if layer.is_supported(x, weight, y):
            layer.run(OUTPUT, x, weight, y, None if bias is None or settings.transposed else bias.contiguous())
            if bias is not None and settings.transposed:
                y += bias.view(-1, *[1] * len(layer.sizes))
            return y
        del y
    return _plain(torch.ops.aten._convolution, x, weight, bias, *rest)


def backward(gpu: Gpu, of_y: Tensor, x: Tensor, weight: Tensor, bias_sizes: Any, *rest: Any) -> Any:
    settings, (wants_x, wants_weight, wants_bias) = Settings(*rest[:-1]), rest[-1]
    layer = _layer(gpu, x, weight, None, settings, of_y)
    if layer and of_y.shape == (len(x), layer.channels, *layer.sizes):
        x, of_y = (each.contiguous(memory_format=layer.memory_format) for each in (x, of_y))
        if layer.is_supported(x, weight, of_y):
            of_x = of_weight = of_bias = None
            if wants_x:
                layer.run(INPUT, of_x := layer.empty(x, x.shape), weight, of_y)
            if wants_weight:
                layer.run(WEIGHTS, x, of_weight := layer.empty(x, weight.shape), of_y)
            if wants_bias:
                of_bias = of_y.sum([0, *range(2, x.dim())], dtype=x.dtype)  # autocast would choose f32
            return of_x, of_weight, of_bias
    return _plain(torch.ops.aten.convolution_backward, of_y, x, weight, bias_sizes, *rest)


def _plain(operator: Any, *arguments: Any) -> Any:
    return operator.default._op_dk(torch._C.DispatchKey.CompositeExplicitAutograd, *arguments)
