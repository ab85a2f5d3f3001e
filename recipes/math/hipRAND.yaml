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
  install: from-debian-layout
checks:
  - |
    cmake-check hiprand hip::hiprand hip::host <<'END'
    #include <hiprand/hiprand.h>
    int main() { int version; return hiprandGetVersion(&version); }
    END
evidence: {git: untested, stand-in: built}
