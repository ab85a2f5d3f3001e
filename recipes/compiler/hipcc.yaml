summary: The HIP compiler driver, and hipconfig
license: MIT
source:
  git: https://github.com/ROCm/llvm-project
  ref: rocm-7.0.2
  tree: c6687351734aedda240b56a5587bfa36a3140557
  prefer_archive: true
  subdir: amd/hipcc
  only: amd/hipcc
  debian: {package: rocm-llvm, suite: sid, version: 7.0.2+dfsg,
           sha256: c0abd0b9d526c6f486a0065edf0e2ab749519f4ad3c8dccfcaea3a545651e5f9,
           url: https://snapshot.debian.org/file/d3356a84d4889e36348b63a8e16f2b446b7fd2c6}
depends: [amdclang]
compiler: sdk
cmake:
  HIPCC_BACKWARD_COMPATIBILITY: OFF
checks:
  - test "$(env -i "$ROCM_PATH/bin/hipconfig" --platform)" = amd
