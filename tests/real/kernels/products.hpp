// What products.cpp needs of the code under test: alone.cpp gives the kernels alone, and through_rocblas.cpp a rocBLAS.
#pragma once

#include "gemm/gemm.hpp"
#include "values.hpp"

struct Call {
  tiled::Product product;
  int multiprocessors;                   // for the kernels alone
  int64_t most_scratch;                  // in bytes; if negative, the kernels have all they want, and rocBLAS its own
  bool scalars_on_device, half_scalars;  // for rocBLAS
};

void multiply(const Call& call);
