# llama.cpp's page needs Node.js 22.17, which is newer than most distributions have.
summary: Node.js and npm, for building llama-server's chat page
license: MIT
source: none
conda_forge:
  - {file: linux-64/nodejs-22.22.3-h273caaf_0.conda, mb: 24, license: MIT,
     sha256: 9516dbc3101c01d319286f4d8c51623b9ff7484614aafa66edcb35eccfef0b85}
  - {file: linux-64/icu-78.3-py310h44b86e0_2.conda, mb: 14, license: MIT,
     sha256: 9f07834f0c546ab14d885ce0366285f61f44e326c0edd1fc63b8294e113ae432}
  - {file: linux-64/libstdcxx-16.2.0-h934c35e_7.conda, mb: 6, license: &gcc GPL-3.0-only WITH GCC-exception-3.1,
     sha256: fa7018298629fc429971fffd6ecba3d27a7b02e4e890d6a93ea01ffebe8cb745}
  - {file: linux-64/libgcc-16.2.0-ha9f2e26_7.conda, mb: 1, license: *gcc,
     sha256: e031634c3a928f9594eba868bc46ef5230d6571a364a0c63215b06c4563bfcea}
  - {file: linux-64/libuv-1.52.1-h280c20c_1.conda, mb: 1, license: MIT,
     sha256: 67761d0206f84140047a367eaf9befe03a7e157a29ee25aee0047b40801cc6b6}
  - {file: linux-64/openssl-3.6.5-h781a0a9_0.conda, mb: 3, license: Apache-2.0,
     sha256: 9c1533f1cf784f0e250919c0c9762d0b0e6bc727a79290ffb7cea1ceca1d038c}
build_only: true
host_packages: [zlib]
script:
  install: |
    for package in "$SOURCE_DIR"/*.conda; do
      cmake -E tar xf "$package"
      cmake -E tar xf pkg-*.tar.zst
      rm ./*.tar.zst
    done
    # In a folder of its own, so that no other program finds its C++ library or OpenSSL.
    mkdir -p "$INSTALL_DIR"/{bin,nodejs/{bin,lib}}
    mv bin/{node,npm,npx} "$INSTALL_DIR/nodejs/bin"
    mv lib/node_modules lib/lib{node,icu{data,i18n,uc},stdc++,gcc_s,uv,ssl,crypto}.so.* "$INSTALL_DIR/nodejs/lib"
    cd "$INSTALL_DIR/bin" && ln -s ../nodejs/bin/* .
checks:
  - npm --version
