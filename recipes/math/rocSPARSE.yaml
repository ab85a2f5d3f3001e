summary: Sparse linear algebra for HIP
license: MIT
source:
  git: https://github.com/ROCm/rocSPARSE
  ref: rocm-6.4.3
  debian: {package: rocsparse, suite: sid, version: 6.4.3, sha256: fca59e70da33a046be36ea2fe83ba18ea8f0a5c9efd255e0427802ba3a134d0a}
depends: [rocBLAS, rocPRIM]
runs: []
gpu: true
kernels: [lib/librocsparse.so]
cmake:
  BUILD_FORTRAN_CLIENTS: OFF
checks:
  - cmake_package: rocsparse
    link: roc::rocsparse
    cpp: |
      #include <rocsparse/rocsparse.h>
      int main() { rocsparse_mat_descr matrix; return rocsparse_create_mat_descr(&matrix); }
tests:
  products:
    gpu: true
    files: [rocSPARSE/rocSPARSE.hip, ../tests/matrix.h, ../tests/expect.h]
    script: hipcc -std=c++20 -w rocSPARSE.hip -lrocsparse && ./a.out
