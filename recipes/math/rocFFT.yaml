summary: Fast Fourier transforms for HIP
license: MIT
source:
  git: https://github.com/ROCm/rocFFT
  ref: rocm-6.4.3
  tree: b72345f79e395370d2b6e72297ee302ddfca419a
  url:
    - https://github.com/ROCm/rocFFT/archive/refs/tags/rocm-6.4.3.tar.gz
    - https://snapshot.debian.org/file/efe5241a0887da8d887eac0083f01d00c9aac101
  sha256: &sha256 9ccd198ab1ec1b729992d00fbe5f9e3955ed77690974d8bd1b713539b6c21c7e
  debian: {package: rocfft, suite: sid, version: 6.4.3, sha256: *sha256}
depends: [hip, rocm_cmake]
runs: []
host_packages: [python3, sqlite]
gpu: true
kernels: [lib/librocfft.so]
cmake:
  SQLITE_USE_SYSTEM_PACKAGE: ON
  ROCFFT_KERNEL_CACHE_ENABLE: OFF  # hipRTC compiles the transforms when they are first used
  USE_HIPRAND: OFF
compile:
  - files: [library/src/rtc_partial_pass_sbrr_*]  # it has the same static names as its neighbour
  - {files: [library/src/*], group: 12}
checks:
  - cmake_package: rocfft
    link: roc::rocfft
    cpp: |
      #include <rocfft/rocfft.h>
      int main() { char version[99]; return rocfft_get_version_string(version, 99); }
tests:
  transforms:
    gpu: true
    files: [rocFFT/rocFFT.hip, ../tests/fourier.h, ../tests/expect.h]
    script: hipcc -std=c++20 -w rocFFT.hip -lrocfft && ./a.out
  fixes:
    gpu: true
    files: [rocFFT/fixes.hip, ../tests/fixes.h, ../tests/fourier.h, ../tests/expect.h]
    script: hipcc -std=c++20 -w fixes.hip -lrocfft && ./a.out
