# Takes the place of the llvm recipe. alternatives.py sets LLVM_ROOT and LLVM_VERSION.
summary: Links to the host's LLVM
source: none
script:
  install: |
    mkdir -p "$INSTALL_DIR/lib/llvm/bin"
    cd "$INSTALL_DIR/lib/llvm"
    # This is the one link that leaves the SDK. bin is a folder of its own, so that it can hold the SDK's drivers.
    ln -s "$LLVM_ROOT" host
    find host/ -mindepth 1 -maxdepth 1 ! -name bin -exec ln -s -t . {} +
    cd bin
    find ../host/bin/ -mindepth 1 -maxdepth 1 -exec ln -s -t . {} +
    forward-to-drivers .
    # So that a new LLVM at the same path reaches the recipes that it compiles.
    echo "$LLVM_VERSION" >"$INSTALL_DIR/lib/llvm.version"
