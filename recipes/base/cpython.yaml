# yaml-language-server: $schema=../../schemas/recipe.json
# The recipes that are built with `python` get this as a dependency, where the host has no Python that suits them.
summary: conda-forge's Python, for hosts whose own does not suit PyTorch
license: Python-2.0
source: none
conda_forge:
  - {file: linux-64/python-3.13.16-hf47f18c_102_cp313.conda, mb: 24, license: Python-2.0,
     sha256: 38d9b47548304992a6bcdc9bc5472730a77178047ecee142381acf626984c5d2}
  - {file: linux-64/libpython-3.13.16-hd51c5da_102_cp313.conda, mb: 10, license: Python-2.0,
     sha256: 87aa891c1e06aee56aabadf3ac0a1fd07432aa7f3834c24f3baccffcebe9f8bb}
  - {file: linux-64/bzip2-1.0.8-hda65f42_10.conda, mb: 1, license: bzip2-1.0.6,
     sha256: 1a0d382c515ebf55f8ee1f38c8b81bc95af5c2acc42ad53b66bc5df932032f96}
  - {file: linux-64/libexpat-2.8.5-hd2095e1_0.conda, mb: 1, license: MIT,
     sha256: 6de73033a7c5f712c9c5a54124e4581e025691029835e5bceaf10a333a7e7bc0}
  - {file: linux-64/libffi-3.7.0-h81df57d_1.conda, mb: 1, license: MIT,
     sha256: c8c7583ef063bc3c430f1d48298e5ad24f796a35c22ed5b14183325825a61106}
  - {file: linux-64/liblzma-5.8.3-hb03c661_1.conda, mb: 1, license: 0BSD,
     sha256: 9787df8c22a59c9a70d3e5a10db9ad663485e75e9ccc3f09bd092cb7b95e0dab}
  - {file: linux-64/libmpdec-4.0.0-hb03c661_2.conda, mb: 1, license: BSD-2-Clause,
     sha256: 46820b4a835e175940ae20bec00fdddaff804cda27a1408ab1b95e77a2196437}
  - {file: linux-64/libsqlite-3.54.1-h0737f62_100.conda, mb: 1, license: blessing,
     sha256: 107ba2f9134b45a6fdaf8d2485f432e3a643fdfaf711a325d0c9139b580b3523}
  - {file: linux-64/libuuid-2.42.4-hcfc3c73_0.conda, mb: 1, license: BSD-3-Clause,
     sha256: f34b8d1de9a2bf62476d8608057d9b8a918d97444236dc53a47128f2fae79041}
  - {file: linux-64/libzlib-1.3.2-h25fd6f3_3.conda, mb: 1, license: Zlib,
     sha256: eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736}
  - {file: linux-64/ncurses-6.6-hdb14827_1.conda, mb: 1, license: X11 AND BSD-3-Clause,
     sha256: 5d46557214ed184381dafe835b7c94a474a1c3b307a08a250b1ea4779b44ffb3}
  - {file: linux-64/openssl-3.6.5-h781a0a9_0.conda, mb: 3, license: Apache-2.0,
     sha256: 9c1533f1cf784f0e250919c0c9762d0b0e6bc727a79290ffb7cea1ceca1d038c}
  - {file: linux-64/readline-8.3-hd6e31c0_1.conda, mb: 1, license: GPL-3.0-only,
     sha256: 01b3fe073a66e321970d09e04b388708f8cbdca5cdfbfcb7c9eeb470ad10383d}
files: {relocate.py: cpython/relocate.py}
build_type: release
script:
  install: |
    mkdir infos
    for package in "$SOURCE_DIR"/*.conda; do
      cmake -E tar xf "$package"
      cmake -E tar xf pkg-*.tar.zst
      cmake -E tar xf info-*.tar.zst
      mv info "infos/$(basename "$package" .conda)"
      rm ./*.tar.zst
    done
    env -u LD_LIBRARY_PATH bin/python3 -IB "$SOURCE_DIR/relocate.py" infos/*/paths.json
    # In a folder of its own, so that no other program finds its OpenSSL or zlib.
    python=$INSTALL_DIR/lib/python
    mkdir -p "$python"/{bin,include,lib,share}
    cp -a bin/python3 bin/python3.?? "$python/bin"
    cp -a include/python3.?? "$python/include"
    cp -a lib/lib*.so* lib/python3.?? "$python/lib"
    rm -r "$python"/lib/python3.*/{config-3.*,idlelib,tkinter,turtledemo,lib-dynload/_tkinter*}
    for licenses in infos/*/licenses; do
      cp -r "$licenses" "$python/share/$(basename "${licenses%/*}")-licenses"
    done
checks:
  - |
    env -i "$ROCM_PATH/lib/python/bin/python3" - <<'END'
    import bz2, ctypes, decimal, lzma, pathlib, pyexpat, readline, sqlite3, ssl, sysconfig, uuid, zlib
    assert pathlib.Path(sysconfig.get_config_var("INCLUDEPY"), "Python.h").exists()
    assert ssl.get_default_verify_paths().openssl_capath == "/etc/ssl/certs"
    END
