# Built only on request. Otherwise lib/llvm is conda-forge's LLVM, or links to the host's.
summary: LLVM, clang, lld and compiler-rt for X86 and AMDGPU
license: Apache-2.0 WITH LLVM-exception
source:
  git: https://github.com/llvm/llvm-project
  ref: llvmorg-22.1.8
  tree: 4c2c839017fbd5c818dd9c46efda9e6decf37742
  prefer_archive: true
  subdir: llvm
  only: [clang, cmake, compiler-rt, libc, libunwind, lld, llvm, runtimes, third-party]
  # Five files in six. Only Debian's archive has the other projects.
  unused:
    [clang/test, compiler-rt/test, libc/test, lld/test, llvm/test,
     bolt, clang-tools-extra, flang, flang-rt, libclc, libcxx, lldb, mlir, offload, openmp, polly]
  debian: {package: llvm-toolchain-22, suite: trixie, version: 22.1.8,
           sha256: b49b9277aef97616320b2da259e1f8174c65b0ce2fbe2e8629644a97693402fe,
           url: https://snapshot.debian.org/file/60023b47cd3b13e107e446fae3d7844c1c55e80a}
host_packages: [python3, zlib, zstd]
build_type: release  # whatever the setting, since a compiler built for debugging slows every other build
cmake:
  CMAKE_INSTALL_PREFIX: ${INSTALL_DIR}/lib/llvm
  LLVM_ENABLE_PROJECTS: [clang, lld]
  LLVM_ENABLE_RUNTIMES: compiler-rt
  LLVM_TARGETS_TO_BUILD: [X86, AMDGPU]
  # One shared library keeps the tools small, and no link needs much memory.
  LLVM_LINK_LLVM_DYLIB: ON
  LLVM_RAM_PER_LINK_JOB: 4000
  LLVM_ENABLE_ZLIB: FORCE_ON
  LLVM_ENABLE_ZSTD: FORCE_ON
  LLVM_ENABLE_LIBEDIT: OFF
  LLVM_ENABLE_LIBPFM: OFF
  LLVM_ENABLE_LIBXML2: OFF
  LLVM_ENABLE_BINDINGS: OFF
  LLVM_APPEND_VC_REV: OFF
  LLVM_INCLUDE_BENCHMARKS: OFF
  LLVM_INCLUDE_DOCS: OFF
  LLVM_INCLUDE_EXAMPLES: OFF
  LLVM_INCLUDE_TESTS: OFF
  CLANG_ENABLE_STATIC_ANALYZER: OFF
  # HIP needs only compiler-rt's builtins.
  COMPILER_RT_BUILD_CTX_PROFILE: OFF
  COMPILER_RT_BUILD_LIBFUZZER: OFF
  COMPILER_RT_BUILD_MEMPROF: OFF
  COMPILER_RT_BUILD_ORC: OFF
  COMPILER_RT_BUILD_PROFILE: OFF
  COMPILER_RT_BUILD_SANITIZERS: OFF
  COMPILER_RT_BUILD_XRAY: OFF
finish: forward-to-drivers "$INSTALL_DIR/lib/llvm/bin"
checks:
  - test -e "$("$ROCM_PATH/lib/llvm/bin/clang" --rtlib=compiler-rt -print-libgcc-file-name)"
  - echo 'kernel void k() {}' | env -i "$ROCM_PATH/lib/llvm/bin/clang" -x cl -target amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -
