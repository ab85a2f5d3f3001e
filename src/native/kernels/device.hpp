// What all kernels share: the target's instructions, vectors, and access to global memory.
#pragma once

#include <hip/hip_runtime.h>

#include <type_traits>

#include "gemm.hpp"

#if __HIP_DEVICE_COMPILE__ && __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12)
#define GEMM_WMMA 12
#elif __HIP_DEVICE_COMPILE__ && __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32)
#define GEMM_WMMA 11
#else
#define GEMM_WMMA 0
#endif

// gfx90a's dot2 takes subnormal halves for zero, and its packed fp32 multiply-add does as much in one instruction.
#if __HIP_DEVICE_COMPILE__ && __has_builtin(__builtin_amdgcn_fdot2) && !defined(__gfx90a__)
#define GEMM_DOT2 1
#else
#define GEMM_DOT2 0
#endif

#define GEMM_INLINE __device__ __forceinline__

namespace tiled_gemm {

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

using f16 = _Float16;
using bf16 = __bf16;
template <class T, int N>
using Vec = T __attribute__((ext_vector_type(N)));

// N elements as they lie in memory. Were they typed, the compiler would unpack them, and so wait for a load too early.
template <class T, int N>
using Raw = Vec<uint32_t, N * sizeof(T) / 4>;

// Without this a pointer that was itself read from memory gives the slower flat loads.
template <class T>
using Global = T __attribute__((address_space(1)));

template <class T>
constexpr bool kHasDot2 = GEMM_DOT2 && std::is_same_v<T, f16>;

GEMM_INLINE float dot2(uint32_t a, uint32_t b, float sum) {
#if GEMM_DOT2
  return __builtin_amdgcn_fdot2(__builtin_bit_cast(Vec<f16, 2>, a), __builtin_bit_cast(Vec<f16, 2>, b), sum, false);
#else
  __builtin_unreachable();
#endif
}

// Hides a value's history, so that what follows from it is worked out here, and not held in registers through a loop.
template <class T>
GEMM_INLINE T opaque(T value) {
  asm volatile("" : "+v"(value));
  return value;
}

// __syncthreads for LDS alone, which leaves the vector cache as it is.
GEMM_INLINE void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}

// The first element of this workgroup's matrix in the batch.
template <class T>
GEMM_INLINE Global<T>* origin(const Problem& p, const Matrix& matrix) {
  if (p.pointer_arrays) return (Global<T>*)((Global<const uintptr_t>*)matrix.data)[blockIdx.z] + matrix.offset;
  return (Global<T>*)matrix.data + matrix.offset + blockIdx.z * matrix.stride;
}

// The GPU takes a wide access at any address, so a matrix needs only its elements' alignment.
template <class T, int N>
struct [[gnu::packed, gnu::may_alias, gnu::aligned(sizeof(T))]] Unaligned {
  Raw<T, N> raw;
};

template <class T, int N>
GEMM_INLINE Raw<T, N> load(const Global<T>* from) {
  return ((const Global<Unaligned<T, N>>*)from)->raw;
}

// `count` elements, at least one, that lie `step` apart, and then zeros.
template <class T, int N>
GEMM_INLINE Raw<T, N> gather(const Global<T>* from, int64_t step, int count) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint16_t>;
  Vec<Bits, N> elements;
#pragma unroll
  for (int i = 0; i < N; i++) {
    const Bits element = *(const Global<Bits>*)from;
    elements[i] = i < count ? element : 0;
    from += i + 1 < count ? step : 0;
  }
  return __builtin_bit_cast(Raw<T, N>, elements);
}

// Reads only the first `count` elements, which may be none, and gives zeros for the others.
template <class T, int N>
GEMM_INLINE Raw<T, N> load(const Global<T>* from, int count) {
  Raw<T, N> raw = 0;
  if (count > 0 && count < N) raw = gather<T, N>(from, 1, count);
  if (count >= N) raw = load<T, N>(from);
  return raw;
}

template <class T, int N>
GEMM_INLINE Vec<float, N> widen(Raw<T, N> raw) {
  return __builtin_convertvector(__builtin_bit_cast(Vec<T, N>, raw), Vec<float, N>);
}

template <class T, int N>
GEMM_INLINE void store(Global<T>* to, Vec<float, N> values) {
  ((Global<Unaligned<T, N>>*)to)->raw = __builtin_bit_cast(Raw<T, N>, __builtin_convertvector(values, Vec<T, N>));
}

// C and D of this workgroup's matrix, from one row and column on.
template <class T>
struct Output {
  const Global<T>* c = nullptr;
  Global<T>* d;
  int64_t ldc, ldd;
  float alpha, beta;

  GEMM_INLINE Output(const Problem& p, int row, int column) : ldc(p.c.ld), ldd(p.d.ld), alpha(p.alpha), beta(p.beta) {
    if (beta != 0) c = origin<T>(p, p.c) + row + column * ldc;
    d = origin<T>(p, p.d) + row + column * ldd;
  }

  GEMM_INLINE void write(int row, int column, float sum) const {
    float value = alpha * sum;
    if (beta != 0) value = __builtin_fmaf(beta, float(c[row + column * ldc]), value);
    d[row + column * ldd] = T(value);
  }

  // Rows x Columns sums, of which the columns lie `step` apart. Four columns of C are read at a time: the loads then
  // overlap, and still fit in the registers.
  template <int Rows, int Columns>
  GEMM_INLINE void write(const Vec<float, Rows> (&sums)[Columns], int step) const {
#pragma unroll
    for (int first = 0; first < Columns; first += 4) {
      Vec<float, Rows> values[4];
#pragma unroll
      for (int j = 0; j < 4; j++) values[j] = alpha * sums[first + j];
      if (beta != 0) {
#pragma unroll
        for (int j = 0; j < 4; j++) {
          const Vec<float, Rows> old = widen<T, Rows>(load<T, Rows>(c + (first + j) * step * ldc));
          values[j] = __builtin_elementwise_fma(Vec<float, Rows>(beta), old, values[j]);
        }
      }
#pragma unroll
      for (int j = 0; j < 4; j++) store<T, Rows>(d + (first + j) * step * ldd, values[j]);
    }
  }
};

// Calls `write` with an Output of the problem's output type.
template <class Input, class Write>
GEMM_INLINE void with_output(const Problem& p, int row, int column, Write write) {
  if (std::is_same_v<Input, float> || p.output == Type::f32)
    write(Output<float>(p, row, column));
  else
    write(Output<Input>(p, row, column));
}

}  // namespace tiled_gemm
