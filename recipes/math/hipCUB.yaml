summary: CUB's interface over rocPRIM, as headers
license: BSD-3-Clause
source:
  git: https://github.com/ROCm/hipCUB
  ref: rocm-6.4.3
  tree: 768820ea31cec6191fd05c0e5d5c0e176e724074
  url:
    - https://github.com/ROCm/hipCUB/archive/refs/tags/rocm-6.4.3.tar.gz
    - https://snapshot.debian.org/file/60bc504ee4c755d924381f5785a049aa1d5b58ce
  sha256: &sha256 1246f2d23665e4c4ec58a923d96b35cbfa4079adeda8bac47ba8fad3f85437bf
  debian: {package: hipcub, suite: sid, version: 6.4.3, sha256: *sha256}
depends: [rocPRIM]
runs: []
compiler: sdk
cmake:
  GPU_TARGETS: gfx1100  # nothing is compiled, but with none named it spends half a minute trying each
checks:
  - cmake_package: hipcub
    link: [hip::hipcub, hip::device]
    cpp: |
      #include <hipcub/block/block_reduce.hpp>
      __global__ void sum(int *x) { *x = hipcub::BlockReduce<int, 64>().Sum(*x); }
      int main() {}
tests:
  scan:
    gpu: true
    files: [hipCUB/hipCUB.hip, ../tests/expect.h]
    script: hipcc -std=c++20 -w hipCUB.hip && ./a.out
  fixes:
    gpu: true
    files: [hipCUB/fixes.hip, ../tests/fixes.h, ../tests/expect.h]
    script: hipcc -std=c++20 -w fixes.hip && ./a.out
