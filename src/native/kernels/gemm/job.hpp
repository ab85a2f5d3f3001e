// What the product's kernels share: a workgroup's operands, and writing D.
#pragma once

#include "../core/launch.hpp"
#include "gemm.hpp"

namespace tiled {

// A product as its kernels see it. A workgroup's z counts D's matrices, and there is one for each part of each batch.
struct Job : Product {
  bool transpose_d;  // the product is the transpose of the caller's, except for C and D
  Cut cut;
};

template <class T>
TILED_INLINE Global<T>* origin(const Matrix& matrix, unsigned batch) {
  if (matrix.pointer_array) return (Global<T>*)((Global<const uintptr_t>*)matrix.data)[batch] + matrix.offset;
  return (Global<T>*)matrix.data + matrix.offset + batch * matrix.stride;
}

// A and B from this workgroup's first value of k on, and how many values it has.
template <class T>
struct Inputs {
  const Global<T>*a, *b;
  int64_t k;

  TILED_INLINE explicit Inputs(const Job& job) : k(job.k) {
    unsigned batch = blockIdx.z;
    int64_t first = 0;
    if (job.cut.parts > 1) {
      batch = blockIdx.z / job.cut.parts;
      first = (blockIdx.z - batch * job.cut.parts) * job.cut.depth;
      k = k - first < job.cut.depth ? k - first : job.cut.depth;
    }
    a = origin<T>(job.a, batch) + first * (job.transpose_a ? 1 : job.a.ld);
    b = origin<T>(job.b, batch) + first * (job.transpose_b ? job.b.ld : 1);
  }
};

// C and D of this workgroup's matrix, from one row and column on.
template <class T>
struct Output {
  const Global<T>* c = nullptr;
  Global<T>* d;
  int64_t ldc, ldd;
  Sum<T> alpha, beta;

  TILED_INLINE Output(const Job& job, int row, int column)
      : ldc(job.c.ld), ldd(job.d.ld), alpha(job.alpha), beta(job.beta) {
    if (beta != 0) c = origin<T>(job.c, blockIdx.z) + row + column * ldc;
    d = origin<T>(job.d, blockIdx.z) + row + column * ldd;
  }

  TILED_INLINE void write(int row, int column, Sum<T> sum) const {
    Sum<T> value = alpha * sum;
    if (beta != 0) value = add_old<1>(value, Sum<T>(c[row + column * ldc]))[0];
    d[row + column * ldd] = T(value);
  }

  // A whole strip. Four columns of C are read at a time: the loads then overlap, and still fit in the registers.
  template <class Sums, class Strip>
  TILED_INLINE void write(Strip strip) const {
    constexpr int kRows = Sums::kRowRun;
#pragma unroll
    for (int first = 0; first < Sums::kColumns; first += 4) {
      const int column = Sums::column_offset(first);
      Vec<Sum<T>, kRows> values[4];
#pragma unroll
      for (int j = 0; j < 4; j++) values[j] = alpha * strip(first + j);
      if (beta != 0) {
#pragma unroll
        for (int j = 0; j < 4; j++)
          values[j] = add_old<kRows>(values[j], widen<T, kRows>(load<T, kRows>(c + (column + j) * ldc)));
      }
#pragma unroll
      for (int j = 0; j < 4; j++) store<T, kRows>(d + (column + j) * ldd, values[j]);
    }
  }

 private:
  // Explicitly fused, so that an element at an edge is rounded like any other.
  template <int N>
  TILED_INLINE Vec<Sum<T>, N> add_old(Vec<Sum<T>, N> values, Vec<Sum<T>, N> old) const {
    if constexpr (std::is_integral_v<T>)
      return values + beta * old;
    else
      return __builtin_elementwise_fma(Vec<Sum<T>, N>(beta), old, values);
  }
};

// Calls `write` with an Output of the job's output type, from that row and column of the caller's D on.
template <class Input, class Write>
TILED_INLINE void with_output(const Job& job, int row, int column, Write write) {
  if constexpr (sizeof(Input) == 2)
    if (job.output != Type::f32) return write(Output<Input>(job, row, column));
  write(Output<Sum<Input>>(job, row, column));
}

// One element of the job's result.
template <class Input>
TILED_INLINE void write_one(const Job& job, int row, int column, Sum<Input> sum) {
  with_output<Input>(job, job.transpose_d ? column : row, job.transpose_d ? row : column,
                     [&](const auto& output) { output.write(0, 0, sum); });
}

// Adds the parts' sums in order. A thread has one element of D.
template <class T>
__global__ __launch_bounds__(kThreads) void add_parts_kernel(const Job job, const Sum<T>* const parts) {
  const unsigned m = job.m, elements = m * job.n, element = blockIdx.x * kThreads + threadIdx.x;
  if (element >= elements) return;
  const Sum<T>* from = parts + size_t(blockIdx.z) * job.cut.parts * elements + element;
  Sum<T> sum = 0;
#pragma unroll 8
  for (int part = 0; part < job.cut.parts; part++, from += elements) sum += *from;
  write_one<T>(job, element % m, element / m, sum);
}

}  // namespace tiled
