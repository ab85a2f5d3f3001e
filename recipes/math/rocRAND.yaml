summary: Random number generators for HIP
license: MIT
source:
  git: https://github.com/ROCm/rocRAND
  ref: rocm-6.4.3
  tree: c0b1a61db8e8c9d1dea4ffb7608727fd0d79d4aa
  url:
    - https://github.com/ROCm/rocRAND/archive/refs/tags/rocm-6.4.3.tar.gz
    - https://snapshot.debian.org/file/cbe4e0ec3a9b210fe58de8c32807f6e81f0c270e
  sha256: &sha256 6d174b679c1829e1740d8cb2a59bb43b7a34bd42e9234026860762ead90cccf9
  debian: {package: rocrand, suite: sid, version: 6.4.3, sha256: *sha256}
depends: [hip, rocm_cmake]
runs: []
gpu: true
kernels: [lib/librocrand.so]
compile:
  - {files: library/src/rng/*.cpp, group: 5}
cmake:
  BUILD_TEST: OFF
checks:
  # The header API also runs on the CPU, where Philox has a known first number.
  - cmake_package: rocrand
    link: [roc::rocrand, hip::device]
    cpp: |
      #include <rocrand/rocrand.h>
      #include <rocrand/rocrand_philox4x32_10.h>
      int main() {
        int version;
        rocrand_state_philox4x32_10 state;
        rocrand_init(0, 0, 0, &state);
        return rocrand_get_version(&version) || rocrand(&state) != 0x6627e8d5;
      }
tests:
  generators:
    gpu: true
    files: [rocRAND/random.hip, ../tests/expect.h]
    script: hipcc -std=c++20 -w random.hip -lrocrand && ./a.out
  sobol:
    gpu: true
    gpus: 2
    files: [rocRAND/sobol.hip, ../tests/expect.h]
    script: hipcc -std=c++20 -w sobol.hip -lrocrand && ./a.out
