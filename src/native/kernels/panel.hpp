// A panel is a few values of k for each of a tile's rows of op(A), or of its columns of op(B), which count as rows
// here. It lies in LDS as 32-bit words, each of which is one float or two 16-bit values of neighbouring k.
#pragma once

#include "device.hpp"

namespace tiled_gemm {

constexpr int kLeastRows = 8;  // an operand that is read in panels has more

// For the vector ALU: neighbouring rows lie together. The padding spreads a transposing store over all banks.
template <int Rows, int PerWord>
struct RowsTogether {
  static constexpr int kRows = Rows, kWords = 16, kPerWord = PerWord, kDepth = kWords * PerWord;
  static constexpr bool kWordsTogether = false;
  static constexpr unsigned index(unsigned row, unsigned word) { return word * Rows + word / 4 * 8 + row; }
  alignas(16) uint32_t words[index(0, kWords)];
};

// For WMMA: the words of a row lie together. With the padding, eight rows that are 1, 2, 4 or 8 apart share no bank.
template <int Rows>
struct WordsTogether {
  static constexpr int kRows = Rows, kWords = 32, kPerWord = 2, kDepth = 64;
  static constexpr bool kWordsTogether = true;
  static constexpr unsigned index(unsigned row, unsigned word) { return row * (kWords + 4) + row / 8 * 4 + word; }
  alignas(16) uint32_t words[index(Rows, 0)];
};

GEMM_INLINE Vec<uint32_t, 4> read_four(const uint32_t* lds) { return *(const Vec<uint32_t, 4>*)lds; }

// Moves one operand's panels from global memory through registers into LDS. Neighbouring lanes load neighbouring
// vectors, along k or along the rows, whichever is contiguous.
template <class T, class Panel, bool AlongK>
class PanelLoader {
  static constexpr int kPerWord = Panel::kPerWord;
  static constexpr int kRun = AlongK || !Panel::kWordsTogether ? 4 : 8;  // words that a thread stores in one pass
  static constexpr int kWidth = AlongK ? kRun * kPerWord : kRun;         // elements in a load
  static constexpr int kLoads = AlongK ? 1 : kPerWord;                   // in one pass
  static constexpr int kLanes = AlongK ? Panel::kWords / kRun : kThreads / Panel::kWords;  // side by side in memory
  static constexpr int kPassRows = AlongK ? kThreads / kLanes : kLanes * kRun;
  static constexpr int kPasses = Panel::kRows / kPassRows;

  const int row = AlongK ? threadIdx.x / kLanes : threadIdx.x % kLanes * kRun;
  const int word = AlongK ? threadIdx.x % kLanes * kRun : threadIdx.x / kLanes;
  const int rows;
  const int64_t ld;
  const Global<T>* next[kPasses];
  Raw<T, kWidth> fetched[kPasses][kLoads];

  GEMM_INLINE int64_t distance(int row, int64_t k) const { return AlongK ? row * ld + k : k * ld + row; }

  GEMM_INLINE Vec<uint32_t, kRun> words_of(const Raw<T, kWidth> (&raw)[kLoads]) const {
    if constexpr (kPerWord == 1) {
      return __builtin_bit_cast(Vec<uint32_t, kRun>, widen<T, kWidth>(raw[0]));
    } else if constexpr (AlongK) {
      return raw[0];
    } else {
      Vec<uint32_t, kRun> pairs;
#pragma unroll
      for (int i = 0; i < kRun; i++)
        pairs[i] = __builtin_amdgcn_perm(raw[1][i / 2], raw[0][i / 2], i % 2 ? 0x07060302 : 0x05040100);
      return pairs;
    }
  }

 public:
  // The matrix has `rows` rows from the tile's first on. A thread below them loads from the last one, since no sum of
  // such a row is written.
  GEMM_INLINE PanelLoader(const Global<T>* matrix, int64_t ld, int first_row, int rows) : rows(rows), ld(ld) {
    matrix += distance(first_row, 0);
#pragma unroll
    for (int pass = 0; pass < kPasses; pass++)
      next[pass] = matrix + distance(min(row + pass * kPassRows, rows - 1), word * kPerWord);
  }

  // Starts to load the matrix's last panel, which has `depth` values from `k` on, and zeros after them.
  GEMM_INLINE void fetch_last(int64_t k, int depth) {
#pragma unroll
    for (int pass = 0; pass < kPasses; pass++)
#pragma unroll
      for (int i = 0; i < kLoads; i++) {
        const int down = rows - row - pass * kPassRows, along = depth - word * kPerWord - i;
        const int count = AlongK ? along : along > 0 ? down : 0;
        fetched[pass][i] = load<T, kWidth>(next[pass] + distance(0, k + i), count);
      }
  }

  // Starts to load the next of the other panels. A load may run past a column's end, but by less than kLeastRows, and
  // so not past the matrix's.
  GEMM_INLINE void fetch() {
#pragma unroll
    for (int pass = 0; pass < kPasses; pass++) {
#pragma unroll
      for (int i = 0; i < kLoads; i++) fetched[pass][i] = load<T, kWidth>(next[pass] + distance(0, i));
      next[pass] = opaque(next[pass] + distance(0, Panel::kDepth));
    }
  }

  GEMM_INLINE void store(Panel& panel) const {
#pragma unroll
    for (int pass = 0; pass < kPasses; pass++) {
      const Vec<uint32_t, kRun> words = words_of(fetched[pass]);
      uint32_t* const to = panel.words + Panel::index(row, word) + Panel::index(pass * kPassRows, 0);
      if constexpr (AlongK == Panel::kWordsTogether) {
        *(Vec<uint32_t, kRun>*)to = words;
      } else {
#pragma unroll
        for (int i = 0; i < kRun; i++) to[AlongK ? Panel::index(0, i) : Panel::index(i, 0)] = words[i];
      }
    }
  }
};

}  // namespace tiled_gemm
