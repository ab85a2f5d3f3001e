summary: Lists the GPUs that the runtime can use
license: NCSA
source:
  git: https://github.com/ROCm/rocminfo
  ref: rocm-6.1.2
  tree: 76230a6f46e4941a3f3d34b9d3176edcd5783faa
  url:
    - https://github.com/ROCm/rocminfo/archive/refs/tags/rocm-6.1.2.tar.gz
    - https://snapshot.debian.org/file/5c6369c40fc3eb20a49098b1fc45615cfda5085d
  sha256: &sha256 882ebe3db60b6290a81a98e0bac9b8923fbf83966f1706fd24484700b8213bcc
  debian: {package: rocminfo, suite: trixie, version: 6.1.2, sha256: *sha256}
depends: [rocr_runtime]
runs: []
host_packages: [python3]
run_packages: [python3]
cmake:
  ROCRTST_BLD_TYPE: Release
checks:
  # The loader lists the libraries and stops, so that no GPU is asked.
  - |
    ldd -r "$ROCM_PATH/bin/rocminfo" 2>&1 | tee libraries
    grep -q "libhsa-runtime64.* => $ROCM_PATH" libraries
    ! grep -E 'not found|undefined' libraries
