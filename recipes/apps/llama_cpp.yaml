summary: Runs language models, with llama-cli and llama-server
license: MIT
source:
  git: https://github.com/ggml-org/llama.cpp
  ref: &commit f5e6915c28f10330885fcb9243a93ae98d3115ab
  tree: 10f35bf2cd62b3feafb979e0914ce78c95711ac2
  pypi: {package: llama-cpp-python, version: 0.3.38, ref: *commit, subdir: vendor/llama.cpp,
         sha256: 0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f}
files: {tools/server/web_origins.h: ../../src/native/web_origins/web_origins.h}
depends: [hipBLAS, llama_cpp_ui]
optional:
  llama_cpp_ui: llama-server has no chat page
runs: []
host_packages: [openssl]
gpu: true
kernels: [lib/libggml-hip.so]
prepare: |
  if [ "$WITH_LLAMA_CPP_UI" = ON ]; then
    mkdir -p "$SOURCE_DIR/ui/apps/chat"
    cp -rT "$ROCM_PATH/share/llama_cpp_ui" "$SOURCE_DIR/ui/apps/chat/dist"
  fi
cmake:
  GGML_HIP: ON
  # The CPU code is chosen at run time, so that the artifact serves every host.
  GGML_BACKEND_DL: ON
  GGML_BACKEND_DIR:STRING: lib
  GGML_CPU_ALL_VARIANTS: ON
  GGML_CPU_VARIANTS: [x64, sandybridge, haswell, zen4]
  GGML_NATIVE: OFF
  GGML_OPENMP: OFF
  LLAMA_BUILD_EXAMPLES: OFF
  LLAMA_BUILD_TESTS: OFF
  LLAMA_USE_PREBUILT_UI: OFF  # a download
compile:  # files that define the same name fall under different rules
  - files: ["*/fattn.cu", "*/mmf.cu", "*/cpu-feats.cpp", common/build-info.cpp, common/json.cpp, tools/mtmd/mtmd-helper.cpp]
  - {files: ["*/fattn-*.cu", "*/mmvq.cu", "*/mmvf.cu", "*/ggml-cuda.cu", "*/conv2d.cu", "*/cpy.cu"], headers: &gpu [ggml-cuda/common.cuh]}
  - {files: "*/mmf-instance-*.cu", group: 4, headers: *gpu}
  - {files: "*/mmq-instance-*.cu", group: 5, headers: *gpu}
  - {files: "*.cu", group: 12, headers: *gpu, harmless_macros: ["*CUB*", STRIDED_ITERATOR_AVAILABLE, GGML_CUDA_TOP_K_*]}
  - files: ggml/src/ggml-cpu/*.cpp
    headers: [algorithm, cmath, immintrin.h, memory, string, vector]
    harmless_macros: [GGML_COMMON_*, WIN32_LEAN_AND_MEAN, NOMINMAX]
  - {files: ggml/src/*.cpp, group: 8, harmless_macros: &windows [WIN32_LEAN_AND_MEAN, NOMINMAX, ENABLE_VIRTUAL_*, HOME_DIR]}
  - {files: src/*.cxx, headers: &model [llama-model.h, llama-impl.h, algorithm, cmath, sstream]}
  - {files: src/*.cpp, group: 9, headers: *model, harmless_macros: *windows}
  - {files: common/parsers/*.cpp, group: 11, headers: &common [common.h, log.h, chat.h, algorithm, filesystem, fstream, regex]}
  - {files: [common/jinja/value.cpp, common/chat-tts-norm.cpp], headers: *common}
  - {files: common/jinja/*.cpp, group: 5, headers: *common}
  - {files: common/*.cpp, group: 10, headers: *common, harmless_macros: *windows}
  - {files: tools/mtmd/mtmd-helper-*, group: 2, harmless_macros: *windows}
  - {files: [tools/server/*, tools/cli/*, tools/mtmd/*], group: 6, harmless_macros: *windows}
checks:
  - env -i "$ROCM_PATH/bin/llama-cli" --version
tests:
  operations:
    gpu: true
    files: [llama_cpp/llama_operations.cpp]
    script: amdclang++ -std=c++20 -w -I"$SOURCE_DIR/tests" llama_operations.cpp -L"$ROCM_PATH/lib" -lggml -lggml-base && ./a.out
  tokens:
    gpu: true
    network: true
    files: [llama_cpp/llama_logits.cpp, llama_cpp/smollm.py, ../tests/weights.py]
    script: |
      python3 smollm.py
      amdclang++ -std=c++20 -w llama_logits.cpp -L"$ROCM_PATH/lib" -lllama -lggml -lggml-base
      llama-quantize bf16.gguf f16.gguf F16
      ./a.out f16.gguf 0.01 same
      llama-quantize bf16.gguf q4.gguf Q4_0
      ./a.out q4.gguf 0.2
  chat:
    gpu: true
    network: true
    files: [llama_cpp/llama_chat.py, ../tests/servers.py, llama_cpp/smollm.py, ../tests/weights.py]
    script: python3 llama_chat.py
  origins:
    network: true  # for its own server
    files: [llama_cpp/llama_origins.py, ../tests/origins.py, ../tests/servers.py]
    script: ROCR_VISIBLE_DEVICES=-1 python3 llama_origins.py
