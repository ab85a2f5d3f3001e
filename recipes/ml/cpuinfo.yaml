summary: Tells PyTorch what the CPU can do
license: BSD-2-Clause
source:
  git: https://github.com/pytorch/cpuinfo
  ref: 39ea79a3c132f4e678695c579ea9353d2bd29968
cmake:
  CPUINFO_LIBRARY_TYPE: shared
  CPUINFO_BUILD_BENCHMARKS: OFF
  CPUINFO_BUILD_MOCK_TESTS: OFF
  CPUINFO_BUILD_TOOLS: OFF
  CPUINFO_BUILD_UNIT_TESTS: OFF
stand_in:
  packages:
    - {package: libcpuinfo0, suite: trixie, version: 0.0~git20250327.39ea79a}
    - {package: libcpuinfo-dev, suite: trixie, version: 0.0~git20250327.39ea79a}
  install: |
    mkdir "$INSTALL_DIR"/{include,lib}
    cp "$SOURCE_DIR/usr/include/cpuinfo.h" "$INSTALL_DIR/include"
    cp -a "$SOURCE_DIR"/usr/lib/*/libcpuinfo.so* "$INSTALL_DIR/lib"
checks:
  - link: cpuinfo
    c: |
      #include <cpuinfo.h>
      int main() { return !cpuinfo_initialize(); }
