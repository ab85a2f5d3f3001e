# A workspace that tests PyTorch's GPU code for less than half of the default build's cost. That code keeps its own
# flags. The host's is compiled by clang, without optimisation, AVX or OpenMP, and is too slow for real work.
format: 1
targets: [gfx1031]
build: [pytorch, triton]
overrides:
  rocSOLVER:
    cmake: {OPTIMAL: OFF}
  pytorch:
    compiler: sdk
    env:
      CCACHE_PREFIX: ${BUILD_DIR}/../../../compile.py
      CMAKE_PROJECT_INCLUDE: ${BUILD_DIR}/../../../project.cmake
      LDFLAGS: -fuse-ld=lld
      USE_OPENMP: OFF
