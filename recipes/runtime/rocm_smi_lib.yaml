summary: rocm-smi, and the library that reads and sets a GPU's clocks, power and fans
license: MIT
source:
  git: https://github.com/ROCm/rocm_smi_lib
  ref: rocm-6.4.1
  tree: 9eb809bdf81c4371f2a595b2bc89aef27c6989f8
  url: https://github.com/ROCm/rocm_smi_lib/archive/refs/tags/rocm-6.4.1.tar.gz
  sha256: c82c8c9de89537b903d82711c531b4b1c6d104098b5370d049527d1f250944b7
  debian: {package: rocm-smi-lib, suite: sid, version: 6.4.1,
           sha256: 527eedf3022567efc2720fd5309b9b8471f92f061d24f552c4af91aeda36cd97,
           url: https://snapshot.debian.org/file/9cbdb66b0bcbc55d42c48e875e92b2060a1d1997}
host_packages: [libdrm, pkg-config, python3]
run_packages: [python3]
compile:
  - {files: [src/rocm_smi.cc, "*_device.cc", "*_kfd.cc", "*_main.cc", "*_monitor.cc"], group: 5}
  - {files: src/*.cc, group: 9, harmless_macros: _GNU_SOURCE}
cmake: {}
checks:
  - link: rocm_smi64
    cpp: |
      #include <rocm_smi/rocm_smi.h>
      int main() { rsmi_version_t v; return rsmi_version_get(&v); }
