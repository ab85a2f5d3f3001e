summary: rocm-smi, and the library that reads and sets a GPU's clocks, power and fans
license: MIT
source:
  git: https://github.com/ROCm/rocm_smi_lib
  ref: rocm-6.4.1
  debian: {package: rocm-smi-lib, suite: sid, version: 6.4.1, sha256: 527eedf3022567efc2720fd5309b9b8471f92f061d24f552c4af91aeda36cd97}
host_packages: [libdrm, pkg-config, python3]
run_packages: [python3]
cmake: {}
checks:
  - link: rocm_smi64
    cpp: |
      #include <rocm_smi/rocm_smi.h>
      int main() { rsmi_version_t v; return rsmi_version_get(&v); }
