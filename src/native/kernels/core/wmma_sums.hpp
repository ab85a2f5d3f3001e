// A thread's share of a tile of 8-bit or 16-bit inputs, summed by the matrix instructions of gfx11 and gfx12.
#pragma once

#include "panel.hpp"

namespace tiled {

// Each wave computes transposed 16 x 16 blocks, so that its lanes run along the rows. Block i has the rows i, i +
// kRows, i + 2 kRows..., which gives each lane neighbouring rows. The two halves of a wave have runs of four columns
// each. With WholeRows a wave has all columns of its rows.
template <class T, int Rows, int Columns, bool WholeRows>
class WmmaSums {
  static constexpr int kWavesDown = WholeRows ? 8 : Columns < 64 ? 4 : 2, kWavesAcross = 8 / kWavesDown;
  static constexpr int kAcross = Columns / 16 / kWavesAcross;  // blocks
  // On gfx11 both halves of a wave hold all 16 values of k, and alternate columns of the sums. On gfx12 each holds
  // eight values, and eight columns in a row.
  static constexpr bool kGfx12 = TILED_WMMA == 12;

  static TILED_INLINE int wave(unsigned thread) { return __builtin_amdgcn_readfirstlane(thread / 32); }
  static TILED_INLINE int wave_row(unsigned thread) { return unsigned(wave(thread)) % kWavesDown * (16 * kRows); }
  static TILED_INLINE int wave_column(unsigned thread) {
    return WholeRows ? 0 : unsigned(wave(thread)) / kWavesDown * (16 * kAcross);
  }

 public:
  static constexpr int kRows = Rows / 16 / kWavesDown, kColumns = 8 * kAcross, kRowRun = kRows;

  static TILED_INLINE int first_row(unsigned thread) { return wave_row(thread) + thread % 16 * kRows; }
  static TILED_INLINE int first_column(unsigned thread) {
    return wave_column(thread) + thread / 16 % 2 * (kGfx12 ? 8 : 4);
  }
  static constexpr int row_offset(int i) { return i; }
  static constexpr int column_offset(int j) { return kGfx12 ? j / 8 * 16 + j % 8 : j / 4 * 8 + j % 4; }

  TILED_INLINE Sum<T> get(int i, int j) const { return sums[j / 8][i][j % 8]; }
  TILED_INLINE void set(int i, int j, Sum<T> value) { sums[j / 8][i][j % 8] = value; }

  // A wave rests if it lies outside the `rows` and `columns` that the result has from the tile's first on.
  template <class A, class B>
  TILED_INLINE void multiply(const A& a, const B& b, int depth, int rows, int columns) {
    const unsigned thread = threadIdx.x, lane = thread % 16;
    if (top >= rows || left >= columns) return;
    const int word = kGfx12 ? thread / 16 % 2 * kFragment : 0;
    const int column = kGfx12 ? lane : lane / 8 * 8 + lane % 2 * 4 + lane / 2 % 4;
    const uint32_t* from_a = a.words + A::index(top + lane * kRows, word);
    const uint32_t* from_b = b.words + B::index(left + column, word);
#pragma unroll
    for (int k = 0; k < A::kDepth; k += 16) {
      if (k && k >= depth) break;
#pragma unroll
      for (int i = 0; i < kRows; i++)
#pragma unroll
        for (int j = 0; j < kAcross; j++)
          sums[j][i] = wmma(read_words<kFragment>(from_b + B::index(16 * j, k / kPerWord<T>)),
                            read_words<kFragment>(from_a + A::index(i, k / kPerWord<T>)), sums[j][i]);
    }
  }

 private:
  static constexpr int kFragment = (kGfx12 ? 8 : 16) / kPerWord<T>;  // words
  using Fragment = Vec<uint32_t, kFragment>;
  using Block = Vec<Sum<T>, 8>;

  int top = wave_row(threadIdx.x), left = wave_column(threadIdx.x);
  Block sums[kAcross][kRows] = {};

  static TILED_INLINE Block wmma(Fragment x, Fragment y, Block sum) {
#if TILED_WMMA
    using Element = std::conditional_t<sizeof(T) == 1, int, std::conditional_t<std::is_same_v<T, f16>, f16, short>>;
    using Operand = Vec<Element, sizeof(Fragment) / sizeof(Element)>;
    const auto a = __builtin_bit_cast(Operand, x), b = __builtin_bit_cast(Operand, y);
#endif
#if TILED_WMMA == 12
    if constexpr (sizeof(T) == 1)
      return __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(true, a, true, b, sum, false);
    else if constexpr (std::is_same_v<T, f16>)
      return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, sum);
    else
      return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(a, b, sum);
#elif TILED_WMMA == 11
    if constexpr (sizeof(T) == 1)
      return __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, a, true, b, sum, false);
    else if constexpr (std::is_same_v<T, f16>)
      return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, sum);
    else
      return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(a, b, sum);
#else
    __builtin_unreachable();
#endif
  }
};

}  // namespace tiled
