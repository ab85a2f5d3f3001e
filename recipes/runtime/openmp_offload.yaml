# It has a folder of its own, since lib/llvm may be the host's, and a libomp of its own, since that LLVM may have none.
summary: OpenMP's runtimes for the CPU and the GPU, for amdclang -fopenmp --offload-arch
license: Apache-2.0 WITH LLVM-exception
source:
  git: https://github.com/llvm/llvm-project
  ref: llvmorg-22.1.8
  tree: ead9a42a52cf3f751c2652539655055eee519e42
  prefer_archive: true
  only:
    [cmake, offload, openmp, runtimes,
     libc/hdr, libc/include, libc/shared, libc/src/__support, libc/src/stdio/printf_core, libc/src/string/memory_utils]
  unused: offload/test
  debian: {package: llvm-toolchain-22, suite: trixie, version: 22.1.8,
           sha256: b49b9277aef97616320b2da259e1f8174c65b0ce2fbe2e8629644a97693402fe,
           url: https://snapshot.debian.org/file/60023b47cd3b13e107e446fae3d7844c1c55e80a}
files: {babs: openmp_offload/files}
depends: [amdclang, device_libs, rocr_runtime]
runs: []
host_packages: [libxml2, python3, zlib, zstd]
compiler: sdk
script:
  configure: |
    configure() { cmake -G Ninja -Wno-dev --no-warn-unused-cli -DCMAKE_BUILD_TYPE=Release "$@"; }
    configure -S "$SOURCE_DIR/openmp" -B host -DLIBOMP_OMPD_SUPPORT=OFF -DOPENMP_ENABLE_OMPT_TOOLS=OFF
    # The device runtime is bitcode, and serves every target.
    configure -S "$SOURCE_DIR/openmp" -B device \
      -DLLVM_DEFAULT_TARGET_TRIPLE=amdgcn-amd-amdhsa -DLLVM_LIBRARY_OUTPUT_INTDIR="$PWD/device"
    configure -S "$SOURCE_DIR/offload" -B offload \
      -DLIBOMPTARGET_PLUGINS_TO_BUILD=amdgpu -DLIBOMPTARGET_DLOPEN_PLUGINS= -DOFFLOAD_INCLUDE_TESTS=OFF \
      -DLLVM_HAVE_LINK_VERSION_SCRIPT=ON -DOFFLOAD_INSTALL_LIBDIR=. \
      -DOFFLOAD_TABLEGEN="$SOURCE_DIR/babs/offload-tblgen" -DLIBOMP_STANDALONE="$PWD/host/runtime/src/libomp.so" \
      -DLIBOMP_INCLUDE_DIR="$PWD/host/runtime/src" -DLIBOMP_OMP_TOOLS_INCLUDE_DIR="$PWD/host/runtime/src" \
      -DCMAKE_INSTALL_RPATH='$ORIGIN;$ORIGIN/..;$ORIGIN/../llvm/lib;$ORIGIN/../llvm/lib64'
  build: |
    ninja -C host omp
    ninja -C device ompdevice
    ninja -C offload omptarget
  install: |
    folder=$INSTALL_DIR/lib/openmp
    cmake --install offload --component omptarget --prefix "$folder"
    install -Dm644 -t "$folder" host/runtime/src/libomp.so device/amdgcn-amd-amdhsa/libompdevice.a "$SOURCE_DIR"/babs/*.cfg
    install -Dm644 -t "$folder/include" host/runtime/src/omp{,x,-tools}.h
    install -Dm644 -t "$INSTALL_DIR/llvm/bin/driver.d" "$SOURCE_DIR/babs/openmp.sh"
checks:
  # With no GPU in reach, the loop runs on the CPU.
  - |
    printf 'int main() {\n int x = 1;\n #pragma omp target map(x)\n x--;\n return x;\n}\n' >x.c
    env -u HIPCC_NO_RPATH amdclang -fopenmp --offload-arch=gfx1100 x.c
    env -i ROCR_VISIBLE_DEVICES=-1 ./a.out
tests:
  target:
    gpu: true
    files: [openmp_offload/openmp.c, ../tests/compare.h]
    script: |
      for level in -O0 -O2; do
        env -i PATH=/usr/bin:/bin "$ROCM_PATH/bin/amdclang" $level -fopenmp --offload-arch="$GPU_TARGETS" openmp.c -lm
        ./a.out
      done
