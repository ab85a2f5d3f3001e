summary: The OpenCL runtime, with Khronos's loader and headers, and clinfo
license: MIT AND Apache-2.0
source:
  git: https://github.com/ROCm/clr
  ref: rocm-6.4.3
  tree: 55d16507c83c78de7ef5c8cb567cdb7a95e6acf2
  url:
    - https://github.com/ROCm/clr/archive/refs/tags/rocm-6.4.3.tar.gz
    - https://snapshot.debian.org/file/640f31481c400def0800e39e558f7d527cef39ff
  sha256: &sha256 aa7c9d9d7da3b5fc944b17ca7c032e8924a8dc327ec79eb8cb7f0c9df6fa76dc
  unused: hipamd
  debian: {package: rocm-hipamd, suite: sid, version: 6.4.3, sha256: *sha256}
depends: [comgr, rocr_runtime]
runs: []
host_packages: [libgl, libnuma]
gpu: true  # only for `unsupported`: it compiles kernels at run time
unsupported:
  gfx8*: AMD's OpenCL turns these GPUs down; Mesa's Rusticl, from your distribution, serves them
compiler: host
cmake:
  CLR_BUILD_HIP: OFF
  CLR_BUILD_OCL: ON
  BUILD_ICD: ON
  BUILD_TESTING: OFF
checks:
  # With no variable's help, and without the host's platforms.
  - env -i ROCR_VISIBLE_DEVICES=-1 OPENCL_VENDOR_PATH=. "$ROCM_PATH/bin/clinfo" | grep 'Platform Name:.*AMD'
  - link: OpenCL
    c: |
      #define CL_TARGET_OPENCL_VERSION 220
      #include <CL/cl.h>
      int main() { return clRetainContext(NULL) != CL_INVALID_CONTEXT; }
tests:
  clinfo:
    gpu: true
    script: OPENCL_VENDOR_PATH=. clinfo | tee listing && grep "^ *Name:.*${GPU_TARGETS%%:*}" listing
  kernels:
    gpu: true
    files: [opencl/opencl.c, opencl/opencl.cl, ../tests/compare.h]
    script: cc -I"$ROCM_PATH/include" opencl.c -L"$ROCM_PATH/lib" -lOpenCL -lm && ./a.out opencl.cl
  other_platforms:
    files: [opencl/opencl_platforms]
    script: cd opencl_platforms && bash -e run
