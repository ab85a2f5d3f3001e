summary: Traces HIP and HSA calls, and has roctx's markers
license: MIT
source:
  git: https://github.com/ROCm/roctracer
  ref: rocm-6.4.1
  tree: 65bd829f028ee7e22ec6b8b0ae355dfa7eac4b88
  url:
    - https://github.com/ROCm/roctracer/archive/refs/tags/rocm-6.4.1.tar.gz
    - https://snapshot.debian.org/file/8b28425b2102c1c884bae1300e07b2c48f66edd4
  sha256: &sha256 57d61441d95b05b12cd05210a80d81cd1d7a21dab7487680897427dfbdafddca
  debian: {package: roctracer, suite: sid, version: 6.4.1, sha256: *sha256}
depends: [hip]
runs: []
build_requires: [CppHeaderParser==2.7.4, ply==3.11]
cmake: {}
checks:
  # It has no CMake package.
  - link: [roctx64, roctracer64]
    c: |
      #include <roctracer/roctx.h>
      int main() { roctxRangePush("x"); return roctxRangePop(); }
tests:
  kernel_times:
    gpu: true
    files: [roctracer/kernel_times.hip]
    script: |
      hipcc kernel_times.hip -lroctracer64
      ./a.out
      # Once more, where the host allows it, with clocks that differ as they do after a suspend.
      if unshare --map-root-user --time true; then unshare --map-root-user --time --monotonic 3600 ./a.out; fi
