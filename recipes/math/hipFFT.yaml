summary: cuFFT's interface over rocFFT
license: MIT
source:
  git: https://github.com/ROCm/hipFFT
  ref: rocm-6.4.3
  tree: 06016db8c1c15c5f00e8b8eb29667401ead2572f
  url:
    - https://github.com/ROCm/hipFFT/archive/refs/tags/rocm-6.4.3.tar.gz
    - https://snapshot.debian.org/file/8397b64ee88313ab8932e3c1124b1a1cb0c23db7
  sha256: &sha256 3850864e40005c2a9ea7aa17680235137837b3eea544a32895639a7be160e631
  debian: {package: hipfft, suite: sid, version: 6.4.3, sha256: *sha256}
depends: [rocFFT]
runs: []
compiler: sdk
cmake:
  USE_HIPRAND: OFF
  # It has no GPU code, but with no target named it spends half a minute trying each.
  AMDGPU_TARGETS: gfx1100
  GPU_TARGETS: gfx1100
checks:
  - cmake_package: hipfft
    link: [hip::hipfft, hip::host]
    cpp: |
      #include <hipfft/hipfft.h>
      int main() { int version; return hipfftGetVersion(&version); }
tests:
  transform:
    gpu: true
    files: [hipFFT/hipFFT.hip, ../tests/fourier.h, ../tests/expect.h]
    script: hipcc -std=c++20 -w hipFFT.hip -lhipfft && ./a.out
