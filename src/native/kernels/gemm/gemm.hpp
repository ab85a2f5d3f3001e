// Matrix products in plain HIP: D = alpha * op(A) * op(B) + beta * C.
#pragma once

#include "../core/queue.hpp"

namespace tiled {

// A batch of column-major matrices. Distances are in elements.
struct Matrix {
  const void* data;    // the first matrix, or a pointer to each
  bool pointer_array;  // which of the two
  int64_t offset;      // added to each matrix's address
  int64_t ld;          // from one column to the next
  int64_t stride;      // from one matrix to the next; unused with a pointer array
};

// Sums are in f32, but in f64 for f64 and in i32 for i8.
struct Product {
  Type input;   // of A and B; not i32
  Type output;  // of C and D: that of the sums, or the input's if that has 16 bits
  bool transpose_a, transpose_b;
  int64_t m, n, k, batches;
  double alpha, beta;
  Matrix a, b, c, d;  // A and B are not read if alpha or k is 0, nor C if beta is 0
};

// The scratch memory with which the product is fastest. It also works with less, or none.
size_t scratch_bytes(const Product& product, int multiprocessors);

hipError_t multiply(const Product& product, const Queue& queue);

}  // namespace tiled
