summary: Thrust's parallel algorithms over rocPRIM, as headers
license: Apache-2.0
source:
  git: https://github.com/ROCm/rocThrust
  ref: rocm-6.4.3
  tree: b9f330a6a5330d0c0f76ed5cf7b65cb34c403623
  # Debian calls it 6.4.4, but its files are those of this tag.
  debian: {package: rocthrust, suite: sid, version: 6.4.4, ref: rocm-6.4.3,
           sha256: 38c5dcb42878acff734bae37e7e05e4f02ade8b0e5aaedcb1b257d57b2bbda66,
           url: https://snapshot.debian.org/file/2a4c1ce0261ee80e7ebcbd4c87de2316125ac001}
depends: [rocPRIM]
runs: []
compiler: sdk
cmake:
  GPU_TARGETS: gfx1100  # nothing is compiled, but with none named it spends half a minute trying each
checks:
  - cmake_package: rocthrust
    link: [roc::rocthrust, hip::device]
    cpp: |
      #include <thrust/complex.h>
      __global__ void root(thrust::complex<float> *x) { *x = thrust::sqrt(*x); }
      int main() { return thrust::abs(thrust::complex<double>(3, 4)) != 5; }
tests:
  algorithms:
    gpu: true
    files: [rocThrust/rocThrust.hip, ../tests/expect.h]
    script: hipcc -std=c++20 -w rocThrust.hip && ./a.out
