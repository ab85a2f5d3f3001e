summary: Collective operations across GPUs, with NCCL's interface
license: BSD-3-Clause
source:
  git: https://github.com/ROCm/rccl
  ref: rocm-5.4.3
  tree: b797834b03223691ac224c05783e4b420f93a1d9
  url:
    - https://github.com/ROCm/rccl/archive/refs/tags/rocm-5.4.3.tar.gz
    - https://snapshot.debian.org/file/6be6ff8de445321fa09c7ae477e4044dbc83be77
  sha256: &sha256 a2524f602bd7b3b6afeb8ba9aff660216ee807fa836e46442d068b5ed5f51a4d
  debian: {package: rccl, suite: trixie, version: 5.4.3, sha256: *sha256}
depends: [hip, rocm_cmake, rocm_smi_lib]
runs: []
gpu: true
unsupported:
  gfx9[45]*: this version is older than their caches
kernels: [lib/librccl.so]
cmake:
  BUILD_FILE_REORG_BACKWARD_COMPATIBILITY: OFF
  CMAKE_SHARED_LINKER_FLAGS: -flto-partitions=1  # or each of the four kernels gets a copy of every function
  COLLTRACE: OFF
  HAVE_BFD: OFF  # or the result would depend on what the host has
checks:
  - cmake_package: rccl
    link: roc::rccl
    cpp: |
      #include <rccl/rccl.h>
      int main() { int version; return ncclGetVersion(&version) || version != NCCL_VERSION_CODE; }
tests:
  collectives:
    gpu: true
    gpus: 2
    network: true  # the ranks find each other through a socket
    files: [rccl/rccl.hip, rccl/late_memset.cpp, ../tests/expect.h]
    script: |
      hipcc -std=c++20 -w rccl.hip -lrccl
      ./a.out
      ROCR_VISIBLE_DEVICES=${ROCR_VISIBLE_DEVICES%,*} ./a.out
      hipcc -shared -fPIC late_memset.cpp -o late_memset.so
      LD_PRELOAD="./late_memset.so ${LD_PRELOAD-}" ./a.out
      for algorithm in Ring Tree; do
        for protocol in LL Simple; do NCCL_ALGO=$algorithm NCCL_PROTO=$protocol ./a.out; done
      done
  loopback:
    gpu: true
    network: true  # for sockets; it makes a network of its own
    files: [rccl/rccl_loopback.py, ../tests/hosts.py]
    script: python3 rccl_loopback.py
