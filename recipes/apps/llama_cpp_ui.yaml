summary: The chat page that llama-server holds
license: MIT
source:
  git: https://github.com/ggml-org/llama.cpp
  ref: &commit f5e6915c28f10330885fcb9243a93ae98d3115ab
  tree: 5016d755c20554b2aa2d0dfcc1222425256ebdf2
  only: [ui]
  pypi: {package: llama-cpp-python, version: 0.3.38, ref: *commit, subdir: vendor/llama.cpp,
         sha256: 0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f}
build_only: true
depends: [nodejs]
network: true  # for npm's packages, which the lock file pins by hash
script:
  # npm 10 would miss peers that npm 11 left out of the lock file.
  configure: cp -r "$SOURCE_DIR"/ui/{apps,lib} . && cd apps/chat && npm ci --legacy-peer-deps
  build: cd apps/chat && npm run build
  install: mkdir "$INSTALL_DIR/share" && cp -r apps/chat/dist "$INSTALL_DIR/share/llama_cpp_ui"
checks:
  - test -s "$ROCM_PATH/share/llama_cpp_ui/index.html"
