summary: Parallel primitives for HIP, as headers
license: MIT
source:
  git: https://github.com/ROCm/rocPRIM
  ref: rocm-6.4.3
  tree: 38bdc190a21ea3e6a231c274527e4f3dad020e21
  url:
    - https://github.com/ROCm/rocPRIM/archive/refs/tags/rocm-6.4.3.tar.gz
    - https://snapshot.debian.org/file/9df2fab14a3a415d3f9f22d888d581782ce69aa6
  sha256: &sha256 b66feed30fe53aa8f2f8902604394c72f156b6517f8e5174d5b9d0b3dfcbb3c1
  debian: {package: rocprim, suite: sid, version: 6.4.3, sha256: *sha256}
depends: [hip, rocm_cmake]
runs: []
compiler: sdk
cmake:
  ONLY_INSTALL: ON
  GPU_TARGETS: gfx1100  # nothing is compiled, but with none named it spends half a minute trying each
checks:
  # rocPRIM silently takes 64 where the wavefront size is undefined.
  - cmake_package: rocprim
    link: roc::rocprim_hip
    targets: [gfx90a, gfx1030]
    cpp: |
      #include <rocprim/config.hpp>
      #ifdef __gfx1030__
      static_assert(ROCPRIM_WAVEFRONT_SIZE == 32);
      #else
      static_assert(ROCPRIM_WAVEFRONT_SIZE == 64);
      #endif
      int main() {}
tests:
  primitives:
    gpu: true
    files: [rocPRIM/primitives.hip, rocPRIM/run_algorithm.h, ../tests/expect.h]
    script: hipcc -std=c++20 -w primitives.hip && ./a.out
  fixes:
    gpu: true
    files: [rocPRIM/fixes.hip, rocPRIM/run_algorithm.h, ../tests/expect.h]
    script: hipcc -std=c++20 -w fixes.hip && ./a.out
