// What attention's kernels share. A workgroup owns 128 tokens, its rows, and passes over the other side's tokens, its
// columns, 64 at a time. For each such tile it computes scores, makes weights of them, and adds the columns' weighted
// vectors to its result. The rows are queries, except for the gradients of K and V.
#pragma once

#include "../core/loader.hpp"
#include "../core/sums.hpp"
#include "../core/window.hpp"
#include "attention.hpp"

namespace tiled {

constexpr int kPassRows = 128, kPassColumns = 64;
constexpr float kLog2E = 1.44269504f;  // scores are kept in units that suit exp2

// Vectors of the rows and of the columns, whose dot products fill a tile.
struct Pair {
  Tensor rows, columns;
  int width;
};

struct Pass {
  int rows, columns;
  int heads, group;  // the rows' heads, and the heads of Q for each of K
  bool keys_are_rows, causal;
  float scale;
  Pair scores;
  Tensor mask;     // rows before columns
  Tensor vectors;  // of the columns
  Tensor result;
  int result_width;
};

template <class T>
TILED_INLINE Global<T>* head_of(const Tensor& tensor, int batch, int head) {
  return (Global<T>*)tensor.data + batch * tensor.strides[0] + head * tensor.strides[1];
}

// A workgroup's part of a pass. A result that is wider than Width is cut into slices, and each computes the scores.
template <int Width>
struct Place {
  int batch, head, first_row, slice;
  int begin, end;  // the columns that its rows can see

  TILED_INLINE explicit Place(const Pass& pass) {
    const unsigned tiles = (pass.rows + kPassRows - 1u) / kPassRows, slices = (pass.result_width + Width - 1u) / Width;
    const unsigned of_tiles = blockIdx.x / tiles, of_slices = of_tiles / slices, tile = blockIdx.x - of_tiles * tiles;
    // Under a causal mask the longest passes start first.
    first_row = __builtin_amdgcn_readfirstlane(pass.keys_are_rows ? tile : tiles - 1 - tile) * kPassRows;
    slice = __builtin_amdgcn_readfirstlane(of_tiles - of_slices * slices) * Width;
    batch = __builtin_amdgcn_readfirstlane(of_slices / pass.heads);
    head = __builtin_amdgcn_readfirstlane(of_slices % pass.heads);
    begin = pass.causal && pass.keys_are_rows ? first_row : 0;
    end = pass.causal && !pass.keys_are_rows ? min(pass.columns, first_row + kPassRows) : pass.columns;
  }
};

template <class T>
using Scores = Sums<T, kPassRows, kPassColumns, true>;
template <class T, int Width>
using Result = Sums<T, kPassRows, Width, true>;

template <class T, int Rows>
using PassPanel = Panel<T, Rows, 32>;
template <class T>
constexpr int kPassDepth = PassPanel<T, kPassRows>::kDepth;
template <class T, int Tokens>
using TokenShare = PanelShare<T, PassPanel<T, Tokens>, true>;
template <class T, int Width>
using VectorShare = PanelShare<T, PassPanel<T, Width>, false>;

// The vectors of one head's tokens.
template <class T>
struct Tokens {
  const Global<T>* first;
  unsigned ld;
  int count, width;

  TILED_INLINE Tokens(const Tensor& tensor, int batch, int head, int count, int width)
      : first(head_of<T>(tensor, batch, head)), ld(tensor.strides[2]), count(count), width(width) {}

