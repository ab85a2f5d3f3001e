summary: Parallel primitives for HIP, as headers
license: MIT
source:
  git: https://github.com/ROCm/rocPRIM
  ref: rocm-6.4.3
  debian: {package: rocprim, suite: sid, version: 6.4.3, sha256: b66feed30fe53aa8f2f8902604394c72f156b6517f8e5174d5b9d0b3dfcbb3c1}
depends: [hip, rocm_cmake]
compiler: sdk
cmake:
  ONLY_INSTALL: ON
checks:
  # rocPRIM silently takes 64 where the wavefront size is undefined.
  - |
    printf '#include <rocprim/rocprim.hpp>\n__global__ void k() { static_assert(ROCPRIM_WAVEFRONT_SIZE == WAVE); }\n' >wave.hip
    hipcc --offload-device-only -fsyntax-only --offload-arch=gfx90a -DWAVE=64 wave.hip
    hipcc --offload-device-only -fsyntax-only --offload-arch=gfx1030 -DWAVE=32 wave.hip
evidence: {git: untested, debian: built}
cost: {cpu_minutes: 0.3, memory_mb: 400, disk_mb: 200}
