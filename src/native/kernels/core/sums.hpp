// A thread's share of a tile's sums, with the fastest instructions that the target has for the type.
#pragma once

#include "valu_sums.hpp"
#include "wmma_sums.hpp"

namespace tiled {

// A thread has kRows x kColumns sums. Sum (i, j) belongs to the tile's row first_row(thread) + row_offset(i), and its
// column likewise. Rows come in runs of kRowRun neighbours, and columns in runs of four.
template <class T, int Rows, int Columns, bool WholeRows = false>
using Sums =
    std::conditional_t<kHasWmma<T>, WmmaSums<T, Rows, Columns, WholeRows>, ValuSums<T, Rows, Columns, WholeRows>>;

// Adds the products of two loaders' panels, for `depth` values of k, at least one. `rows` and `columns` are what the
// result has from the tile's first on. The whole panels are taken from `start` on, and then from 0.
template <class T, int Rows, int Columns, class A, class B, class Index>
TILED_INLINE void add_products(Sums<T, Rows, Columns>& sums, A& a, B& b, Index depth, Index start, int rows,
                               int columns) {
  __shared__ Panel<T, Rows> panel_a;
  __shared__ Panel<T, Columns> panel_b;
  constexpr int kDepth = Panel<T, Rows>::kDepth;
  // Only the last panels need checks at their edges. They go first, while registers are plentiful.
  const Index last = (depth - 1) & -kDepth;
  int stored = depth - last;
  a.fetch(last, stored), b.fetch(last, stored);
  // Each turn multiplies the panels that are in LDS while the next ones are on their way.
  for (Index k = start < last ? start : 0, left = last;; left -= kDepth, stored = kDepth) {
    a.store(panel_a), b.store(panel_b);
    barrier();
    if (left) a.fetch_unchecked(k), b.fetch_unchecked(k);
    sums.multiply(panel_a, panel_b, stored, rows, columns);
    if (!left) return;
    k = k + kDepth == last ? 0 : k + kDepth;
    barrier();
  }
}

// Calls visit(row, column, strip) for each run of rows. `strip(j)` gives the run that is `column_offset(j)` further.
// It is no array, because the compiler would make one wide vector of that, and spill it.
template <class Sums, class Visit>
TILED_INLINE void for_each_strip(const Sums& sums, Visit visit) {
  const unsigned thread = opaque<unsigned>(threadIdx.x);
#pragma unroll
  for (int first = 0; first < Sums::kRows; first += Sums::kRowRun)
    visit(Sums::first_row(thread) + Sums::row_offset(first), Sums::first_column(thread), [&](int j) {
      Vec<decltype(sums.get(0, 0)), Sums::kRowRun> run;
#pragma unroll
      for (int i = 0; i < Sums::kRowRun; i++) run[i] = sums.get(first + i, j);
      return run;
    });
}

// Calls visit(offset, run) for those of a strip's columns whose offset is below `columns`. Registers cannot be indexed
// and an unrolled loop would be long, so each turn selects its run.
template <class Sums, class Strip, class Visit>
TILED_INLINE void for_each_column(Strip strip, int columns, Visit visit) {
#pragma nounroll
  for (unsigned column = 0; column < Sums::kColumns && Sums::column_offset(column) < columns; column++) {
    auto run = strip(0);
#pragma unroll
    for (int j = 1; j < Sums::kColumns; j++) run = column == j ? strip(j) : run;
    visit(Sums::column_offset(column), run);
  }
}

}  // namespace tiled
