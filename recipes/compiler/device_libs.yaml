summary: Bitcode libraries that GPU code is linked with
license: NCSA
source:
  git: https://github.com/ROCm/llvm-project
  ref: rocm-7.0.2
  tree: 1c9b3e65f6c709f99e332ee01582e655938ac782
  prefer_archive: true
  subdir: amd/device-libs
  only: amd/device-libs
  debian: {package: rocm-llvm, suite: sid, version: 7.0.2+dfsg,
           sha256: c0abd0b9d526c6f486a0065edf0e2ab749519f4ad3c8dccfcaea3a545651e5f9,
           url: https://snapshot.debian.org/file/d3356a84d4889e36348b63a8e16f2b446b7fd2c6}
depends: [amdclang, rocm_cmake]
host_packages: [libxml2, zlib, zstd]
cmake:
  BUILD_TESTING: OFF
checks:
  - echo 'kernel void k(global float *x) { *x = sin(*x); }' | amdclang -x cl -target amdgcn-amd-amdhsa -mcpu=gfx1100 -
