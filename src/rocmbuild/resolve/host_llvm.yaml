# Takes the place of the llvm recipe. alternatives.py sets LLVM_ROOT and LLVM_VERSION.
summary: A link to the host's LLVM
source: none
script:
  install: |
    mkdir "$INSTALL_DIR/lib"
    ln -s "$LLVM_ROOT" "$INSTALL_DIR/lib/llvm"
    # So that a new LLVM at the same path reaches the recipes that it compiles.
    echo "$LLVM_VERSION" >"$INSTALL_DIR/lib/llvm.version"
