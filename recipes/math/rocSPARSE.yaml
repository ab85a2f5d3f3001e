summary: Sparse linear algebra for HIP
license: MIT
source:
  git: https://github.com/ROCm/rocSPARSE
  ref: rocm-6.4.3
  tree: 373410feb68142b24fc4afc932ec6395e064842d
  url:
    - https://github.com/ROCm/rocSPARSE/archive/refs/tags/rocm-6.4.3.tar.gz
    - https://snapshot.debian.org/file/182e135ad503cd27009c0a881c4ed7dffcbc0cdf
  sha256: &sha256 fca59e70da33a046be36ea2fe83ba18ea8f0a5c9efd255e0427802ba3a134d0a
  debian: {package: rocsparse, suite: sid, version: 6.4.3, sha256: *sha256}
depends: [rocBLAS, rocPRIM]
runs: []
gpu: true
kernels: [lib/librocsparse.so]
cmake:
  BUILD_FORTRAN_CLIENTS: OFF
compile:
  # Each of these takes long, or defines a name that another file does too.
  - files: ["*_gebsrmv_template_*", "*_csrmm_template_*", "*_coomm_template_*", "*_spzl_8x8.cpp", "*_coomv_aos.cpp",
            "*_csrgemm_*calc.cpp", "*_prune_csr2csr.cpp", "*/itilu0/*", "*_sddmm_coo_aos.cpp", "*_sddmm_csc.cpp",
            "*_matrix_csr*", "*_matrix_ell*", "*_matrix_gebsr*"]
    headers: [utility.h]
  - {files: [library/src/primitives/*], group: 3, headers: [utility.h, rocprim/rocprim.hpp]}
  - {files: [library/src/*], group: 8, headers: [utility.h]}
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
  fixes:
    gpu: true
    files: [rocSPARSE/fixes.hip, ../tests/fixes.h, ../tests/matrix.h, ../tests/expect.h]
    script: |
      hipcc -std=c++20 -w fixes.hip -lrocsparse
      GPU_EMULATOR_SEED=1 ./a.out  # an emulator then shuffles the waves, which shows a missing barrier
