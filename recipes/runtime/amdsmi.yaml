summary: amd-smi, and its library and Python module, which read and set a GPU's clocks, power and fans
license: MIT AND NCSA
source:
  git: https://github.com/ROCm/amdsmi
  ref: rocm-6.1.2
  tree: d69ec8c257303f7a5f602ce9d88316604e7e7d59
  prefer_archive: true
  debian: {package: amdsmi, suite: trixie, version: 6.1.2+ds,
           sha256: 86595b4c9798df966776bf1b32483888f556fd2acb6adff1c639b1946b9b1f95,
           url: https://snapshot.debian.org/file/1587cb43569a3fafd2a78cf0958aa10aabc49a35}
host_packages: [libdrm, pkg-config]
python:
  requires: [PyYAML==6.0.3]
  build: |
    # It holds an older rocm_smi_lib, whose symbols would mix with the real one's in a process that loads both.
    echo '{ global: amdsmi_*; local: *; };' >exports
    # E-SMI, for EPYC processors, would be cloned during the build.
    cmake -G Ninja -S "$SOURCE_DIR" -B . -Wno-dev -DCMAKE_BUILD_TYPE=Release -DENABLE_ESMI_LIB=OFF \
      -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_SHARED_LINKER_FLAGS=-Wl,--version-script=exports
    ninja link_amdsmi_cli
    cp -r py-interface/python_package/. "$SOURCE_DIR"
finish: |
  cmake --install . --component dev --prefix "$INSTALL_DIR"
  cd "$INSTALL_DIR"
  # The wheel has the module, and the SDK's Python has PyYAML.
  rm -r share/amd_smi bin/amd-smi
  cat >bin/amd-smi <<'END'
  #!/bin/sh
  self=$(readlink -f -- "$0")
  exec "${self%/*}/python3" "${self%/bin/*}/libexec/amdsmi_cli/amdsmi_cli.py" "$@"
  END
  chmod +x bin/amd-smi
checks:
  - link: amd_smi
    c: |
      #include <amd_smi/amdsmi.h>
      int main() { const char *text = 0; return amdsmi_status_code_to_string(AMDSMI_STATUS_INVAL, &text) || !text; }
  - python: |
      import ctypes, amdsmi
      library = ctypes.CDLL(f"{amdsmi.__path__[0]}/libamd_smi.so")
      assert hasattr(library, "amdsmi_init") and not hasattr(library, "rsmi_init")
tests:
  gpus:
    gpu: true
    files: [amdsmi/amdsmi_gpus.py]
    script: python3 amdsmi_gpus.py
