// Turns 4-bit or 8-bit codes back into numbers. A code selects an entry of a table, and each block has a scale.
#include <hip/hip_runtime.h>

#include <cstdint>

namespace {

constexpr int threads = 256, per_thread = 8, per_group = threads * per_thread;

template <typename T>
__global__ void dequantise(const uint8_t* codes, const float* table, const float* scales, T* out, int64_t count,
                           int bits, int log2_block) {
  int64_t at = int64_t{blockIdx.x} * per_group + threadIdx.x;
  for (int step = 0; step < per_thread && at < count; ++step, at += threads) {
    // The first of a byte's two codes is in its upper half.
    const int code = bits == 8 ? codes[at] : (codes[at >> 1] >> (at & 1 ? 0 : 4)) & 15;
    out[at] = static_cast<T>(table[code] * scales[at >> log2_block]);
  }
}

}  // namespace

// Each returns an error's text, or null.
#define EXPORT(name, T)                                                                                           \
  extern "C" const char* dequantise_##name(const uint8_t* codes, const float* table, const float* scales, T* out, \
                                           int64_t count, int bits, int log2_block, hipStream_t stream) {         \
    void* arguments[] = {&codes, &table, &scales, &out, &count, &bits, &log2_block};                              \
    const dim3 groups((count + per_group - 1) / per_group);                                                       \
    const auto kernel = reinterpret_cast<const void*>(dequantise<T>);                                             \
    const hipError_t error = hipLaunchKernel(kernel, groups, threads, arguments, 0, stream);                      \
    return error == hipSuccess ? nullptr : hipGetErrorString(error);                                              \
  }

EXPORT(float32, float)
EXPORT(float16, _Float16)
EXPORT(bfloat16, __bf16)
