summary: Matrix products with a fused bias and activation, and with 8-bit floats
license: MIT
source:
  git: https://github.com/ROCm/hipBLASLt
  ref: rocm-6.4.3
  prefer_archive: true
  url: https://github.com/ROCm/hipBLASLt/archive/refs/tags/rocm-6.4.3.tar.gz
  sha256: 64252588faf8a9089838e8f427e911617916fd6905a8cc65370e8d25fafdf0e4
files: {cmake/msgpack/msgpack-config.cmake: hipBLASLt/msgpack-config.cmake}
depends: [hip, hipBLAS-common, rocm_cmake, rocminfo]
host_packages: [git, msgpack]
build_requires: [joblib==1.4.2, msgpack==1.1.2, PyYAML==6.0.3]
gpu: true
unsupported:
  gfx803: &old it has no kernels for a GPU without matrix instructions
  gfx90[026c]: *old
  gfx10*: *old
  gfx950: &new this release has no kernels for it
  gfx1102: *new
  gfx115[23]: *new
env:
  PYTHONPATH: ${SOURCE_DIR}/tensilelite
cmake:
  HIPBLASLT_ENABLE_MARKER: OFF
  msgpack_DIR: ${SOURCE_DIR}/cmake/msgpack
  Tensile_DIR: ${SOURCE_DIR}/tensilelite/Tensile/cmake
  Tensile_ROOT: ${SOURCE_DIR}/tensilelite/Tensile
  Tensile_CPU_THREADS: ${JOBS}
  VIRTUALENV_BIN_DIR: ${BUILD_DIR}/../venv/bin
checks:
  - cmake_package: hipblaslt
    link: [roc::hipblaslt, hip::host]
    cpp: |
      #include <hipblaslt/hipblaslt.h>
      int main() { int version; return hipblasLtGetVersion(nullptr, &version) != HIPBLAS_STATUS_NOT_INITIALIZED; }
  # Its kernels are files beside the library.
  - for target in ${GPU_TARGETS//;/ }; do ls "$ROCM_PATH"/lib/hipblaslt/library/TensileLibrary*"${target%%:*}"*; done
tests:
  product:
    gpu: true
    files: [hipBLASLt/hipBLASLt.hip, ../tests/matrix.h, ../tests/expect.h]
    script: hipcc -std=c++20 -w hipBLASLt.hip -lhipblaslt && ./a.out
