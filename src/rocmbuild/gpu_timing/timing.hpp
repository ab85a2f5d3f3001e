// A timing program is timing.cpp, with products.cpp for rocBLAS or with kernels.cpp for the tiled kernels.
#pragma once

#ifndef __CUDA__
#include <hip/hip_runtime_api.h>
#endif

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <istream>

inline void require(bool is_fine, const char* message) {
  if (is_fine) return;
  std::fprintf(stderr, "%s\n", message);
  std::exit(1);
}

inline void check(hipError_t error) { require(error == hipSuccess, hipGetErrorString(error)); }

void* random_memory(size_t bytes);
float milliseconds(const std::function<void()>& work);

// The milliseconds of the work that these words describe.
float time_work(std::istream& words, int multiprocessors);
