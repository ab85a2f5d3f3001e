summary: The HSA runtime, which talks to the kernel driver
license: NCSA
source:
  git: https://github.com/ROCm/ROCR-Runtime
  ref: rocm-6.4.3
  tree: 38a6ccac42fbabbf8796b4f5000bed9320c41f27
  prefer_archive: true
  debian: {package: rocr-runtime, suite: sid, version: 6.4.3+dfsg,
           sha256: 1a19936c406071cd3e8868ef5263415568327137c96bcbb9452af331a9dfe46f,
           url: https://snapshot.debian.org/file/e0fbf61042be8a205dfa0a8249029b118e394dd5}
depends: [device_libs]
host_packages: [libdrm, libelf, libnuma, pkg-config, xxd]
compiler: sdk
compile:
  - {files: ["*/addrlib/*", "*/blit_src/*"]}
  - {files: ["*/hsa_ext_amd.cpp", "*/image_[lm]*_*.cpp"], headers: core/inc/runtime.h, harmless_macros: NOMINMAX}
  - {files: "*.cpp", group: 5, headers: core/inc/runtime.h, harmless_macros: [NOMINMAX, HSA_RUNTME_*]}
# The image kernels are compiled by a plain clang, which finds the device libraries through ROCM_PATH.
cmake:
  BUILD_SHARED_LIBS: ON
  CMAKE_DISABLE_FIND_PACKAGE_rocprofiler-register: ON
checks:
  - link: hsa-runtime64
    c: |
      #include <hsa/hsa.h>
      int main() { const char *text; hsa_status_string(HSA_STATUS_ERROR, &text); }
