// What products.cpp needs of the code under test: alone.cpp gives the kernels alone, and through_rocblas.cpp a rocBLAS.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "gemm.hpp"

#define CHECK(call)                                               \
  do {                                                            \
    if (const int status = (call)) {                              \
      std::fprintf(stderr, "%s gave status %d\n", #call, status); \
      std::exit(1);                                               \
    }                                                             \
  } while (false)

struct Call {
  tiled_gemm::Problem problem;
  int multiprocessors;                   // for the kernels alone
  bool scalars_on_device, half_scalars;  // for rocBLAS
};

void multiply(const Call& call);
