summary: The 16-bit float header that MIOpen is built with
license: MIT
source:
  git: https://github.com/ROCm/half
  ref: rocm-6.4.3
script:
  install: install -D -m 644 -t "$INSTALL_DIR/include/half" "$SOURCE_DIR/include/half.hpp"
checks:
  - cpp: |
      #include <half/half.hpp>
      int main() { return half_float::half(2.0f) != 2.0f; }
