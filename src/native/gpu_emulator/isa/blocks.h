// Loops over a block of lanes that compilers do not vectorize well by themselves.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "isa/operations.h"
#include "isa/small_floats.h"

namespace emulator {

union alignas(64) Block {
  u32 words[2 * block_size];  // the second half is for the words of pairs
  f32 floats[block_size];
  u64 pairs[block_size];
  f64 doubles[block_size];
};

template <class Action>
[[gnu::always_inline]] inline void for_block(Action action) {
#pragma GCC ivdep
  for (u32 lane = 0; lane < block_size; lane++) action(lane);
}

// Copies the lanes in `mask`.
inline void copy_lanes(u32* to, const u32* from, u32 mask) {
  for_block([=](u32 lane) {
    u32 chosen = i32(mask << (31 - lane)) >> 31;
    to[lane] = (from[lane] & chosen) | (to[lane] & ~chosen);
  });
}

#ifdef __AVX2__

// One bit for each lane, from its sign.
inline u32 to_mask(const Block& block) {
  u32 mask = 0;
  for (u32 lane = 0; lane < block_size; lane += 8)
    mask |= _mm256_movemask_ps(_mm256_load_ps(block.floats + lane)) << lane;
  return mask;
}

// Each word holds an f16 and nothing above it.
inline void widen_f16(Block& block) {
  for (u32 lane = 0; lane < block_size; lane += 8) {
    auto* words = reinterpret_cast<const __m128i*>(block.words + lane);
    _mm256_store_ps(block.floats + lane, _mm256_cvtph_ps(_mm_packus_epi32(words[0], words[1])));
  }
}

inline void narrow_to_f16(Block& block) {
  for (u32 lane = 0; lane < block_size; lane += 8) {
    __m128i halves = _mm256_cvtps_ph(_mm256_load_ps(block.floats + lane), _MM_FROUND_TO_NEAREST_INT);
    *reinterpret_cast<__m256i*>(block.words + lane) = _mm256_cvtepu16_epi32(halves);
  }
}

#else

inline u32 to_mask(const Block& block) {
  u32 mask = 0;
  for (u32 lane = 0; lane < block_size; lane++) mask |= block.words[lane] >> 31 << lane;
  return mask;
}

inline void widen_f16(Block& block) {
  for_block([&](u32 lane) { block.floats[lane] = from_f16(block.words[lane]); });
}

inline void narrow_to_f16(Block& block) {
  for_block([&](u32 lane) { block.words[lane] = to_f16(block.floats[lane]); });
}

#endif

}  // namespace emulator
