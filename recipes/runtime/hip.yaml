summary: The HIP runtime and hipRTC
license: MIT
source:
  git: https://github.com/ROCm/clr
  ref: rocm-6.4.3
  tree: 55d16507c83c78de7ef5c8cb567cdb7a95e6acf2
  url:
    - https://github.com/ROCm/clr/archive/refs/tags/rocm-6.4.3.tar.gz
    - https://snapshot.debian.org/file/640f31481c400def0800e39e558f7d527cef39ff
  sha256: &sha256 aa7c9d9d7da3b5fc944b17ca7c032e8924a8dc327ec79eb8cb7f0c9df6fa76dc
  debian: {package: rocm-hipamd, suite: sid, version: 6.4.3, sha256: *sha256}
depends: [comgr, hip_headers, hipcc, rocm_core, rocr_runtime]
runs: []
host_packages: [libgl, libnuma, perl]
run_packages: [make, perl]  # for the examples, and for roc-obj
build_requires: [CppHeaderParser==2.7.4, ply==3.11]
compiler: sdk
env:
  LDFLAGS: -Wl,--as-needed  # or every program would load comgr and LLVM as it starts
# A file with static objects is not grouped, and nor is any in the static library rocclr. That would reorder their
# destructors, and a program could then hang as it exits.
compile:
  - files: ["*/fixme.cpp", "*/hip_activity.cpp", "*/hip_table_interface*", "*/hip_api_trace.cpp"]
  - files: ["*/hip_context.cpp", "*/hip_event.cpp", "*/hip_graph*", "*/hip_memory.cpp"]
    headers: &hip [hip/hip_runtime.h, hipamd/src/hip_internal.hpp]
  - {files: [hipamd/src/hiprtc/*.cpp, "*/hip_comgr_helper.cpp"], headers: [hipamd/src/hip_comgr_helper.hpp]}
  - {files: hipamd/src/hip_*.cpp, group: 7, headers: *hip, harmless_macros: [hipDeviceProp_t, hip*Device*]}
  - {files: rocclr/device/rocm/*, headers: [device/rocm/rocdevice.hpp]}
  - {files: [rocclr/device/*, rocclr/platform/*], headers: [platform/command.hpp]}
cmake:
  CLR_BUILD_HIP: ON
  CLR_BUILD_OCL: OFF
  HIP_PLATFORM: amd
  HIP_COMMON_DIR: ${ROCM_PATH}/share/hip-common
  HIPCC_BIN_DIR: ${ROCM_PATH}/bin
  HIP_ENABLE_ROCPROFILER_REGISTER: OFF
  # hipRTC does not use the precompiled header, which holds a process id and so differs from build to build.
  __HIP_ENABLE_PCH: OFF
  clang: ${ROCM_PATH}/llvm/bin/clang
  llvm-mc: ${ROCM_PATH}/llvm/bin/llvm-mc
finish: |
  rm "$INSTALL_DIR"/bin/*.bat
  # No patch, because the file may come from the stand-in of hip_headers.
  cat >>"$INSTALL_DIR/lib/cmake/hip/FindHIP.cmake" <<'END'

  # hip_add_executable links as the language HIP, for which CMake insists on targets.
  if(NOT DEFINED CMAKE_HIP_ARCHITECTURES)
    file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/../../../.info/gpu-targets" CMAKE_HIP_ARCHITECTURES)
  endif()
  END
checks:
  # A wrong wavefront size compiles and miscomputes.
  - |
    printf '#include <hip/hip_runtime.h>\n__global__ void k() { static_assert(warpSize == WAVE); }\n' >wave.hip
    for pair in gfx803=64 gfx90a=64 gfx1030=32 gfx1100=32 gfx1201=32; do
      "$CMAKE_HIP_COMPILER_LAUNCHER" hipcc --offload-device-only --offload-arch=${pair%=*} -DWAVE=${pair#*=} -c wave.hip -o wave.o
    done
  - link: hiprtc
    cpp: |
      #define __HIP_PLATFORM_AMD__
      #include <hip/hiprtc.h>
      #include <cstdio>
      bool compiles(const char *target, const char *wave) {
        hiprtcProgram program;
        hiprtcCreateProgram(&program, "__global__ void k(float *x) { static_assert(warpSize == WAVE); *x = sinf(*x); }", "k", 0, 0, 0);
        const char *options[] = {target, wave};
        hiprtcResult result = hiprtcCompileProgram(program, 2, options);
        static char log[1 << 20];
        hiprtcGetProgramLog(program, log);
        std::puts(log);
        return result == HIPRTC_SUCCESS;
      }
      int main() { return !compiles("--offload-arch=gfx90a", "-DWAVE=64") || !compiles("--offload-arch=gfx1030", "-DWAVE=32"); }
tests:
  basics:
    gpu: true
    files: [hip/basics.hip, ../tests/expect.h]
    script: hipcc -std=c++20 -w basics.hip -lhiprtc && ./a.out
  features:
    gpu: true
    files: [hip/features.hip, ../tests/expect.h]
    script: hipcc -std=c++20 -w features.hip && ./a.out
  fixes:
    gpu: true
    files: [hip/fixes.hip, ../tests/expect.h]
    script: hipcc -std=c++20 -w fixes.hip -lhiprtc && ./a.out
  graphs:
    gpu: true
    files: [hip/graphs.hip, ../tests/expect.h]
    script: |
      hipcc -std=c++20 -w -fno-offload-uniform-block graphs.hip
      ./a.out
      GPU_MAX_HW_QUEUES=1 ./a.out wide_fork
  unload:
    gpu: true
    files: [hip/unload.hip]
    script: |
      hipcc -shared -fPIC -DLIBRARY unload.hip -o library.so
      c++ -x c++ unload.hip -ldl
      for attempt in {1..30}; do timeout 60 ./a.out; done  # it is a race
  atomics:
    files: [hip/atomics]
    script: cd atomics && bash -eo pipefail run
  bfloat16_with_gcc:
    script: |
      printf '#include <hip/hip_bf16.h>\nint main() { return __bfloat162float(__float2bfloat16(1.5f)) != 1.5f; }\n' >main.cpp
      c++ -Werror -D__HIP_PLATFORM_AMD__ -I"$ROCM_PATH/include" main.cpp
      ./a.out
