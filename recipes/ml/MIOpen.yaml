summary: Convolutions, normalisation and RNNs for HIP
license: MIT AND BSD-2-Clause AND Apache-2.0
source:
  git: https://github.com/ROCm/MIOpen
  ref: rocm-6.4.3
  prefer_archive: true
  url: https://github.com/ROCm/MIOpen/archive/refs/tags/rocm-6.4.3.tar.gz
  sha256: d78eacc4314da049cc3d39877ee5b6b64b463f900be4a84c0b0b6d7a6f56148d
depends: [half, rocBLAS, rocRAND]
runs: []
optional:
  Tensile: it has no matrix products of 8-bit floats
host_packages: [boost-filesystem, bzip2, libbz2, nlohmann-json, sqlite, zstd]
gpu: true  # only for `unsupported`: it compiles its kernels when they are first used
unsupported:
  gfx101*: &assembly its batch normalisation uses instructions that this GPU lacks
  gfx115*: *assembly
cmake:
  # It asks for every warning that clang has. It also needs the `optional` that Boost had before 1.91, which the macro selects.
  CMAKE_CXX_FLAGS: -w -DBOOST_NO_CXX11_UNRESTRICTED_UNION -DMIOPEN_TENSILE_${WITH_TENSILE}
  BUILD_TESTING: OFF
  Boost_USE_STATIC_LIBS: OFF
  MIOPEN_BACKEND: HIP
  MIOPEN_BUILD_DRIVER: OFF
  MIOPEN_ENABLE_AI_IMMED_MODE_FALLBACK: OFF
  MIOPEN_ENABLE_AI_KERNEL_TUNING: OFF
  MIOPEN_USE_COMPOSABLEKERNEL: OFF
  MIOPEN_USE_HIPBLASLT: OFF
  MIOPEN_USE_MLIR: OFF
  MIOPEN_USE_ROCTRACER: OFF
  # comgr compiles the kernels, but these still end up in the library and in config.h, so they name no folder.
  HIP_OC_COMPILER:STRING: amdclang
  MIOPEN_AMDGCN_ASSEMBLER:STRING: amdclang
  MIOPEN_HIP_COMPILER:STRING: amdclang++
  MIOPEN_OFFLOADBUNDLER_BIN:STRING: clang-offload-bundler
# Debian's binary cannot stand in: it calls compilers at paths that a host lacks.
checks:
  - cmake_package: miopen
    link: MIOpen
    cpp: |
      #include <miopen/miopen.h>
      int main() { miopenTensorDescriptor_t tensor; return miopenCreateTensorDescriptor(&tensor); }
tests:
  convolution:
    gpu: true
    files: [MIOpen/MIOpen.hip, ../tests/matrix.h, ../tests/expect.h]
    script: hipcc -std=c++20 -w MIOpen.hip -lMIOpen && ./a.out
