summary: Translates CUDA source into HIP
license: MIT
source:
  git: https://github.com/ROCm/HIPIFY
  ref: rocm-7.0.2
  tree: 6bfff71fed464c2639028650ec282cf175884d77
  prefer_archive: true
  debian: {package: hipify, suite: sid, version: 7.0.2+dfsg,
           sha256: d350941aa667dbf6a680f6cb0298d0e5c4d867e54697f52e551436515e669fc0,
           url: https://snapshot.debian.org/file/ecf38001e3b4c20c1456004eebdd7900556a1cf4}
depends: [amdclang]
host_packages: [libxml2, perl, zlib, zstd]
compiler: sdk
cmake:
  HIPIFY_INSTALL_CLANG_HEADERS: OFF
  CMAKE_INSTALL_RPATH: $ORIGIN/../lib/llvm/lib
compile:
  # Each of these three pairs has its own meaning for the name SEC.
  - {files: [src/CUDA2HIP_BLAS_*], group: 2}
  - {files: [src/CUDA2HIP_Driver_*], group: 2}
  - {files: [src/CUDA2HIP_Runtime_*], group: 2}
  - {files: [src/CUDA2HIP_*_API_*, src/CUDA2HIP_Device_*], group: 24}
  - {files: [src/*], group: 12}
checks:
  - echo 'cudaMalloc(&x, 4);' >x.cu && hipify-perl x.cu | grep hipMalloc
  - hipify-clang --version
