summary: Tells PyTorch what the CPU can do
license: BSD-2-Clause
source:
  git: https://github.com/pytorch/cpuinfo
  ref: 39ea79a3c132f4e678695c579ea9353d2bd29968
  debian:
    package: cpuinfo
    suite: trixie
    version: 0.0~git20250327.39ea79a
    ref: 39ea79a3c132f4e678695c579ea9353d2bd29968
    sha256: 2a10028948f7f0663c56cc34405484391ee3d7ccdf09fe51d73897937b99d9d4
cmake:
  CPUINFO_LIBRARY_TYPE: shared
  CPUINFO_BUILD_BENCHMARKS: OFF
  CPUINFO_BUILD_MOCK_TESTS: OFF
  CPUINFO_BUILD_TOOLS: OFF
  CPUINFO_BUILD_UNIT_TESTS: OFF
checks:
  - link: cpuinfo
    c: |
      #include <cpuinfo.h>
      int main() { return !cpuinfo_initialize(); }