  // Starts to load the panel that begins at this token and element, with zeros beyond the last of either.
  template <class Panel, bool AlongK>
  TILED_INLINE void fetch(PanelShare<T, Panel, AlongK>& share, int token, int element) const {
    using Share = PanelShare<T, Panel, AlongK>;
    const int tokens = min(count - token, kPassRows), elements = width - element;
    const Window window(first + uint64_t(unsigned(token)) * ld + element,
                        tokens > 0 && elements > 0 ? ((tokens - 1) * ld + elements) * sizeof(T) : 0);
#pragma unroll
    for (int r = 0; r < Share::kRowPasses; r++)
#pragma unroll
      for (int v = 0; v < Share::kVectors; v++) {
        const int down = AlongK ? Share::row(r) : Share::k(v), along = AlongK ? Share::k(v) : Share::row(r);
        share.vectors[r][v] =
            window.read<typename Share::Vector>(along < elements ? (down * ld + along) * sizeof(T) : kOutside);
      }
  }
};

// The two products of a tile take turns with these.
template <class T, int Width>
struct PassPanels {
  PassPanel<T, kPassRows> rows;  // their vectors, and then the weights
  union {
    PassPanel<T, kPassColumns> columns;
    PassPanel<T, Width> vectors;
  };
};

template <class Sums, class Visit>
TILED_INLINE void for_each_sum(const Sums&, Visit visit) {
#pragma unroll
  for (int j = 0; j < Sums::kColumns; j++)
#pragma unroll
    for (int i = 0; i < Sums::kRows; i++) visit(i, j);
}

// Combines a value among the lanes that have the same rows.
template <class T, class Combine>
TILED_INLINE float across_row(float value, Combine combine) {
  if constexpr (kHasWmma<T>) return combine(value, __shfl_xor(value, 16));
#pragma unroll
  for (int distance = 1; distance < 8; distance *= 2) value = combine(value, __shfl_xor(value, distance));
  return value;
}

// The operands of a tile of dot products, on their way.
template <class T>
struct DotOperands {
  TokenShare<T, kPassRows> rows;
  TokenShare<T, kPassColumns> columns;

  TILED_INLINE void fetch(const Tokens<T>& of_rows, int first_row, const Tokens<T>& of_columns, int first_column,
                          int k = 0) {
    of_rows.fetch(rows, first_row, k), of_columns.fetch(columns, first_column, k);
  }
};

// Computes a tile of dot products. Its first panels are already on their way, and `prefetch` starts the next product's.
template <class T, int Width, class Prefetch>
TILED_INLINE Scores<T> multiply_tokens(PassPanels<T, Width>& panels, DotOperands<T>& operands, const Tokens<T>& rows,
                                       int first_row, const Tokens<T>& columns, int first_column, Prefetch prefetch) {
  Scores<T> scores;
  int k = 0;
  for (;; k += kPassDepth<T>) {
    barrier();
    operands.rows.store(panels.rows), operands.columns.store(panels.columns);
    barrier();
    if (rows.width - k <= kPassDepth<T>) break;
    operands.fetch(rows, first_row, columns, first_column, k + kPassDepth<T>);
    scores.multiply(panels.rows, panels.columns, kPassDepth<T>, rows.count - first_row, kPassColumns);
  }
  prefetch();
  scores.multiply(panels.rows, panels.columns, rows.width - k, rows.count - first_row, kPassColumns);
  return scores;
}

// Applies the masks and the columns' end to a tile. Returns the factor that the scores still lack: most tiles need
// nothing else, and there it costs no instruction.
template <class T>
TILED_INLINE float apply_masks(Scores<T>& scores, const Pass& pass, const Global<T>* mask, int first_row,
                               int first_column) {
  using S = Scores<T>;
  const float factor = pass.scale * kLog2E;
  const bool at_end = first_column + kPassColumns > pass.columns;
  const bool at_diagonal = pass.causal && (pass.keys_are_rows ? first_column < first_row + kPassRows
                                                              : first_column + kPassColumns > first_row);
  if (!pass.mask.data && !at_end && !at_diagonal && factor > 0) return factor;

  const unsigned thread = opaque<unsigned>(threadIdx.x);
  const int row = first_row + S::first_row(thread), column = first_column + S::first_column(thread);
  for_each_sum(scores, [&](int i, int j) { scores.set(i, j, scores.get(i, j) * factor); });
  if (pass.mask.data) {
    const int64_t step = pass.mask.strides[3];
#pragma unroll
    for (int i = 0; i < S::kRows; i++) {
      const Global<T>* const line = mask + min(row + S::row_offset(i), pass.rows - 1) * pass.mask.strides[2];
#pragma unroll
      for (int j = 0; j < S::kColumns; j += 4) {
        const int first = column + S::column_offset(j), within = min(first, pass.columns - 1);
        const auto terms =
            widen<T, 4>(step == 1 && !at_end ? load<T, 4>(line + first)
                                             : gather<T, 4>(line + within * step, step, pass.columns - within));
        // The second form keeps the lowest finite number, which models use as a mask, from becoming infinite.
#pragma unroll
        for (int n = 0; n < 4; n++)
          scores.set(i, j + n, scores.get(i, j + n) + __builtin_fmaxf(terms[n] * kLog2E, terms[n] - 1e30f));
      }
    }
  }
  if (at_end || at_diagonal)
    for_each_sum(scores, [&](int i, int j) {
      const int diagonal = row + S::row_offset(i) - column;
      const int least = pass.causal && pass.keys_are_rows ? diagonal : 0;
      const int most =
          pass.causal && !pass.keys_are_rows ? min(diagonal, pass.columns - 1 - column) : pass.columns - 1 - column;
      if (S::column_offset(j) < least || S::column_offset(j) > most) scores.set(i, j, -__builtin_inff());
    });
  return 1;
}

// A thread's weights, as the words of a panel.
template <class T>
struct Weights {
  using S = Scores<T>;
  uint32_t words[S::kRows][S::kColumns / kPerWord<T>];

