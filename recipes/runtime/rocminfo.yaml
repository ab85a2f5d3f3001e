summary: Lists the GPUs that the runtime can use
license: NCSA
source:
  git: https://github.com/ROCm/rocminfo
  ref: rocm-6.4.3
depends: [rocr_runtime]
runs: []
host_packages: [python3]
run_packages: [python3]
cmake:
  ROCRTST_BLD_TYPE: Release
stand_in:
  packages: [{package: rocminfo, suite: sid, version: 7.2.4}]
  # Debian's program has no run path, so a script names the SDK's libraries.
  files: {launcher: rocminfo/launcher}
  install: |
    install -D -t "$INSTALL_DIR/bin" "$SOURCE_DIR/usr/bin/rocm_agent_enumerator"
    install -D -t "$INSTALL_DIR/libexec/rocminfo" "$SOURCE_DIR/usr/bin/rocminfo"
    install "$SOURCE_DIR/launcher" "$INSTALL_DIR/bin/rocminfo"
checks:
  # The loader lists the libraries and stops, so that no GPU is asked.
  - |
    program=$(find "$ROCM_PATH"/{bin,libexec} -name rocminfo -type f 2>/dev/null | tail -n 1 || true)
    ldd -r "$program" 2>&1 | tee libraries
    grep -q "libhsa-runtime64.* => $ROCM_PATH" libraries
    ! grep -E 'not found|undefined' libraries
