summary: CUB's interface over rocPRIM, as headers
license: BSD-3-Clause
source:
  git: https://github.com/ROCm/hipCUB
  ref: rocm-6.4.3
  debian: {package: hipcub, suite: sid, version: 6.4.3, sha256: 1246f2d23665e4c4ec58a923d96b35cbfa4079adeda8bac47ba8fad3f85437bf}
depends: [rocPRIM]
runs: []
compiler: sdk
cmake: {}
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
