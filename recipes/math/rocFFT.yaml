summary: Fast Fourier transforms for HIP
license: MIT
source:
  git: https://github.com/ROCm/rocFFT
  ref: rocm-6.4.3
  debian: {package: rocfft, suite: sid, version: 6.4.3, sha256: 9ccd198ab1ec1b729992d00fbe5f9e3955ed77690974d8bd1b713539b6c21c7e}
# It holds no kernels: hipRTC compiles each on first use, for whatever GPU is there.
depends: [hip, rocm_cmake]
host_packages: [python3, sqlite]
compiler: sdk
cmake:
  SQLITE_USE_SYSTEM_PACKAGE: ON
  ROCFFT_KERNEL_CACHE_ENABLE: OFF
  USE_HIPRAND: OFF
  GPU_TARGETS: gfx1030
checks:
  - |
    cmake-check rocfft roc::rocfft <<'END'
    #include <rocfft/rocfft.h>
    int main() { char version[99]; return rocfft_get_version_string(version, 99); }
    END
evidence: {git: untested, debian: built}
cost: {cpu_minutes: 17, memory_mb: 510, disk_mb: 145}
