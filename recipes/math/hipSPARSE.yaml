summary: cuSPARSE's interface over rocSPARSE
license: MIT
source:
  git: https://github.com/ROCm/hipSPARSE
  ref: rocm-6.4.3
  tree: 9cef2c36a108a563c978b4b59ee8ba9bc54424c3
  url:
    - https://github.com/ROCm/hipSPARSE/archive/refs/tags/rocm-6.4.3.tar.gz
    - https://snapshot.debian.org/file/92797d6bec1b88226d95ece6cf5e963b685c6869
  sha256: &sha256 0ac06136778a25e7d38c69d831d169b85ad370d0ae1cd45deb5f63a43797244e
  debian: {package: hipsparse, suite: sid, version: 6.4.3, sha256: *sha256}
depends: [rocSPARSE]
runs: []
host_packages: [gfortran]
compiler: sdk
cmake:
  BUILD_CLIENTS_BENCHMARKS: OFF
  BUILD_CLIENTS_SAMPLES: OFF
checks:
  - cmake_package: hipsparse
    link: roc::hipsparse
    cpp: |
      #include <hipsparse/hipsparse.h>
      int main() { hipsparseMatDescr_t matrix; return hipsparseCreateMatDescr(&matrix); }
tests:
  product:
    gpu: true
    files: [hipSPARSE/hipSPARSE.hip, ../tests/matrix.h, ../tests/expect.h]
    script: hipcc -std=c++20 -w hipSPARSE.hip -lhipsparse && ./a.out
