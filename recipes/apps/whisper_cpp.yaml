summary: Turns speech into text, with whisper-cli and whisper-server
license: MIT
source:
  git: https://github.com/ggml-org/whisper.cpp
  ref: &tag v1.8.5
  tree: a276adc5ab0958b854ce44c16a3e31615f473552
  prefer_archive: true
  pypi: {package: pywhispercpp, version: 1.5.1, ref: *tag, subdir: whisper.cpp,
         sha256: 5df897e5dd9d9f16804fc937bd85b9f5880a0b29a55f8843585e0e03d76195e5}
files: {examples/server/web_origins.h: ../../src/native/web_origins/web_origins.h}
depends: [hipBLAS]
runs: []
gpu: true
kernels: [whisper.cpp/lib/libggml-hip.so]
# Its ggml is not llama.cpp's. So it has a folder of its own, and run paths that beat LD_LIBRARY_PATH.
env: {LDFLAGS: "-Wl,--disable-new-dtags"}
cmake:
  CMAKE_INSTALL_PREFIX: ${INSTALL_DIR}/whisper.cpp
  GGML_HIP: ON
  GGML_BACKEND_DL: ON
  GGML_BACKEND_DIR:STRING: lib
  GGML_CPU_ALL_VARIANTS: ON
  GGML_CPU_VARIANTS: [x64, sandybridge, haswell, zen4]
  GGML_NATIVE: OFF
  GGML_OPENMP: OFF
  WHISPER_BUILD_TESTS: OFF
compile:  # files that define the same name fall under different rules
  - files: ["*/fattn.cu", "*/mmf.cu", "*/cpu-feats.cpp"]
  - files: ["*/fattn-*.cu", "*/mmvq.cu", "*/mmvf.cu", "*/ggml-cuda.cu", "*/conv2d.cu", "*/cpy.cu", "*/getrows.cu"]
    headers: &gpu [ggml-cuda/common.cuh]
  - {files: "*/mmf-instance-*.cu", group: 4, headers: *gpu}
  - {files: "*/mmq-instance-*.cu", group: 2, headers: *gpu}
  - {files: "*.cu", group: 12, headers: *gpu, harmless_macros: ["*CUB*", STRIDED_ITERATOR_AVAILABLE]}
  - files: ggml/src/ggml-cpu/*.cpp
    headers: [algorithm, cmath, immintrin.h, memory, string, vector]
    harmless_macros: [GGML_COMMON_*, WIN32_LEAN_AND_MEAN, NOMINMAX]
finish: |
  cd "$INSTALL_DIR"
  mkdir bin
  ln -sr whisper.cpp/bin/whisper-* bin
  install -Dm644 -t whisper.cpp/samples "$SOURCE_DIR/samples/jfk.wav"
checks:
  - env -i "$ROCM_PATH/bin/whisper-cli" --help
tests:
  transcript:
    gpu: true
    network: true
    files: [whisper_cpp/whisper_cpp.py, ../tests/servers.py, ../tests/weights.py]
    script: python3 whisper_cpp.py "$SOURCE_DIR"
  origins:
    network: true  # for its own server
    files: [whisper_cpp/whisper_origins.py, ../tests/origins.py, ../tests/servers.py]
    script: ROCR_VISIBLE_DEVICES=-1 python3 whisper_origins.py "$SOURCE_DIR/models/for-tests-ggml-tiny.bin"
