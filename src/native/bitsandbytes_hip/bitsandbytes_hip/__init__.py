"""Replaces the GPU back end of bitsandbytes while it is imported. BITSANDBYTES_HIP=0 turns that off.

Its own library for ROCm needs hipBLASLt, and has no code for most Radeons.
"""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any


def autoload() -> None:
    import torch

    if torch.version.hip and os.environ.get("BITSANDBYTES_HIP") != "0":
        sys.meta_path.insert(0, _Finder())


def _choose_the_cpus_library(cuda_specs: Any) -> None:
    cuda_specs.get_cuda_specs = lambda: None
    cuda_specs.get_rocm_gpu_arch = lambda: "unknown"  # it would log an error where rocminfo is not on PATH


def _download_no_kernel(cextension: Any) -> None:
    cextension.lib.has_avx512bf16_cpu = lambda: False  # on such a CPU, the import would fetch code from Hugging Face


_CHANGES = {"bitsandbytes.cuda_specs": _choose_the_cpus_library, "bitsandbytes.cextension": _download_no_kernel}


class _ChangingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _CHANGES[self.name](module)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name == "bitsandbytes.backends.cuda.ops":
            return spec_from_file_location(name, Path(__file__).with_name("ops.py"))
        if name in _CHANGES and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _ChangingLoader(name, spec.origin)
            return spec
        return None
