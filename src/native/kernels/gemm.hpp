// Matrix products in plain HIP: D = alpha * op(A) * op(B) + beta * C, summed in fp32.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstdint>

namespace tiled_gemm {

enum class Type { f32, f16, bf16 };

// A batch of column-major matrices. Distances are in elements.
struct Matrix {
  const void* data;  // the first matrix, or with Problem::pointer_arrays a pointer to each
  int64_t offset;    // added to each matrix's address
  int64_t ld;        // from one column to the next
  int64_t stride;    // from one matrix to the next; unused with pointer arrays
};

struct Problem {
  Type input;   // of A and B
  Type output;  // of C and D: the input's, or f32
  bool transpose_a, transpose_b;
  bool pointer_arrays;
  int64_t m, n, k, batches;
  float alpha, beta;
  Matrix a, b, c, d;  // A and B are not read if alpha or k is 0, nor C if beta is 0
};

// A device's compute units, or on RDNA its workgroup processors.
int multiprocessors(int device);

// Queues the product, with kernels chosen to fill that many multiprocessors.
hipError_t launch(Problem problem, int multiprocessors, hipStream_t stream);

}  // namespace tiled_gemm
