// What the patched rocblas_gemm_source_solution_64 calls. One file of rocBLAS includes this.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "gemm.hpp"
#include "handle.hpp"

namespace tiled {

template <class T>
constexpr std::optional<Type> type_of = std::nullopt;
template <>
inline constexpr std::optional<Type> type_of<float> = Type::f32;
template <>
inline constexpr std::optional<Type> type_of<rocblas_half> = Type::f16;
template <>
inline constexpr std::optional<Type> type_of<rocblas_bfloat16> = Type::bf16;
template <>
inline constexpr std::optional<Type> type_of<double> = Type::f64;
template <>
inline constexpr std::optional<Type> type_of<int8_t> = Type::i8;
template <>
inline constexpr std::optional<Type> type_of<int32_t> = Type::i32;

template <class T>
using Element = std::remove_cv_t<std::remove_pointer_t<T>>;

inline bool is_enabled() {
  static const char* const value = std::getenv("ROCBLAS_TILED_GEMM");
  static const bool enabled = !value || std::string_view(value) != "0";
  return enabled;
}

inline int multiprocessors(int device) {
  static const std::vector<int> counts = [] {
    int devices = 0;
    (void)hipGetDeviceCount(&devices);
    std::vector<int> counts(devices, 1);
    for (int i = 0; i < devices; i++) (void)hipDeviceGetAttribute(&counts[i], hipDeviceAttributeMultiprocessorCount, i);
    return counts;
  }();
  return counts.at(device);
}

// The bytes of the handle's workspace that a product may take now. The workspace never grows for one.
inline size_t usable_workspace(rocblas_handle handle) {
  if (handle->is_device_memory_size_query()) return 0;
  // A workspace from rocblas_set_workspace is the caller's to keep alive and apart. rocBLAS's own may move while a
  // graph still points to it, and programs switch a handle's stream without waiting, so it serves only one stream.
  if (rocblas_is_managing_device_memory(handle) || rocblas_is_user_managing_device_memory(handle)) {
    hipStreamCaptureStatus capture;
    if (hipStreamIsCapturing(handle->get_stream(), &capture) != hipSuccess || capture != hipStreamCaptureStatusNone)
      return 0;
    if (!handle->tiled_gemm_stream) handle->tiled_gemm_stream = handle->get_stream();
    if (*handle->tiled_gemm_stream != handle->get_stream()) return 0;
  }
  return handle->get_available_workspace() / 256 * 256;  // rocBLAS rounds a request up
}

inline rocblas_status multiply(rocblas_handle handle, const Product& product) {
  Queue queue{handle->get_stream(), multiprocessors(handle->getDevice())};
  hipError_t error;
  const size_t wanted = scratch_bytes(product, queue.multiprocessors);
  if (const size_t bytes = wanted ? std::min(wanted, usable_workspace(handle)) : 0) {
    auto workspace = handle->device_malloc(bytes);
    if (workspace && workspace[0]) queue.scratch = workspace[0], queue.scratch_bytes = bytes;
    error = multiply(product, queue);
  } else {
    error = multiply(product, queue);
  }
  return error == hipSuccess ? rocblas_status_success : rocblas_internal_convert_hip_to_rocblas_status_and_log(error);
}

// The product's status, or nothing if it is left to rocBLAS's own kernels. In, C and D are elements, or for a
// batched call pointers to them.
template <class Scalar, class In, class C, class D>
std::optional<rocblas_status> try_product(rocblas_handle handle, rocblas_operation op_a, rocblas_operation op_b,
                                          int64_t m, int64_t n, int64_t k, Scalar alpha,           //
                                          In* a, int64_t lda, int64_t stride_a, int64_t offset_a,  //
                                          In* b, int64_t ldb, int64_t stride_b, int64_t offset_b,  //
                                          Scalar beta,                                             //
                                          C* c, int64_t ldc, int64_t stride_c, int64_t offset_c,   //
                                          D* d, int64_t ldd, int64_t stride_d, int64_t offset_d, int batches) {
  if constexpr (type_of<Element<In>>.has_value()) {
    constexpr bool kPointers = std::is_pointer_v<In>;
    if (is_enabled())
      return multiply(handle, {*type_of<Element<In>>,
                               *type_of<Element<D>>,
                               op_a != rocblas_operation_none,
                               op_b != rocblas_operation_none,
                               m,
                               n,
                               k,
                               batches,
                               double(alpha),
                               double(beta),
                               {a, kPointers, offset_a, lda, stride_a},
                               {b, kPointers, offset_b, ldb, stride_b},
                               {c, kPointers, offset_c, ldc, stride_c},
                               {d, kPointers, offset_d, ldd, stride_d}});
  }
  return std::nullopt;
}

}  // namespace tiled
