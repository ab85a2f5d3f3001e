// What all kernels share: the target's instructions, vectors, and access to global memory.
#pragma once

#ifndef __CUDA__
#include <hip/hip_runtime.h>
#endif

#include <type_traits>

#include "queue.hpp"

#if __HIP_DEVICE_COMPILE__ && __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12)
#define TILED_WMMA 12
#elif __HIP_DEVICE_COMPILE__ && __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32)
#define TILED_WMMA 11
#else
#define TILED_WMMA 0
#endif

// gfx90a's dot2 takes subnormal halves for zero, and its packed fp32 multiply-add does as much in one instruction.
#if __HIP_DEVICE_COMPILE__ && __has_builtin(__builtin_amdgcn_fdot2) && !defined(__gfx90a__)
#define TILED_DOT2 1
#else
#define TILED_DOT2 0
#endif

#if __HIP_DEVICE_COMPILE__ && (TILED_WMMA || __has_builtin(__builtin_amdgcn_sdot4))
#define TILED_DOT4 1
#else
#define TILED_DOT4 0
#endif

#define TILED_INLINE __device__ __forceinline__

namespace tiled {

constexpr int kThreads = 256;  // in every workgroup

#if defined(__GFX8__) || defined(__GFX9__)
constexpr bool kGcn = true;  // or CDNA
#else
constexpr bool kGcn = false;
#endif

#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
constexpr bool kHasPackedFma = true;
#else
constexpr bool kHasPackedFma = false;
#endif

#ifdef __CUDA__
constexpr bool kNvidia = true;  // only in the benchmark
#else
constexpr bool kNvidia = false;
#endif

// The waves that a SIMD must have registers for. On RDNA that is three workgroups for each processor.
constexpr int kLeastWaves = kHasPackedFma ? 3 : kGcn || kNvidia ? 2 : 6;
// The same for a kernel that needs up to 256 registers.
constexpr int kFewestWaves = kHasPackedFma ? 2 : kGcn || kNvidia ? 1 : 4;

constexpr int64_t divide_up(int64_t x, int64_t y) { return (x + y - 1) / y; }

using f16 = _Float16;
using bf16 = __bf16;
template <class T, int N>
using Vec = T __attribute__((ext_vector_type(N)));

// The type in which products of T are added.
template <class T>
using Sum = std::conditional_t<std::is_integral_v<T>, int32_t, std::conditional_t<sizeof(T) == 8, double, float>>;

// N elements as they lie in memory. Were they typed, the compiler would unpack them, and so wait for a load too early.
template <class T, int N>
using Raw = Vec<uint32_t, N * sizeof(T) / 4>;

// One element as it lies in memory.
template <class T>
using Bits = std::conditional_t<sizeof(T) <= 2, std::conditional_t<sizeof(T) == 1, uint8_t, uint16_t>,
                                std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>;

// Without this a pointer that was itself read from memory gives the slower flat loads.
template <class T>
using Global = T __attribute__((address_space(1)));

template <class T>
constexpr bool kHasDot = (TILED_DOT2 && std::is_same_v<T, f16>) || (TILED_DOT4 && sizeof(T) == 1);
template <class T>
constexpr bool kHasWmma = TILED_WMMA && sizeof(T) <= 2;

// Adds the products of two halves or four bytes, where kHasDot says so.
TILED_INLINE float dot(uint32_t a, uint32_t b, float sum) {
#if TILED_DOT2
  return __builtin_amdgcn_fdot2(__builtin_bit_cast(Vec<f16, 2>, a), __builtin_bit_cast(Vec<f16, 2>, b), sum, false);
#else
  __builtin_unreachable();
#endif
}

TILED_INLINE int32_t dot(uint32_t a, uint32_t b, int32_t sum) {
#if TILED_WMMA
  return __builtin_amdgcn_sudot4(true, a, true, b, sum, false);
#elif TILED_DOT4
  return __builtin_amdgcn_sdot4(a, b, sum, false);
#else
  __builtin_unreachable();
#endif
}

// Hides a value's history, so that what follows from it is worked out here, and not held in registers through a loop.
template <class T>
TILED_INLINE T opaque(T value) {
#ifdef __AMDGCN__
  asm volatile("" : "+v"(value));
#endif
  return value;
}

// __syncthreads for LDS alone, which leaves the vector cache as it is.
TILED_INLINE void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}

// AMD's GPUs take a wide access at any address, so a matrix needs only its elements' alignment.
template <class T, int N>
struct[[ gnu::packed, gnu::may_alias, gnu::aligned((kNvidia ? N : 1) * sizeof(T)) ]] Unaligned {
  Raw<T, N> raw;
};

template <class T, int N>
TILED_INLINE Raw<T, N> load(const Global<T>* from) {
  return ((const Global<Unaligned<T, N>>*)from)->raw;
}

// `count` elements, at least one, that lie `step` apart, and then zeros.
template <class T, int N>
TILED_INLINE Raw<T, N> gather(const Global<T>* from, int64_t step, int count) {
  Vec<Bits<T>, N> elements;
#pragma unroll
  for (int i = 0; i < N; i++) {
    const Bits<T> element = *(const Global<Bits<T>>*)from;
    elements[i] = i < count ? element : 0;
    from += i + 1 < count ? step : 0;
  }
  return __builtin_bit_cast(Raw<T, N>, elements);
}

// Reads only the first `count` elements, which may be none, and gives zeros for the others.
template <class T, int N>
TILED_INLINE Raw<T, N> load(const Global<T>* from, int count) {
  Raw<T, N> raw = 0;
  if (count > 0 && count < N) raw = gather<T, N>(from, 1, count);
  if (count >= N) raw = load<T, N>(from);
  return raw;
}

template <class T, int N>
TILED_INLINE Vec<Sum<T>, N> widen(Raw<T, N> raw) {
  return __builtin_convertvector(__builtin_bit_cast(Vec<T, N>, raw), Vec<Sum<T>, N>);
}

template <class T, int N>
TILED_INLINE Raw<T, N> narrow(Vec<Sum<T>, N> values) {
  return __builtin_bit_cast(Raw<T, N>, __builtin_convertvector(values, Vec<T, N>));
}

template <class T, int N>
TILED_INLINE void store(Global<T>* to, Vec<Sum<T>, N> values) {
  ((Global<Unaligned<T, N>>*)to)->raw = narrow<T, N>(values);
}

// Writes only the first `count` elements, which may be none.
template <class T, int N>
TILED_INLINE void store(Global<T>* to, Vec<Sum<T>, N> values, int count) {
  if (count >= N) return store<T, N>(to, values);
  const auto elements = __builtin_bit_cast(Vec<Bits<T>, N>, narrow<T, N>(values));
#pragma unroll
  for (int i = 0; i < N - 1; i++)
    if (i < count) ((Global<Bits<T>>*)to)[i] = elements[i];
}

}  // namespace tiled
