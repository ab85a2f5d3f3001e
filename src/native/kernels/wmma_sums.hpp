// A wave's share of a Size x Size tile of a 16-bit product, summed by the matrix instructions of gfx11 and gfx12.
#pragma once

#include "panel.hpp"

#if GEMM_WMMA
namespace tiled_gemm {

// The eight waves lie 2 x 4. Each computes transposed 16 x 16 blocks, so that its lanes run along D's rows. Block i has
// the rows i, i + kDown, i + 2 kDown..., which gives each lane neighbouring rows to store.
template <class T, int Size>
class WmmaSums {
  static constexpr int kDown = Size / 32, kAcross = Size / 64;  // blocks
  // On gfx11 both halves of a wave hold all 16 values of k, and alternate columns of the sums. On gfx12 each holds
  // eight values, and eight columns in a row.
  static constexpr bool kGfx12 = GEMM_WMMA == 12;
  using Fragment = Vec<uint32_t, kGfx12 ? 4 : 8>;

  const int wave = __builtin_amdgcn_readfirstlane(threadIdx.x / 32);
  const int wave_row = wave % 2 * (Size / 2), wave_column = wave / 2 * (Size / 4);
  const int lane = threadIdx.x % 16, half = threadIdx.x / 16 % 2;
  Vec<float, 8> sums[kAcross][kDown] = {};

  static GEMM_INLINE Fragment read(const uint32_t* lds) {
#if GEMM_WMMA == 12
    return read_four(lds);
#else
    return __builtin_shufflevector(read_four(lds), read_four(lds + 4), 0, 1, 2, 3, 4, 5, 6, 7);
#endif
  }

  static GEMM_INLINE Vec<float, 8> wmma(Fragment x, Fragment y, Vec<float, 8> sum) {
    using Operand = Vec<std::conditional_t<std::is_same_v<T, f16>, f16, short>, sizeof(Fragment) / 2>;
    const auto a = __builtin_bit_cast(Operand, x), b = __builtin_bit_cast(Operand, y);
#if GEMM_WMMA == 12
    if constexpr (std::is_same_v<T, f16>)
      return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, sum);
    else
      return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(a, b, sum);
#else
    if constexpr (std::is_same_v<T, f16>)
      return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, sum);
    else
      return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(a, b, sum);
#endif
  }

 public:
  using Panel = WordsTogether<Size>;

  // A wave rests if it lies outside the `rows` and `columns` that D has from the tile's first on.
  GEMM_INLINE void multiply(const Panel& a, const Panel& b, int depth, int rows, int columns) {
    if (wave_row >= rows || wave_column >= columns) return;
    const int word = kGfx12 ? 4 * half : 0;
    const uint32_t* from_a = a.words + Panel::index(wave_row + kDown * lane, word);
    const uint32_t* from_b = b.words + Panel::index(wave_column + lane, word);
#pragma nounroll
    for (; depth > 0; depth -= 16, from_a += 8, from_b += 8) {
#pragma unroll
      for (int i = 0; i < kDown; i++)
#pragma unroll
        for (int j = 0; j < kAcross; j++)
          sums[j][i] = wmma(read(from_b + Panel::index(16 * j, 0)), read(from_a + Panel::index(i, 0)), sums[j][i]);
    }
  }

  // Calls visit(first row, first column, distance between columns, sums).
  template <class Visit>
  GEMM_INLINE void for_each_strip(Visit visit) const {
#pragma unroll
    for (int j = 0; j < kAcross; j++) {
      Vec<float, kDown> strip[8];
#pragma unroll
      for (int column = 0; column < 8; column++)
#pragma unroll
        for (int i = 0; i < kDown; i++) strip[column][i] = sums[j][i][column];
      visit(wave_row + kDown * lane, wave_column + 16 * j + half * (kGfx12 ? 8 : 1), kGfx12 ? 1 : 2, strip);
    }
  }
};

}  // namespace tiled_gemm
#endif
