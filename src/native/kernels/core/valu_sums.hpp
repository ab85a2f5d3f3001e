// A thread's share of a tile, summed by the vector ALU with dot products or plain multiply-adds.
#pragma once

#include "panel.hpp"

namespace tiled {

// A thread has runs of rows that fill 16 bytes of LDS, and runs of four columns. Eight neighbouring lanes have
// neighbouring runs of rows, or with WholeRows all columns of the same rows.
template <class T, int Rows, int Columns, bool WholeRows>
class ValuSums {
  static constexpr int kAcross = WholeRows || Columns < 64 ? 8 : 16;  // threads

 public:
  static constexpr int kRows = Rows * kAcross / kThreads, kColumns = Columns / kAcross, kRowRun = 16 / sizeof(Word<T>);

  static TILED_INLINE int first_row(unsigned thread) {
    return WholeRows ? thread / 8 * kRows : thread / (8 * kAcross) * (8 * kRows) + thread % 8 * kRowRun;
  }
  static TILED_INLINE int first_column(unsigned thread) {
    return WholeRows ? thread % 8 * 4 : thread / 8 % kAcross * kColumns;
  }
  static constexpr int row_offset(int i) { return WholeRows ? i : i / kRowRun * (8 * kRowRun) + i % kRowRun; }
  static constexpr int column_offset(int j) { return WholeRows ? j / 4 * 32 + j % 4 : j; }

  TILED_INLINE Sum<T> get(int i, int j) const { return sums[j][i / kPack][i % kPack]; }
  TILED_INLINE void set(int i, int j, Sum<T> value) { sums[j][i / kPack][i % kPack] = value; }

  // A thread rests if it lies outside the `rows` and `columns` that the result has from the tile's first on.
  template <class A, class B>
  TILED_INLINE void multiply(const A& a, const B& b, int depth, int rows, int columns) {
    const int row = first_row(threadIdx.x), column = first_column(threadIdx.x);
    if (row >= rows || column >= columns) return;
    const Word<T>*from_a = a.words + row, *from_b = b.words + column;
#pragma nounroll
    for (; depth > 0; depth -= kStep * kPerWord<T>) {
      Words words[kStep];
#pragma unroll
      for (int word = 0; word < kStep + kAhead; word++) {
        if (word < kStep) words[word] = read(from_a + A::index(0, word), from_b + B::index(0, word));
        __builtin_amdgcn_sched_barrier(0);  // the compiler keeps this order
        if (word >= kAhead) add(words[word - kAhead]);
        __builtin_amdgcn_sched_barrier(0);
      }
      from_a += A::index(0, kStep), from_b += B::index(0, kStep);
    }
  }

 private:
  static constexpr int kStep = 32 / sizeof(Word<T>);  // words in a turn of the inner loop
  // Reading the next word early hides the latency of LDS. It would take a large tile past 128 registers on GCN, which
  // leaves a SIMD with one wave, and past all registers with doubles.
  static constexpr int kAhead = kRows * kColumns < 64 || !(kGcn || sizeof(T) == 8);
  // Sums that one instruction adds to. A wider vector would tie its registers together, and prevent dual issue.
  static constexpr int kPack = kHasPackedFma && !kHasDot<T> && std::is_same_v<Sum<T>, float> ? 2 : 1;

  Vec<Sum<T>, kPack> sums[kColumns][kRows / kPack] = {};

  // One word of each of the thread's rows and columns.
  struct Words {
    Vec<Word<T>, kRowRun> rows[kRows / kRowRun];
    Vec<Word<T>, 4> columns[kColumns / 4];
  };

  static TILED_INLINE Words read(const Word<T>* a, const Word<T>* b) {
    Words words;
#pragma unroll
    for (int i = 0; i < kRows; i += kRowRun) words.rows[i / kRowRun] = read_words<kRowRun>(a + row_offset(i));
#pragma unroll
    for (int j = 0; j < kColumns / 4; j++) words.columns[j] = read_words<4>(b + column_offset(4 * j));
    return words;
  }

  TILED_INLINE void add(const Words& words) {
#pragma unroll
    for (int j = 0; j < kColumns; j++)
#pragma unroll
      for (int i = 0; i < kRows; i += kPack) {
        Vec<Word<T>, kPack> a = words.rows[i / kRowRun][i % kRowRun];
        if constexpr (kPack == 2) a[1] = words.rows[i / kRowRun][i % kRowRun + 1];
        const Word<T> b = words.columns[j / 4][j % 4];
        auto& sum = sums[j][i / kPack];
        if constexpr (kHasDot<T>)
          sum[0] = dot(a[0], b, Sum<T>(sum[0]));
        else if constexpr (std::is_integral_v<T>)  // the shifts cost nothing, and select the fast 24-bit product
          sum[0] += (int32_t(a[0] << 8) >> 8) * (int32_t(b << 8) >> 8);
        else
          sum += __builtin_bit_cast(Vec<Sum<T>, kPack>, a) * __builtin_bit_cast(Sum<T>, b);
      }
  }
};

}  // namespace tiled
