summary: cuRAND's interface over rocRAND
license: MIT
source:
  git: https://github.com/ROCm/hipRAND
  ref: rocm-6.4.3
  prefer_archive: true
  url: https://github.com/ROCm/hipRAND/archive/refs/tags/rocm-6.4.3.tar.gz
  sha256: 15b67f1b0dcad6319d2fa54d3330a075e74d52a650b682f44afa086cb0f526f0
depends: [rocRAND]
runs: []
compiler: sdk
cmake:
  BUILD_TEST: OFF
stand_in:
  packages: [{package: libhiprand1, suite: sid, version: 6.4.3}, {package: libhiprand-dev, suite: sid, version: 6.4.3}]
  host_packages: [patchelf]
  install: |
    from-debian-layout
    patchelf --set-rpath '$ORIGIN' "$INSTALL_DIR"/lib/libhiprand.so.*.*  # safe, since it holds no GPU code
checks:
  - cmake_package: hiprand
    link: [hip::hiprand, hip::host]
    cpp: |
      #include <hiprand/hiprand.h>
      int main() { int version; return hiprandGetVersion(&version); }
  - env -i hiprand/check
tests:
  generator:
    gpu: true
    files: [hipRAND/hipRAND.hip, ../tests/expect.h]
    script: hipcc -std=c++20 -w hipRAND.hip -lhiprand && ./a.out
