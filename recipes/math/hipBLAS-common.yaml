summary: The header that hipBLAS and hipBLASLt share
license: MIT
source:
  git: https://github.com/ROCm/hipBLAS-common
  ref: rocm-7.1.0
  tree: d22cf272815c25e683eadb831dfdfe1abc2fae47
  url: https://github.com/ROCm/hipBLAS-common/archive/refs/tags/rocm-7.1.0.tar.gz
  sha256: 6c00bb9335ad2ad3d4730eb41ebc704b0207162d5f98da1cdce3eea1087c3944
  debian: {package: hipblas-common, suite: sid, version: 7.1.0,
           sha256: 87192df5c0a0177c46217d860e3ce555b22141587a810acf0335863058fe69ab,
           url: https://snapshot.debian.org/file/f0f6948669a8c0b2b502669ebf04ead07b489f1d}
depends: [rocm_cmake]
cmake: {}
checks:
  - |
    printf '%s\n' 'project(x C)' 'find_package(hipblas-common REQUIRED)' 'add_executable(x x.c)' \
      'target_link_libraries(x roc::hipblas-common)' >CMakeLists.txt
    printf '#include <hipblas-common/hipblas-common.h>\nint main() { return HIPBLAS_STATUS_SUCCESS; }\n' >x.c
    cmake -G Ninja -Wno-dev . && ninja && ./x
