summary: cuBLAS's interface over rocBLAS
license: MIT
source:
  git: https://github.com/ROCm/hipBLAS
  ref: rocm-6.4.3
  prefer_archive: true
  url: https://github.com/ROCm/hipBLAS/archive/refs/tags/rocm-6.4.3.tar.gz
  sha256: 75121df09f9b0b3116c19258c9526e0cff3d8845361031305ba0369f140fd8b8
depends: [hipBLAS-common, rocBLAS]
runs: []
optional:
  rocSOLVER: it has no LU, QR or least-squares functions
host_packages: [gfortran]
compiler: sdk
cmake:
  BUILD_WITH_SOLVER: ${WITH_ROCSOLVER}
stand_in:
  packages: [{package: libhipblas2, suite: sid, version: 6.4.4}, {package: libhipblas-dev, suite: sid, version: 6.4.4}]
  install: from-debian-layout
  can_lack: [rocSOLVER]
checks:
  - cmake_package: hipblas
    link: roc::hipblas
    cpp: |
      #include <hipblas/hipblas.h>
      int main() { return !hipblasStatusToString(HIPBLAS_STATUS_SUCCESS); }
tests:
  product:
    gpu: true
    files: [hipBLAS/hipBLAS.hip, ../tests/matrix.h, ../tests/expect.h]
    script: hipcc -std=c++20 -w hipBLAS.hip -lhipblas && ./a.out
