summary: Basic linear algebra for HIP
license: MIT
source:
  git: https://github.com/ROCm/rocBLAS
  ref: rocm-6.4.4
  tree: e2a16fd3b0a47c76516fb25d0464b4aa1104ddb3
  url:
    - https://github.com/ROCm/rocBLAS/archive/refs/tags/rocm-6.4.4.tar.gz
    - https://snapshot.debian.org/file/e123a5bc80e3fc1d72d3e445a8fb4ce268b193ff
  sha256: &sha256 bc374b57579fa8458132f73d9a152517af63b9f411a2176b72829f4a1d6021c1
  debian: {package: rocblas, suite: sid, version: 6.4.4, sha256: *sha256}
files:
  library/src/blas3/tiled/core: ../../src/native/kernels/core
  library/src/blas3/tiled/gemm: ../../src/native/kernels/gemm
depends: [hip, rocm_cmake, roctracer]
runs: []
optional:
  Tensile: it has no 8-bit float products, and does not use an Instinct card's matrix cores
build_requires: [joblib==1.4.2, msgpack==1.1.2, PyYAML==6.0.3]
gpu: true
kernels: [lib/librocblas.so]
env:
  LIBRARY_PATH: ${ROCM_PATH}/lib  # it links roctx by its bare name
cmake:
  BUILD_WITH_TENSILE: ${WITH_TENSILE}
  BUILD_WITH_HIPBLASLT: OFF
  BUILD_WITH_PIP: OFF
  Tensile_DIR: ${ROCM_PATH}/share/Tensile/cmake
  Tensile_ROOT: ${ROCM_PATH}/share/Tensile
  Tensile_CPU_THREADS: ${JOBS}
compile:
  - files: [library/src/blas3/tiled/*, library/src/blas2/rocblas_ger_kernels.cpp]  # these have other headers or flags
  - files: [library/src/blas3/rocblas_trsm_*kernels.cpp]  # they share their kernels
    group: 2
    headers: &headers [handle.hpp, int64_helpers.hpp, logging.hpp, check_numerics_matrix.hpp, check_numerics_vector.hpp]
  # Each of these has enough kernels to be compiled alone.
  - files: ["*_trsv_kernels.cpp", "*_geam_ex_kernels.cpp", "*_syr2k_her2k_kernels.cpp", "*_gemv_kernels.cpp", "*_gemmt_kernels.cpp",
            "*_hemv_symv_kernels.cpp", "*_trmm_kernels.cpp", "*_dot_kernels_64.cpp", "*_gemm_ex_kernels_64.cpp", "*_ex3*.cpp"]
    headers: *headers
    harmless_macros: [ROCBLAS_DEFINE_GEMM_SOURCE]
  - {files: [library/src/*_kernels*.cpp], group: 16, headers: *headers, harmless_macros: ["*_MIN_NB"]}
  # The C API. A routine's three forms use the same names, so they go into different groups.
  - {files: [library/src/*_strided_batched*.cpp], group: 32, headers: *headers, local_macros: [IMPL]}
  - {files: [library/src/*_batched*.cpp], group: 32, headers: *headers, local_macros: [IMPL]}
  - {files: [library/src/*blas*/rocblas_*.cpp], group: 32, headers: *headers, local_macros: [IMPL]}
  - files: [library/src/check_numerics*, library/src/handle.cpp, library/src/rocblas_auxiliary.cpp, library/src/utility.cpp]
    group: 8
    headers: *headers
checks:
  - cmake_package: rocblas
    link: roc::rocblas
    cpp: |
      #include <rocblas/rocblas.h>
      int main() { size_t size; return rocblas_get_version_string_size(&size); }
  - grep -q ROCBLAS_TILED_GEMM "$ROCM_PATH/lib/librocblas.so"  # without `files` the patch does nothing
tests:
  levels:
    gpu: true
    files: [rocBLAS/rocBLAS.hip, ../tests/matrix.h, ../tests/expect.h]
    script: hipcc -std=c++20 -w rocBLAS.hip -lrocblas && ./a.out
  fixes:
    gpu: true
    files: [rocBLAS/fixes.hip, ../tests/fixes.h, ../tests/matrix.h, ../tests/expect.h]
    script: hipcc -std=c++20 -w fixes.hip -lrocblas && ./a.out
  forms:
    gpu: true
    files: [rocBLAS/forms.hip, ../tests/expect.h]
    script: hipcc -std=c++20 -w forms.hip -lrocblas && ./a.out
  logs:
    gpu: true
    files: [rocBLAS/logs.hip, rocBLAS/logs.txt, ../tests/expect.h]
    script: |
      hipcc -std=c++20 -w logs.hip -lrocblas
      ROCBLAS_LAYER=7 ROCBLAS_LOG_PATH=log ./a.out
      sed 's/0x[0-9a-f]*/POINTER/g' log | LC_ALL=C sort | diff logs.txt -
