summary: cuRAND's interface over rocRAND
license: MIT
source:
  git: https://github.com/ROCm/hipRAND
  ref: rocm-6.4.3
depends: [rocRAND]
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
  - |
    cmake-check hiprand hip::hiprand hip::host <<'END'
    #include <hiprand/hiprand.h>
    int main() { int version; return hiprandGetVersion(&version); }
    END
  - env -i hiprand/check
evidence: {git: untested, stand-in: built}
