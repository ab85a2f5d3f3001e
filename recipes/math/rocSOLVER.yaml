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
compile:
  # A type's two files share their kernels.
  - {files: [library/src/specialized/*_getf2_small_*], group: 2, headers: &headers [rocblas.hpp]}
  - {files: [library/src/specialized/*_getri_*, library/src/specialized/*_trtri_*], headers: *headers}  # minutes each
  - {files: [library/src/specialized/*], group: 8, headers: *headers}
  # Each group compiles its own copy of what it calls, so routines that call the same ones go together.
  - {files: ["*_syevj_*", "*_sygvj_*", "*_sy?vdj_*", "*_stedcj.cpp", "*_gesvdj*"], group: 48, headers: *headers}
  - {files: ["*_sy[eg]*", "*_sytrd_*", "*_sytd2_*", "*_ste*", "*_gesdd*", "*_or?tr_*", "*_latrd.cpp"], group: 56,
     headers: *headers}
  - {files: ["*_gesvd*", "*_gebrd*", "*_gebd2*", "*_bds*", "*_or?br_*", "*_labrd.cpp"], group: 48, headers: *headers}
  - {files: ["*_geq*", "*_ge?q*", "*_gels*", "*_or[gm]*", "*_larf*"], group: 56, headers: *headers}
  - {files: [library/src/*], group: 48, headers: *headers}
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
  small:
    gpu: true
    files: [rocSOLVER/small.hip, ../tests/matrix.h, ../tests/expect.h]
    script: hipcc -std=c++20 -w small.hip -lrocsolver -lrocblas && ./a.out
