summary: The ROCm version, for projects that ask for it
license: MIT
source:
  git: https://github.com/ROCm/rocm-core
  ref: rocm-6.4.3
  prefer_archive: true
  url: https://github.com/ROCm/rocm-core/archive/refs/tags/rocm-6.4.3.tar.gz
  sha256: dae6e06739882a3ce7be13ac300c22ab35ce80b4e853a21a1a3237fdc0411eb9
cmake:
  ROCM_VERSION: ${ROCM_VERSION}
# Debian has no package of this release. Later projects read only these two files.
stand_in:
  files: {.: rocm_core}
  install: |
    IFS=. read -r major minor patch <<<"$ROCM_VERSION"
    mkdir -p "$INSTALL_DIR/.info" "$INSTALL_DIR/include/rocm-core"
    echo "$ROCM_VERSION-0" >"$INSTALL_DIR/.info/version"
    sed "s/@MAJOR@/$major/; s/@MINOR@/$minor/; s/@PATCH@/$patch/" "$SOURCE_DIR/rocm_version.h.in" \
      >"$INSTALL_DIR/include/rocm-core/rocm_version.h"
checks:
  - grep -q "^$ROCM_VERSION" "$ROCM_PATH/.info/version"
  - grep -q ROCM_BUILD_INFO "$ROCM_PATH/include/rocm-core/rocm_version.h"
