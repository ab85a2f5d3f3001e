summary: CMake modules that the ROCm projects share
license: MIT
source:
  git: https://github.com/ROCm/rocm-cmake
  ref: rocm-6.4.3
  prefer_archive: true
  url: https://github.com/ROCm/rocm-cmake/archive/refs/tags/rocm-6.4.3.tar.gz
  sha256: a2a29d5d5b6fcf01af8a662c2453c8c1bfc647fbcbfcbe86fc87d6af17287d24
cmake:
  BUILD_TESTING: OFF
stand_in:
  packages: [{package: rocm-cmake, suite: trixie, version: 6.3.2}]
  install: |
    mkdir "$INSTALL_DIR/share"
    cp -r "$SOURCE_DIR"/usr/share/{rocm,rocmcmakebuildtools} "$INSTALL_DIR/share"
checks:
  - |
    printf '%s\n' 'project(check NONE)' 'find_package(ROCmCMakeBuildTools REQUIRED)' 'include(ROCMSetupVersion)' >CMakeLists.txt
    cmake -G Ninja -Wno-dev .
