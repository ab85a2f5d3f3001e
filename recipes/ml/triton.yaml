summary: Compiles GPU kernels that are written in Python, for torch.compile too
license: MIT AND Apache-2.0 WITH LLVM-exception
source:
  git: https://github.com/triton-lang/triton
  ref: v3.2.0
  prefer_archive: true
  url: https://github.com/triton-lang/triton/archive/refs/tags/v3.2.0.tar.gz
  sha256: 04eb07e2ff1b87bf4b26e132d696177248bfb9c71cecd4864e561a9c103de9b3
  subdir: python
depends: [hip]
runs: []
optional:
  pytorch: it imports only beside setuptools, and starts kernels only through a driver of your own
host_packages: [python-headers, zlib]
run_packages: [c++, python-headers]  # it compiles a launcher for each kernel
build_requires: [packaging==25.0, pybind11==2.13.6, setuptools==80.9.0, wheel==0.45.1]
network: true  # it downloads the commit of LLVM and MLIR that it is written for, and NVIDIA's tools
gpu: true  # only for `unsupported`
unsupported:
  gfx8*: &unknown Triton does not know it
  gfx90[026c]: *unknown
compiler: host
env:
  MAX_JOBS: ${JOBS}
  TRITON_HOME: ${BUILD_DIR}
  TRITON_BUILD_PROTON: OFF
  TRITON_APPEND_CMAKE_ARGS: -DTRITON_BUILD_UT=OFF
python:
  versions: "<3.14"
finish: &trim |
  cd "$INSTALL_DIR"/lib/python*/site-packages/triton
  rm -r backends/nvidia/{bin,include,lib}  # NVIDIA's own, and not under these licences
  strip _C/*.so
  mkdir -p backends/amd/llvm/bin  # where it looks for its linker before /opt/rocm
  ln -sr "$INSTALL_DIR/llvm/bin/ld.lld" backends/amd/llvm/bin
stand_in:
  wheels: [triton==3.2.0]
  install: *trim
  can_lack: [pytorch]
checks:
  - python: |
      from triton.backends.amd.compiler import HIPBackend
      assert HIPBackend.path_to_rocm_lld().match("triton/backends/amd/llvm/bin/ld.lld")
tests:
  kernels:
    gpu: true
    files: [triton/triton_kernels.py]
    script: python3 triton_kernels.py
  compile:
    gpu: true
    python: |
      import importlib.util, sys
      if not importlib.util.find_spec("torch"):
          print("it needs PyTorch")
          sys.exit(77)
      import torch
      torch.manual_seed(0)
      function, x = lambda x: (x.sin() * 2 + x).softmax(1), torch.randn(8, 100)
      got = torch.compile(function, fullgraph=True)(x.cuda()).cpu()
      torch.testing.assert_close(got, function(x), atol=1e-5, rtol=1e-4)
