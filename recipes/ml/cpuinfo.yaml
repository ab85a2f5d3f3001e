summary: Tells PyTorch what the CPU can do
license: BSD-2-Clause
source:
  git: https://github.com/pytorch/cpuinfo
  ref: 39ea79a3c132f4e678695c579ea9353d2bd29968
  tree: c14f26d49ff0a34b2d3aff8db145d761100dd2f5
  debian:
    package: cpuinfo
    suite: trixie
    version: 0.0~git20250327.39ea79a
    ref: 39ea79a3c132f4e678695c579ea9353d2bd29968
    sha256: 2a10028948f7f0663c56cc34405484391ee3d7ccdf09fe51d73897937b99d9d4
    url: https://snapshot.debian.org/file/787db4ecc2b4404a7ba29bdfd4544e10579ea9b5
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
