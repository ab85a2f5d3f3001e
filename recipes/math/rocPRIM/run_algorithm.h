#pragma once

#include "expect.h"

// Calls an algorithm to learn how much space it needs, and again with that space.
template <class Algorithm>
void run(Algorithm algorithm) {
  size_t size;
  CHECK(algorithm(nullptr, size));
  OnGpu<char> space(size);
  CHECK(algorithm(space.data, size));
  CHECK(hipDeviceSynchronize());
}
