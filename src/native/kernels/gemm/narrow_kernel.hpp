// The kernel for a D of few columns, where the time goes into reading A once. It also serves a small D with a long k.
// Each thread sums a slice of k for four rows, straight from global memory, and the slices are added in a fixed order.
#pragma once

#include "job.hpp"

namespace tiled {

constexpr int kNarrowRows = 4;
template <class T>
constexpr int kNarrowDepth = 16 / sizeof(T);  // values of k that a thread takes at a time

// A place in op(A), or in the transpose of op(B).
template <class T>
struct Operand {
  const Global<T>* first;
  int64_t down, along;  // from one row to the next, and from one value of k to the next

  TILED_INLINE Operand(const Global<T>* matrix, int64_t ld, bool along_k)
      : first(matrix), down(along_k ? ld : 1), along(along_k ? 1 : ld) {}
  TILED_INLINE const Global<T>* at(int row, int k) const { return first + row * down + k * along; }
  TILED_INLINE void move(int rows, int k) { first = opaque(at(rows, k)); }
};

template <class T, int Columns, bool TransposeA>
class NarrowSums {
  static constexpr int kRows = kNarrowRows, kDepth = kNarrowDepth<T>;
  using Run = Raw<T, kDepth>;

  static TILED_INLINE Sum<T> add(Run a, Run b, Sum<T> sum) {
    if constexpr (kHasDot<T>) {
#pragma unroll
      for (int i = 0; i < 4; i++) sum = dot(a[i], b[i], sum);
    } else {
      const auto x = widen<T, kDepth>(a), y = widen<T, kDepth>(b);
#pragma unroll
      for (int i = 0; i < kDepth; i++) sum += x[i] * y[i];
    }
    return sum;
  }

 public:
  Sum<T> sums[Columns][kRows] = {};

  // Adds kDepth values of k. Columns past B's last repeat it.
  TILED_INLINE void add_run(const Operand<T>& a, const Operand<T>& b, int columns) {
    Run of_a[kRows], of_b[Columns];
    if constexpr (TransposeA) {
#pragma unroll
      for (int i = 0; i < kRows; i++) of_a[i] = load<T, kDepth>(a.at(i, 0));
    } else {
      Vec<T, kDepth> transposed[kRows];
#pragma unroll
      for (int k = 0; k < kDepth; k++) {
        const auto column = __builtin_bit_cast(Vec<T, kRows>, load<T, kRows>(a.at(0, k)));
#pragma unroll
        for (int i = 0; i < kRows; i++) transposed[i][k] = column[i];
      }
#pragma unroll
      for (int i = 0; i < kRows; i++) of_a[i] = __builtin_bit_cast(Run, transposed[i]);
    }
    if (b.along == 1) {
#pragma unroll
      for (int j = 0; j < Columns; j++) of_b[j] = load<T, kDepth>(b.at(min(j, columns - 1), 0));
    } else {
#pragma unroll
      for (int j = 0; j < Columns; j++) of_b[j] = gather<T, kDepth>(b.at(min(j, columns - 1), 0), b.along, kDepth);
    }
#pragma unroll
    for (int j = 0; j < Columns; j++)
#pragma unroll
      for (int i = 0; i < kRows; i++) sums[j][i] = add(of_a[i], of_b[j], sums[j][i]);
  }

  // Adds one value of k.
  TILED_INLINE void add_one(const Operand<T>& a, const Operand<T>& b, int rows, int columns, int k) {
#pragma unroll
    for (int j = 0; j < Columns; j++)
#pragma unroll
      for (int i = 0; i < kRows; i++)
        sums[j][i] += Sum<T>(*a.at(min(i, rows - 1), k)) * Sum<T>(*b.at(min(j, columns - 1), k));
  }
};

// A workgroup cuts k into 2^log_slices slices, and so has kThreads >> log_slices groups of rows.
template <class T, int Columns, bool TransposeA>
__global__ __launch_bounds__(kThreads) void narrow_kernel(const Job job, const int log_slices) {
  constexpr int kRows = kNarrowRows, kDepth = kNarrowDepth<T>, kSums = Columns * kRows;
  // Padded, so that the threads which add up the slices read from different banks.
  __shared__ Sum<T> partial[kSums][kThreads + 32 + 32 / kSums];
  const auto place = [&](int thread) { return TransposeA ? thread + (thread >> max(log_slices, 3)) : thread; };

  // Neighbouring lanes read neighbouring parts of A.
  const int slices = 1 << log_slices, groups = kThreads >> log_slices;
  const int slice = TransposeA ? threadIdx.x & (slices - 1) : threadIdx.x >> __builtin_ctz(groups);
  const int group = TransposeA ? threadIdx.x >> log_slices : threadIdx.x & (groups - 1);
  const int first_row = blockIdx.y * groups * kRows, first_column = blockIdx.x * Columns;
  const int m = job.m, columns = int(job.n) - first_column;
  // The last group moves up to end with A, and then does not write the rows that it shares with the one before.
  const int last_start = max(m - kRows, 0);

  NarrowSums<T, Columns, TransposeA> mine;
  if (const int row = first_row + group * kRows; job.k && row < m) {
    const Inputs<T> inputs(job);
    Operand<T> a(inputs.a, job.a.ld, TransposeA), b(inputs.b, job.b.ld, !job.transpose_b);
    a.move(min(row, last_start), slice * kDepth), b.move(first_column, slice * kDepth);
    const int step = slices * kDepth;
    int64_t left = inputs.k - slice * kDepth;
    if (m >= kRows)
      for (; left >= kDepth; left -= step, a.move(0, step), b.move(0, step)) mine.add_run(a, b, columns);
    for (; left > 0; left -= step, a.move(0, step), b.move(0, step))
#pragma nounroll
      for (int k = 0; k < kDepth && k < left; k++) mine.add_one(a, b, m, columns, k);
  }

#pragma unroll
  for (int i = 0; i < kSums; i++) partial[i][place(threadIdx.x)] = mine.sums[i / kRows][i % kRows];
  barrier();

  for (int each = threadIdx.x; each < groups * kSums; each += kThreads) {
    const int i = each % kSums, of_group = each / kSums;
    const int start = first_row + of_group * kRows;
    const int d_row = min(start, last_start) + i % kRows, d_column = first_column + i / kRows;
    if (d_row < start || d_row >= m || i / kRows >= columns) continue;
    Sum<T> sum = 0;
#pragma unroll 4
    for (int s = 0; s < slices; s++)
      sum += partial[i][TransposeA ? place(of_group * slices) + s : s * groups + of_group];
    write_one<T>(job, d_row, d_column, sum);
  }
}

}  // namespace tiled
