summary: PyTorch with ROCm and torch.distributed
license: BSD-3-Clause
source:
  git: https://github.com/pytorch/pytorch
  ref: v2.6.0
  submodules: true
depends: [hipBLAS, hipCUB, hipFFT, hipRAND, hipSOLVER, hipSPARSE, rocThrust, roctracer]
host_packages: [openblas, python-headers]
build_requires: [numpy==2.2.6, packaging==25.0, PyYAML==6.0.3, setuptools==80.9.0]
gpu: true
compiler: host  # it calls hipcc itself for the GPU's files
env:
  PYTORCH_ROCM_ARCH: ${GPU_TARGETS}
  PYTORCH_BUILD_VERSION: 2.6.0+rocm${ROCM_VERSION}
  PYTORCH_BUILD_NUMBER: 1
  BLAS: OpenBLAS
  BUILD_TEST: OFF
  USE_ROCM: ON
  USE_DISTRIBUTED: ON
  USE_GLOO: ON
  USE_CUDA: OFF
  USE_XPU: OFF
  USE_NCCL: OFF
  USE_RCCL: OFF
  USE_FLASH_ATTENTION: OFF  # this one and the next download AOTriton
  USE_MEM_EFF_ATTENTION: OFF
  USE_KINETO: OFF
  USE_ITT: OFF
  USE_MKLDNN: OFF
  USE_XNNPACK: OFF
  USE_FBGEMM: OFF
  USE_NNPACK: OFF
  USE_PYTORCH_QNNPACK: OFF
  USE_MAGMA: OFF
  USE_NUMA: OFF
  USE_MPI: OFF
  USE_TENSORPIPE: OFF
prepare: cd "$SOURCE_DIR" && python3 tools/amd_build/build_amd.py
python:
  versions: ">=3.10,<3.14"
  requires:
    [filelock==3.18.0, fsspec==2025.5.1, Jinja2==3.1.6, MarkupSafe==3.0.2, mpmath==1.3.0, networkx==3.4.2, numpy==2.2.6,
     setuptools==80.9.0, sympy==1.13.1, typing_extensions==4.15.0]
checks:
  # Without ROCm in reach, PyTorch builds for the CPU and says nothing.
  - python3 -c 'import torch; assert torch.version.hip and torch.distributed.is_available()'
evidence: {git: untested}
