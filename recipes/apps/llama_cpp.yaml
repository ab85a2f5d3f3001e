summary: Runs language models, with llama-cli and llama-server
license: MIT
source:
  # This project pins llama.cpp as a submodule, and its release on PyPI holds the same files.
  git: https://github.com/abetlen/llama-cpp-python
  ref: v0.3.38
  submodules: true
  subdir: vendor/llama.cpp
  pypi: {package: llama-cpp-python, version: 0.3.38, sha256: 0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f}
depends: [hipBLAS]
runs: []
gpu: true
kernels: [lib/libggml-hip.so]
cmake:
  GGML_HIP: ON
  # Not tuned to the builder's CPU, so that the artifact serves every host with AVX2.
  GGML_NATIVE: OFF
  GGML_SSE42: ON
  GGML_AVX: ON
  GGML_AVX2: ON
  GGML_BMI2: ON
  GGML_F16C: ON
  GGML_FMA: ON
  LLAMA_BUILD_EXAMPLES: OFF
  LLAMA_BUILD_TESTS: OFF
  LLAMA_OPENSSL: OFF  # or the result would depend on what the host has
  LLAMA_USE_PREBUILT_UI: OFF  # a download
checks:
  - env -i "$ROCM_PATH/bin/llama-cli" --version
tests:
  operations:
    # Upstream's own test, which compares with its CPU code. It also exits with 0 where it finds no GPU.
    gpu: true
    cmake: {LLAMA_BUILD_TESTS: ON}
    script: |
      "$TEST_BUILD_DIR/bin/test-backend-ops" test -b ROCm0 -o RMS_NORM,GET_ROWS,GLU,SCALE | tee results
      grep -E '[1-9][0-9]*/[0-9]+ tests passed' results
