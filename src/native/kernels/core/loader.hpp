// Moves an operand's panels from global memory through registers into LDS.
#pragma once

#include "panel.hpp"

namespace tiled {

// A thread's share of a panel on its way. Neighbouring lanes hold neighbouring vectors of kWidth elements, along k or
// along the rows, whichever is contiguous in memory. Vector [r][v] begins at `row(r)` and `k(v)`. With Gathered a
// vector's elements lie apart in memory, and neighbouring lanes hold the same vector of neighbouring lines.
template <class T, class Panel, bool AlongK, bool Gathered = false>
class PanelShare {
  static constexpr bool kWordsTogether = kHasWmma<T>;
  static constexpr int kRun = !AlongK && kWordsTogether ? 8 : 16 / sizeof(Word<T>);  // words that are stored at a time
  static constexpr int kLoads = AlongK ? 1 : kPerWord<T>;                            // that make those words
  static constexpr int kRuns = (AlongK ? Panel::kWords : Panel::kRows) / kRun;       // side by side in memory
  static constexpr int kMostLanes = !AlongK && (kWordsTogether || Gathered) ? kThreads / Panel::kWords : kRuns;
  static constexpr int kLanes = kRuns < kMostLanes ? kRuns : kMostLanes;
  // Where a panel has too few lines for all threads, some of them repeat the work of others.
  static constexpr int kAllLines = AlongK ? Panel::kRows : Panel::kWords;
  static constexpr int kLines = kThreads / kLanes < kAllLines ? kThreads / kLanes : kAllLines;
  static constexpr int kPassRows = AlongK ? kLines : kLanes * kRun, kPassWords = AlongK ? kLanes * kRun : kLines;

  static TILED_INLINE unsigned lane() { return (Gathered ? threadIdx.x / kLines : threadIdx.x) % kLanes * kRun; }
  static TILED_INLINE unsigned line() { return (Gathered ? threadIdx.x : threadIdx.x / kLanes) % kLines; }
  static TILED_INLINE unsigned word() { return AlongK ? lane() : line(); }

 public:
  static constexpr int kWidth = AlongK ? kRun * kPerWord<T> : kRun;
  static constexpr int kRowPasses = Panel::kRows / kPassRows, kVectors = Panel::kWords / kPassWords * kLoads;

  using Vector = Raw<T, kWidth>;
  Vector vectors[kRowPasses][kVectors];

  static constexpr int row_offset(int r) { return r * kPassRows; }
  static TILED_INLINE int row(int r) { return (AlongK ? line() : lane()) + row_offset(r); }
  static constexpr int k_offset(int v) { return v / kLoads * kPassWords * kPerWord<T> + v % kLoads; }
  static TILED_INLINE int k(int v) { return word() * kPerWord<T> + k_offset(v); }

  TILED_INLINE void store(Panel& panel) const {
#pragma unroll
    for (int r = 0; r < kRowPasses; r++)
#pragma unroll
      for (int pass = 0; pass < kVectors / kLoads; pass++) {
        const Vec<Word<T>, kRun> words = words_of(vectors[r] + pass * kLoads);
        Word<T>* const to = panel.words + Panel::index(row(0), word()) + Panel::index(r * kPassRows, pass * kPassWords);
        if constexpr (AlongK == kWordsTogether) {
          write_words<kRun>(to, words);
        } else {
#pragma unroll
          for (int i = 0; i < kRun; i++) to[AlongK ? Panel::index(0, i) : Panel::index(i, 0)] = words[i];
        }
      }
  }

 private:
  static TILED_INLINE Vec<Word<T>, kRun> words_of(const Raw<T, kWidth>* raw) {
    if constexpr (kPerWord<T> == 1) {
      return __builtin_bit_cast(Vec<Word<T>, kRun>, widen<T, kWidth>(raw[0]));
    } else if constexpr (AlongK) {
      return raw[0];
    } else {
      Vec<uint32_t, kRun> words;
#pragma unroll
      for (int i = 0; i < kRun; i++) {
        uint32_t halves[2];  // each has two rows' values for half of a word
#pragma unroll
        for (int h = 0; h < 2; h++)
          if constexpr (sizeof(T) == 2)
            halves[h] = raw[h][i / 2];
          else
            halves[h] =
                __builtin_amdgcn_perm(raw[2 * h + 1][i / 4], raw[2 * h][i / 4], i & 2 ? 0x07030602 : 0x05010400);
        words[i] = __builtin_amdgcn_perm(halves[1], halves[0], i % 2 ? 0x07060302 : 0x05040100);
      }
      return words;
    }
  }
};

constexpr int kLeastRows = 8;  // that a matrix needs for MatrixLoader::fetch_unchecked

// Loads the panels of a matrix whose lines lie `ld` apart.
template <class T, class Panel, bool AlongK>
class MatrixLoader : public PanelShare<T, Panel, AlongK> {
  using Share = PanelShare<T, Panel, AlongK>;
  static constexpr int kWidth = Share::kWidth;

  int rows;
  int64_t ld;
  const Global<T>* first[Share::kRowPasses];

  TILED_INLINE int64_t distance(int row, int64_t k) const { return AlongK ? row * ld + k : k * ld + row; }

 public:
  // The matrix has `rows` rows from `first_row` on. A thread below them loads from the last ones, since no sum of such
  // a row is used.
  TILED_INLINE MatrixLoader(const Global<T>* matrix, int64_t ld, int first_row, int rows) : rows(rows), ld(ld) {
    matrix += distance(first_row, 0);
    const int last = AlongK ? rows - 1 : (rows - 1) & -kWidth;
#pragma unroll
    for (int r = 0; r < Share::kRowPasses; r++) first[r] = matrix + distance(min(Share::row(r), last), Share::k(0));
  }

  // Starts to load a panel that has `depth` values from `k` on, and zeros after them.
  TILED_INLINE void fetch(int64_t k, int depth) {
    if (depth >= Panel::kDepth && (AlongK || rows >= Panel::kRows || rows % kWidth == 0)) return fetch_unchecked(k);
    const int down = opaque(rows) - Share::row(0), left = opaque(depth) - Share::k(0);
#pragma unroll
    for (int r = 0; r < Share::kRowPasses; r++) {
      const Global<T>* const from = opaque(first[r] + distance(0, k));
#pragma unroll
      for (int v = 0; v < Share::kVectors; v++) {
        const int along = left - Share::k_offset(v), count = AlongK      ? along
                                                             : along > 0 ? down - Share::row_offset(r)
                                                                         : 0;
        this->vectors[r][v] = load<T, kWidth>(from + distance(0, Share::k_offset(v)), count);
      }
    }
  }

  // Starts to load a whole panel. A load along the rows may run past their end, by less than kLeastRows, so there the
  // matrix must go on after this panel.
  TILED_INLINE void fetch_unchecked(int64_t k) {
#pragma unroll
    for (int r = 0; r < Share::kRowPasses; r++) {
      const Global<T>* const from = opaque(first[r] + distance(0, k));
#pragma unroll
      for (int v = 0; v < Share::kVectors; v++)
        this->vectors[r][v] = load<T, kWidth>(from + distance(0, Share::k_offset(v)));
    }
  }
};

}  // namespace tiled
