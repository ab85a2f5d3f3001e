summary: cuSOLVER's interface over rocSOLVER
license: MIT
source:
  git: https://github.com/ROCm/hipSOLVER
  ref: rocm-6.4.1
  tree: 2f5a2c8fc5c22b34b5613e139cce99410ac9917f
  url:
    - https://github.com/ROCm/hipSOLVER/archive/refs/tags/rocm-6.4.1.tar.gz
    - https://snapshot.debian.org/file/112800552136e9346cc6fb294d231267ef6c658a
  sha256: &sha256 86ac30d5cf741a254485ed54c7f51e4c9bc9803cda31dab8e86f11b39742b28e
  debian: {package: hipsolver, suite: sid, version: 6.4.1, sha256: *sha256}
depends: [hipBLAS-common, rocSOLVER]
runs: []
compiler: sdk
cmake:
  BUILD_FORTRAN_BINDINGS: OFF
  BUILD_HIPSPARSE_TESTS: OFF
checks:
  - cmake_package: hipsolver
    link: roc::hipsolver
    cpp: |
      #include <hipsolver/hipsolver.h>
      int main() { hipsolverSyevjInfo_t info; return hipsolverCreateSyevjInfo(&info); }
tests:
  system:
    gpu: true
    files: [hipSOLVER/hipSOLVER.hip, ../tests/matrix.h, ../tests/expect.h]
    script: hipcc -std=c++20 -w hipSOLVER.hip -lhipsolver && ./a.out
  fixes:
    gpu: true
    files: [hipSOLVER/fixes.hip, ../tests/fixes.h, ../tests/matrix.h, ../tests/expect.h]
    script: hipcc -std=c++20 -w fixes.hip -lhipsolver -ldl && ./a.out
