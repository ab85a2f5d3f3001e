// What the interfaces of all kernels share.
#pragma once

#ifndef __CUDA__  // the benchmark supplies these names for NVIDIA
#include <hip/hip_runtime_api.h>
#endif

#include <cstddef>
#include <cstdint>

namespace tiled {

enum class Type { f32, f16, bf16, f64, i8, i32 };

constexpr int size_of(Type type) {
  return type == Type::f64 ? 8 : type == Type::i8 ? 1 : type == Type::f16 || type == Type::bf16 ? 2 : 4;
}

// Four dimensions in device memory. Strides are in elements.
struct Tensor {
  void* data;
  int64_t strides[4];
};

// Where kernels run. The same call with the same `multiprocessors` and `scratch_bytes` gives the same bits.
struct Queue {
  hipStream_t stream;
  int multiprocessors;      // to fill: the device's compute units, or on RDNA its workgroup processors
  void* scratch = nullptr;  // device memory, aligned to 16 bytes, that nothing else uses until the kernels have run
  size_t scratch_bytes = 0;
};

}  // namespace tiled
