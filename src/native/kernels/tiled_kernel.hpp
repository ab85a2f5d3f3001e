// The general kernel: a workgroup computes one Size x Size tile of D.
#pragma once

#include "valu_sums.hpp"
#include "wmma_sums.hpp"

namespace tiled_gemm {

#if GEMM_WMMA
template <class T, int Size>
using Sums = std::conditional_t<sizeof(T) == 2, WmmaSums<T, Size>, ValuSums<T, Size>>;
#else
template <class T, int Size>
using Sums = ValuSums<T, Size>;
#endif

// Writes as much of a strip as lies within D, which has `rows` and `columns` from the strip's first on.
template <class T, int Rows, int Columns>
GEMM_INLINE void write_strip(const Output<T>& output, const Vec<float, Rows> (&sums)[Columns], int step, int rows,
                             int columns) {
  if (rows >= Rows && columns > (Columns - 1) * step) return output.write(sums, step);
  // The columns move up one by one, because registers cannot be indexed and an unrolled loop would be long.
  Vec<float, Rows> rest[Columns];
#pragma unroll
  for (int j = 0; j < Columns; j++) rest[j] = sums[j];
#pragma nounroll
  for (int column = 0; column < min(columns, Columns * step); column += step) {
#pragma unroll
    for (int i = 0; i < Rows; i++)
      if (i < rows) output.write(i, column, rest[0][i]);
#pragma unroll
    for (int j = 1; j < Columns; j++) rest[j - 1] = rest[j];
  }
}

// The waves that a SIMD must have registers for. On RDNA that is three workgroups for each processor.
constexpr int kLeastWaves = kHasPackedFma ? 3 : kGcn ? 2 : 6;

// Tiles are numbered across bands that are 2^log_band tiles high, so that those in flight share panels in the L2 cache.
template <class T, int Size, bool TransposeA, bool TransposeB>
__global__ __launch_bounds__(kThreads, kLeastWaves) void tiled_kernel(const Problem p, const int log_band) {
  using Panel = typename Sums<T, Size>::Panel;
  __shared__ Panel panel_a, panel_b;

  const int first_row = ((blockIdx.y << log_band) + (blockIdx.x & ((1 << log_band) - 1))) * Size;
  const int first_column = (blockIdx.x >> log_band) * Size;
  const int rows = int(p.m) - first_row, columns = int(p.n) - first_column;
  if (rows <= 0) return;

  Sums<T, Size> sums;
  if (p.k) {
    PanelLoader<T, Panel, TransposeA> a(origin<T>(p, p.a), p.a.ld, first_row, rows);
    PanelLoader<T, Panel, !TransposeB> b(origin<T>(p, p.b), p.b.ld, first_column, columns);
    // Only the last panels need checks at their edges. They go first, while registers are plentiful.
    uint64_t others = uint64_t(p.k - 1) / Panel::kDepth;
    int stored = p.k - others * Panel::kDepth;
    a.fetch_last(others * Panel::kDepth, stored), b.fetch_last(others * Panel::kDepth, stored);
    a.store(panel_a), b.store(panel_b);
    barrier();
    // Each turn multiplies the panels that are in LDS while the next ones are on their way.
    for (; others; others--, stored = Panel::kDepth) {
      a.fetch(), b.fetch();
      sums.multiply(panel_a, panel_b, stored, rows, columns);
      barrier();
      a.store(panel_a), b.store(panel_b);
      barrier();
    }
    sums.multiply(panel_a, panel_b, stored, rows, columns);
  }

  sums.for_each_strip([&](int row, int column, int step, const auto& strip) {
    if (row >= rows) return;
    with_output<T>(p, first_row + row, first_column + column,
                   [&](const auto& output) { write_strip(output, strip, step, rows - row, columns - column); });
  });
}

}  // namespace tiled_gemm
