summary: Fused attention, convolutions and matrix products in plain HIP, for every target
license: NOASSERTION
source: none
files: {.: ../../src/native/kernels}
depends: [hip]
runs: []
gpu: true
build_type: release  # unoptimised, their sums would lie in memory and not in registers
kernels: [lib/libtiled_kernels.so]
cmake: {}
checks:
  - cmake_package: tiled_kernels
    link: tiled::tiled_kernels
    cpp: |
      #include <tiled/convolution/convolution.hpp>
      int main() { return !tiled::is_supported({tiled::Type::f16, 1, 3, 8, 1, {32, 3}, {32, 3}}); }
tests:
  operators:
    gpu: true
    files: [tiled_kernels/operators.hip, ../tests/expect.h]
    script: hipcc -std=c++20 operators.hip -ltiled_kernels && ./a.out
