summary: cuFFT's interface over rocFFT
license: MIT
source:
  git: https://github.com/ROCm/hipFFT
  ref: rocm-6.4.3
  debian: {package: hipfft, suite: sid, version: 6.4.3, sha256: 3850864e40005c2a9ea7aa17680235137837b3eea544a32895639a7be160e631}
depends: [rocFFT]
compiler: sdk
cmake:
  USE_HIPRAND: OFF
checks:
  - |
    cmake-check hipfft hip::hipfft hip::host <<'END'
    #include <hipfft/hipfft.h>
    int main() { int version; return hipfftGetVersion(&version); }
    END
evidence: {git: untested, debian: built}
cost: {cpu_minutes: 0.4, memory_mb: 160, disk_mb: 94}
