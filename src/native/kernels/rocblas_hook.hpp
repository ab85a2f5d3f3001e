// What the patched rocblas_gemm_source_solution_64 calls. One file of rocBLAS includes this.
#pragma once

#include <cstdlib>
#include <optional>
#include <string_view>
#include <type_traits>

#include "gemm.hpp"
#include "handle.hpp"

namespace tiled_gemm {

template <class T>
constexpr std::optional<Type> type_of = std::nullopt;
template <>
inline constexpr std::optional<Type> type_of<float> = Type::f32;
template <>
inline constexpr std::optional<Type> type_of<rocblas_half> = Type::f16;
template <>
inline constexpr std::optional<Type> type_of<rocblas_bfloat16> = Type::bf16;

template <class T>
using Element = std::remove_cv_t<std::remove_pointer_t<T>>;

inline bool is_enabled() {
  static const char* const value = std::getenv("ROCBLAS_TILED_GEMM");
  static const bool enabled = !value || std::string_view(value) != "0";
  return enabled;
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
    if (is_enabled()) {
      const Problem problem{*type_of<Element<In>>,
                            *type_of<Element<D>>,
                            op_a != rocblas_operation_none,
                            op_b != rocblas_operation_none,
                            std::is_pointer_v<In>,
                            m,
                            n,
                            k,
                            batches,
                            float(alpha),
                            float(beta),
                            {a, offset_a, lda, stride_a},
                            {b, offset_b, ldb, stride_b},
                            {c, offset_c, ldc, stride_c},
                            {d, offset_d, ldd, stride_d}};
      const hipError_t error = launch(problem, multiprocessors(handle->getDevice()), handle->get_stream());
      return error == hipSuccess ? rocblas_status_success
                                 : rocblas_internal_convert_hip_to_rocblas_status_and_log(error);
    }
  }
  return std::nullopt;
}

}  // namespace tiled_gemm
