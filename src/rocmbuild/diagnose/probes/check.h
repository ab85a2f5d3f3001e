#pragma once
#include <cstdio>
#include <cstdlib>
#include <hip/hip_runtime.h>

inline void require(bool holds, const char *problem) {
  if (holds) return;
  std::puts(problem);
  std::exit(1);
}

inline void check(hipError_t status) { require(status == hipSuccess, hipGetErrorString(status)); }
