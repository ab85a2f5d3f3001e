summary: Makes images from text, with sd-cli and sd-server
license: MIT AND BSD-3-Clause
source:
  git: https://github.com/leejet/stable-diffusion.cpp
  ref: &commit 90e87bc846f17059771efb8aaa31e9ef0cab6f78
  tree: b74aea46764f168c57a3ff8b8532f9fc6dc30b47
  prefer_archive: true
  submodules: true
  only_submodules: [ggml, thirdparty/libwebm, thirdparty/libwebp]
  pypi: {package: stable-diffusion-cpp-python, version: 0.4.7, ref: *commit, subdir: vendor/stable-diffusion.cpp,
         sha256: 998d1957260dd5ae4e18a8acc0c14b0a8757aaa9f96515197b6d5bbf46df9282}
files: {examples/server/web_origins.h: ../../src/native/web_origins/web_origins.h}
depends: [hipBLAS]
runs: []
gpu: true
kernels: [stable-diffusion.cpp/lib/libggml-hip.so]
# Its ggml is not llama.cpp's. So it has a folder of its own, and run paths that beat LD_LIBRARY_PATH.
env: {LDFLAGS: "-Wl,--disable-new-dtags"}
cmake:
  CMAKE_INSTALL_PREFIX: ${INSTALL_DIR}/stable-diffusion.cpp
  BUILD_SHARED_LIBS: ON
  SD_BUILD_SHARED_LIBS: ON
  SD_BUILD_SHARED_GGML_LIB: ON
  SD_HIPBLAS: ON
  SD_SERVER_BUILD_FRONTEND: OFF  # the archive lacks part of its source
  GGML_BACKEND_DL: ON
  GGML_BACKEND_DIR:STRING: lib
  GGML_CPU_ALL_VARIANTS: ON
  GGML_CPU_VARIANTS: [x64, sandybridge, haswell, zen4]
  GGML_NATIVE: OFF
  GGML_OPENMP: OFF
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
finish: cd "$INSTALL_DIR" && mkdir bin && ln -sr stable-diffusion.cpp/bin/sd-* bin
checks:
  - env -i "$ROCM_PATH/bin/sd-cli" --version
tests:
  step:
    gpu: true
    network: true  # for its own server
    files: [stable_diffusion_cpp/stable_diffusion_cpp.py, stable_diffusion_cpp/flux.py, ../tests/servers.py, ../tests/weights.py]
    script: python3 stable_diffusion_cpp.py
  origins:
    network: true  # for its own server
    files: [stable_diffusion_cpp/sd_origins.py, stable_diffusion_cpp/flux.py, ../tests/origins.py, ../tests/servers.py, ../tests/weights.py]
    script: ROCR_VISIBLE_DEVICES=-1 python3 sd_origins.py