  // The word that begins with the thread's column j.
  template <class Weight>
  TILED_INLINE void set(int i, int j, Weight weight) {
    if constexpr (kPerWord<T> == 1)
      words[i][j] = __builtin_bit_cast(uint32_t, weight(j));
    else if constexpr (std::is_same_v<T, f16>)
      words[i][j / 2] = narrow<T, 2>(Vec<float, 2>{weight(j), weight(j + 1)})[0];
    else  // rounding a tie away from zero takes a third of the instructions
      words[i][j / 2] = __builtin_amdgcn_perm(__builtin_bit_cast(uint32_t, weight(j + 1)) + 0x8000,
                                              __builtin_bit_cast(uint32_t, weight(j)) + 0x8000, 0x07060302);
  }

  // Stores a panel's worth of columns, from `first` on.
  TILED_INLINE void store(PassPanel<T, kPassRows>& panel, int first) const {
    using Panel = PassPanel<T, kPassRows>;
    uint32_t* const mine =
        panel.words + Panel::index(S::first_row(threadIdx.x), S::first_column(threadIdx.x) / kPerWord<T>);
#pragma unroll
    for (int w = 0; w < S::kColumns / kPerWord<T>; w += kHasWmma<T> ? 2 : 1) {
      const int column = S::column_offset(w * kPerWord<T>) - first;
      if (column < 0 || column >= Panel::kDepth) continue;
      uint32_t* const to = mine + Panel::index(0, column / kPerWord<T>);
      if constexpr (kHasWmma<T>)
        write_words<2>(to, Vec<uint32_t, 2>{words[0][w], words[0][w + 1]});
      else
        write_words<4>(to, Vec<uint32_t, 4>{words[0][w], words[1][w], words[2][w], words[3][w]});
    }
  }
};

// Adds the weighted vectors of the tile that begins at `first_column`. Their first panel is already on its way.
template <class T, int Width, class Prefetch>
TILED_INLINE void add_weighted(Result<T, Width>& result, PassPanels<T, Width>& panels, const Weights<T>& weights,
                               VectorShare<T, Width>& share, const Tokens<T>& vectors, int first_column, int slice,
                               int rows, Prefetch prefetch) {
#pragma unroll
  for (int k = 0; k < kPassColumns; k += kPassDepth<T>) {
    barrier();
    weights.store(panels.rows, k), share.store(panels.vectors);
    barrier();
    if (k + kPassDepth<T> < kPassColumns)
      vectors.fetch(share, first_column + k + kPassDepth<T>, slice);
    else
      prefetch();
    // Cutting the last tile short would cost WMMA more than it saves.
    const int depth = kHasWmma<T> ? kPassDepth<T> : min(vectors.count - first_column - k, kPassDepth<T>);
    result.multiply(panels.rows, panels.vectors, depth, rows, Width);
  }
}

// Writes the result, with `factor(i)` for the thread's row i.
template <class T, int Width, class Factor>
TILED_INLINE void write_result(const Result<T, Width>& result, const Pass& pass, const Place<Width>& place,
                               Factor factor) {
  using R = Result<T, Width>;
  const unsigned thread = opaque<unsigned>(threadIdx.x);
  const int column = place.slice + R::first_column(thread), left = pass.result_width - column;
#pragma unroll
  for (int i = 0; i < R::kRows; i++) {
    const int row = place.first_row + R::first_row(thread) + R::row_offset(i);
    if (row >= pass.rows) continue;
    Global<T>* const line = head_of<T>(pass.result, place.batch, place.head) + row * pass.result.strides[2] + column;
#pragma unroll
    for (int j = 0; j < R::kColumns; j += 4) {
      const Vec<float, 4> run = {result.get(i, j), result.get(i, j + 1), result.get(i, j + 2), result.get(i, j + 3)};
      if (R::column_offset(j) < left) store<T, 4>(line + R::column_offset(j), run * factor(i));
    }
  }
}

}  // namespace tiled
