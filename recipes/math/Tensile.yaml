summary: Generates rocBLAS's fast matrix kernels
license: MIT
source:
  git: https://github.com/ROCm/Tensile
  ref: 7449c7fefd3d208ba6a2705699cd1c13b654ad87  # rocBLAS's tensile_tag.txt
depends: [rocminfo]  # it refuses to start without rocm_agent_enumerator
host_packages: [msgpack]
gpu: true
advised_for: [gfx908, gfx90a, gfx942]  # CDNA, whose matrix cores only its kernels use
unsupported:
  gfx90[2c]: &untuned this Tensile has no kernels for it
  gfx950: *untuned
  gfx101[13]: *untuned
  gfx103[1-6]: *untuned
  gfx1103: *untuned
  gfx115[23]: *untuned
script:
  install: |
    mkdir "$INSTALL_DIR/share"
    cp -r "$SOURCE_DIR/Tensile" "$INSTALL_DIR/share"
    rm -rf "$INSTALL_DIR"/share/Tensile/{Configs,Tests}
# Nobody packages it. Where git cannot be reached, rocBLAS goes without.
stand_in: {}
