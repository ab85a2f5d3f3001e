"""Gives PyTorch's attention, convolutions and int8 products to the tiled kernels. TILED_TORCH=0 turns that off."""

import os
import warnings
from functools import partial
from typing import TYPE_CHECKING

# PyTorch imports this package at the end of its own import, so the package must be whole before it imports PyTorch.
if TYPE_CHECKING:
    from torch.library import Library

    from tiled_torch.library import Gpu

_registrations: list["Library"] = []  # they last as long as these objects


def autoload() -> None:
    import torch

    if torch.version.hip and os.environ.get("TILED_TORCH") != "0":
        from tiled_torch.library import Gpu

        _registrations.append(register(Gpu()))


def register(gpu: "Gpu") -> "Library":
    import torch

    from tiled_torch import attention, convolution, multi_head, product

    aten = torch.library.Library("aten", "IMPL")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        # Not `convolution`, which calls this one: torch.jit.trace records only this one.
        aten.impl("_convolution", partial(convolution.forward, gpu), gpu.key)
        aten.impl("convolution_backward", partial(convolution.backward, gpu), gpu.key)
        aten.impl("_int_mm", partial(product.int_mm, gpu), gpu.key)
        for key in (gpu.key, f"Autograd{gpu.key}"):  # inference mode skips the second
            aten.impl("scaled_dot_product_attention", partial(attention.attend, gpu), key)
        # This key comes just before the device's, so PyTorch's own kernel can still be reached.
        aten.impl("_native_multi_head_attention", partial(multi_head.attend, gpu), "BackendSelect", with_keyset=True)
    return aten
