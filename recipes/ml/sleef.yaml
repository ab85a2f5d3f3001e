summary: Vectorised mathematical functions for PyTorch's CPU kernels
license: BSL-1.0
source:
  git: https://github.com/shibatch/sleef
  ref: 3.6.1
  commit: 6ee14bcae5fe92c2ff8b000d5a01102dab08d774
cmake:
  BUILD_SHARED_LIBS: ON
  SLEEF_BUILD_SHARED_LIBS: ON
  SLEEF_BUILD_GNUABI_LIBS: OFF
  SLEEF_BUILD_TESTS: OFF
stand_in:
  packages: [{package: libsleef3, suite: trixie, version: 3.6.1}, {package: libsleef-dev, suite: trixie, version: 3.6.1}]
  install: |
    mkdir "$INSTALL_DIR"/{include,lib}
    cp "$SOURCE_DIR"/usr/include/*/sleef.h "$INSTALL_DIR/include"
    cp -a "$SOURCE_DIR"/usr/lib/*/libsleef.so* "$INSTALL_DIR/lib"
checks:
  - link: sleef
    c: |
      #include <sleef.h>
      int main() { return Sleef_exp_u10(0) != 1; }
