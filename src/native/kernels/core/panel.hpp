// A panel is a few values of k for each of a tile's rows of op(A), or of its columns of op(B), which count as rows
// here. It lies in LDS as words. A word is one Sum, or the two or four values of neighbouring k that one instruction
// multiplies.
#pragma once

#include "device.hpp"

namespace tiled {

template <class T>
using Word = Bits<Sum<T>>;
template <class T>
constexpr int kPerWord = kHasDot<T> || kHasWmma<T> ? 4 / sizeof(T) : 1;
// The words in one of the target's cache lines.
template <class T>
constexpr int kLineWords = (kGcn || kNvidia ? 64 : 128) / sizeof(Word<T>);

// For the vector ALU: neighbouring rows lie together. The padding spreads a transposing store over all banks.
template <class T, int Rows, int Words>
struct RowsTogether {
  static constexpr int kRows = Rows, kWords = Words, kDepth = Words * kPerWord<T>;
  static constexpr int kRun = 16 / sizeof(Word<T>), kPadding = 8 * kRun * kRun / Words;
  static constexpr unsigned index(unsigned row, unsigned word) { return word * Rows + word / kRun * kPadding + row; }
  alignas(16) Word<T> words[index(0, Words)];
};

// For WMMA: the words of a row lie together. With the padding, eight rows that are 1, 2, 4 or 8 apart share no bank.
template <class T, int Rows>
struct WordsTogether {
  static constexpr int kRows = Rows, kWords = 32, kDepth = kWords * kPerWord<T>;
  static constexpr unsigned index(unsigned row, unsigned word) { return row * (kWords + 4) + row / 8 * 4 + word; }
  alignas(16) Word<T> words[index(Rows, 0)];
};

template <class T, int Rows, int Words = kLineWords<T>>
using Panel = std::conditional_t<kHasWmma<T>, WordsTogether<T, Rows>, RowsTogether<T, Rows, Words>>;

// N words of LDS, which are aligned to their size or to 16 bytes.
template <class W, int N>
struct[[ gnu::packed, gnu::may_alias, gnu::aligned(N * sizeof(W) < 16 ? N * sizeof(W) : 16) ]] WordRun {
  Vec<W, N> words;
};

template <int N, class W>
TILED_INLINE Vec<W, N> read_words(const W* lds) {
  return ((const WordRun<W, N>*)lds)->words;
}

template <int N, class W>
TILED_INLINE void write_words(W* lds, Vec<W, N> words) {
  ((WordRun<W, N>*)lds)->words = words;
}

}  // namespace tiled
