summary: HIP's public headers and CMake templates, which the runtime is built from
license: MIT
source:
  git: https://github.com/ROCm/HIP
  ref: rocm-6.4.3
  prefer_archive: true
  url: https://github.com/ROCm/HIP/archive/refs/tags/rocm-6.4.3.tar.gz
  sha256: 3def2459ca9258f04d35d1d3b0173237cea2b963814886bb8af6a0e317718d3d
script:
  install: |
    common=$INSTALL_DIR/share/hip-common
    mkdir -p "$common/bin"
    cp -r "$SOURCE_DIR"/{VERSION,cmake,hip-lang-config.cmake.in,include} "$common"
    cp "$SOURCE_DIR/bin/hipcc_cmake_linker_helper" "$common/bin"
stand_in:
  packages: [{package: libamdhip64-dev, suite: sid, version: 6.4.3}, {package: hip-utils, suite: sid, version: 6.4.3}]
  install: |
    common=$INSTALL_DIR/share/hip-common
    cmake=$(echo "$SOURCE_DIR"/usr/lib/*/cmake)
    mkdir -p "$common"/{bin,cmake,include/hip}
    cp "$SOURCE_DIR"/usr/include/hip/*.h "$common/include/hip"
    rm "$common/include/hip/hip_version.h"
    cp -r "$cmake/hip/FindHIP" "$common/cmake"
    cp "$SOURCE_DIR/usr/bin/hipcc_cmake_linker_helper" "$common/bin"
    sed -nE 's/^HIP_VERSION_(MAJOR|MINOR|PATCH)=//p' "$SOURCE_DIR/usr/share/hip/version" >"$common/VERSION"
    # Debian keeps these files one folder deeper.
    one_folder_up() {
      parent='/\.\./" ABSOLUTE'
      grep -q "$parent" "$1" || { echo "error: Debian's layout has changed: no $parent in $1" >&2; exit 1; }
      sed "s|$parent|/\" ABSOLUTE|" "$1"
    }
    one_folder_up "$cmake/hip-lang/hip-lang-config.cmake" >"$common/hip-lang-config.cmake.in"
    one_folder_up "$cmake/hip/FindHIP.cmake" >"$common/cmake/FindHIP.cmake"
checks:
  - test "$(grep -c '^[0-9]' "$ROCM_PATH/share/hip-common/VERSION")" = 3
