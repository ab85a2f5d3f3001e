summary: LAPACK's solvers for HIP
license: BSD-2-Clause
source:
  git: https://github.com/ROCm/rocSOLVER
  ref: rocm-6.4.3
  tree: bc2324701f9477f36f47b6e042c2b64ed436184f
  url:
    - https://github.com/ROCm/rocSOLVER/archive/refs/tags/rocm-6.4.3.tar.gz
    - https://snapshot.debian.org/file/3a0c3aad60bb074b48996f51e7bd11c3c9a4cbbc
  sha256: &sha256 6c2c6019eaf49abb30fc54f09b3d755ebcfbbd30d9b71052aa13bb0cbc26d2bb
  debian: {package: rocsolver, suite: sid, version: 6.4.3, sha256: *sha256}
depends: [rocBLAS, rocPRIM]
runs: []
host_packages: [fmt]
gpu: true
kernels: [lib/librocsolver.so]
cmake:
  BUILD_WITH_SPARSE: OFF  # it then loads rocSPARSE when a function needs it
checks:
  - cmake_package: rocsolver
    link: roc::rocsolver
    cpp: |
      #include <rocsolver/rocsolver.h>
      int main() { size_t size; return rocsolver_get_version_string_size(&size); }
tests:
  systems:
    gpu: true
    files: [rocSOLVER/rocSOLVER.hip, ../tests/matrix.h, ../tests/expect.h]
    script: hipcc -std=c++20 -w rocSOLVER.hip -lrocsolver -lrocblas && ./a.out
  fixes:
    gpu: true
    files: [rocSOLVER/fixes.hip, ../tests/fixes.h, ../tests/matrix.h, ../tests/expect.h]
    script: |
      hipcc -std=c++20 -w fixes.hip -lrocsolver -lrocblas
      GPU_EMULATOR_SEED=1 ./a.out  # an emulator then shuffles the waves, which shows a missing barrier
