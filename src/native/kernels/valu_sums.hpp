// A thread's share of a Size x Size tile, summed by the vector ALU with dot2 or plain multiply-adds.
#pragma once

#include "panel.hpp"

namespace tiled_gemm {

// Eight lanes cover 32 rows, four each. In a large tile a thread has two such strips of eight columns, and in a small
// one a strip of four.
template <class T, int Size>
class ValuSums {
  static constexpr int kStrips = Size / 64, kColumns = Size / 16;
  static constexpr int kStep = 8;  // words in a turn of the inner loop
  // Reading the next word early hides the latency of LDS. On GCN it would take a large tile past 128 registers, and
  // leave a SIMD with one wave.
  static constexpr int kAhead = !kGcn || Size < 128;
  // Sums that one instruction adds to. A wider vector would tie its registers together, and prevent dual issue.
  static constexpr int kPack = kHasPackedFma && !kHasDot2<T> ? 2 : 1;

  Vec<float, kPack> sums[kStrips][kColumns][4 / kPack] = {};

  static GEMM_INLINE int row_of(unsigned thread) { return thread / 128 * (Size / 2) + thread % 8 * 4; }
  static GEMM_INLINE int column_of(unsigned thread) { return thread / 8 % 16 * kColumns; }

  // One word of each of the thread's rows and columns.
  struct Words {
    Vec<uint32_t, 4> rows[kStrips], columns[kColumns / 4];
  };

  static GEMM_INLINE Words read(const uint32_t* a, const uint32_t* b, int word) {
    Words words;
#pragma unroll
    for (int i = 0; i < kStrips; i++) words.rows[i] = read_four(a + Panel::index(32 * i, word));
#pragma unroll
    for (int j = 0; j < kColumns / 4; j++) words.columns[j] = read_four(b + Panel::index(4 * j, word));
    return words;
  }

  GEMM_INLINE void add(const Words& words) {
#pragma unroll
    for (int j = 0; j < kColumns; j++)
#pragma unroll
      for (int i = 0; i < 4 * kStrips; i += kPack) {
        Vec<uint32_t, kPack> a = words.rows[i / 4][i % 4];
        if constexpr (kPack == 2) a[1] = words.rows[i / 4][i % 4 + 1];
        const uint32_t b = words.columns[j / 4][j % 4];
        auto& sum = sums[i / 4][j][i % 4 / kPack];
        if constexpr (kHasDot2<T>)
          sum[0] = dot2(a[0], b, sum[0]);
        else
          sum += __builtin_bit_cast(Vec<float, kPack>, a) * __builtin_bit_cast(float, b);
      }
  }

 public:
  using Panel = RowsTogether<Size, kHasDot2<T> ? 2 : 1>;

  // A thread rests if it lies outside the `rows` and `columns` that D has from the tile's first on.
  GEMM_INLINE void multiply(const Panel& a, const Panel& b, int depth, int rows, int columns) {
    const int row = row_of(threadIdx.x), column = column_of(threadIdx.x);
    if (row >= rows || column >= columns) return;
    const uint32_t *from_a = a.words + row, *from_b = b.words + column;
#pragma nounroll
    for (; depth > 0; depth -= kStep * Panel::kPerWord) {
      Words words[kStep];
#pragma unroll
      for (int word = 0; word < kStep + kAhead; word++) {
        if (word < kStep) words[word] = read(from_a, from_b, word);
        __builtin_amdgcn_sched_barrier(0);  // the compiler keeps this order
        if (word >= kAhead) add(words[word - kAhead]);
        __builtin_amdgcn_sched_barrier(0);
      }
      from_a += Panel::index(0, kStep), from_b += Panel::index(0, kStep);
    }
  }

  // Calls visit(first row, first column, distance between columns, sums).
  template <class Visit>
  GEMM_INLINE void for_each_strip(Visit visit) const {
    const unsigned thread = opaque<unsigned>(threadIdx.x);
#pragma unroll
    for (int i = 0; i < kStrips; i++) {
      Vec<float, 4> strip[kColumns];
#pragma unroll
      for (int j = 0; j < kColumns; j++)
#pragma unroll
        for (int row = 0; row < 4; row++) strip[j][row] = sums[i][j][row / kPack][row % kPack];
      visit(row_of(thread) + 32 * i, column_of(thread), 1, strip);
    }
  }
};

}  // namespace tiled_gemm
