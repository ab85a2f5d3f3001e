summary: The compiler as a library, for the runtime and hipRTC
license: Apache-2.0 WITH LLVM-exception
source:
  git: https://github.com/ROCm/llvm-project
  ref: rocm-7.0.2
  tree: 1cb2c83f0e23e9f7cbf8071b077b2583ec7eff8e
  prefer_archive: true
  subdir: amd/comgr
  only: amd/comgr
  debian: {package: rocm-llvm, suite: sid, version: 7.0.2+dfsg,
           sha256: c0abd0b9d526c6f486a0065edf0e2ab749519f4ad3c8dccfcaea3a545651e5f9,
           url: https://snapshot.debian.org/file/d3356a84d4889e36348b63a8e16f2b446b7fd2c6}
depends: [compiler_plugin, device_libs]
host_packages: [libxml2, zlib, zstd]
compiler: sdk
compile:
  - {files: amd/comgr/src/comgr.cpp}
  - {files: amd/comgr/src/*.cpp, group: 24}
cmake:
  BUILD_TESTING: OFF
  COMGR_DISABLE_SPIRV: ON
  CMAKE_INSTALL_RPATH: [$ORIGIN, $ORIGIN/llvm/lib, $ORIGIN/llvm/lib64]
checks:
  - link: amd_comgr
    c: |
      #include <amd_comgr/amd_comgr.h>
      int main() { size_t n = 0; amd_comgr_get_isa_count(&n); return !n; }
