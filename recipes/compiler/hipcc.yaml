summary: The HIP compiler driver, and hipconfig
license: MIT
source:
  git: https://github.com/ROCm/llvm-project
  ref: rocm-7.0.2
  subdir: amd/hipcc
  only: amd/hipcc
  debian: {package: rocm-llvm, suite: sid, version: 7.0.2+dfsg, sha256: c0abd0b9d526c6f486a0065edf0e2ab749519f4ad3c8dccfcaea3a545651e5f9}
depends: [amdclang]
cmake:
  HIPCC_BACKWARD_COMPATIBILITY: OFF
checks:
  - test "$(env -i "$ROCM_PATH/bin/hipconfig" --platform)" = amd
