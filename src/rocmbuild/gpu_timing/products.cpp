// Times rocBLAS's matrix products with fp32 sums. A work is: product TYPE LAYOUT M N K BATCHES.
#include <rocblas/rocblas.h>

#include <string>

#include "timing.hpp"

static void check(rocblas_status status) {
  require(status == rocblas_status_success, rocblas_status_to_string(status));
}

float time_work(std::istream& words, int /*multiprocessors*/) {
  static rocblas_handle handle;
  if (!handle) check(rocblas_create_handle(&handle));
  std::string kind, name;
  char op_a, op_b;
  int64_t m, n, k, batches;
  words >> kind >> name >> op_a >> op_b >> m >> n >> k >> batches;
  const auto type = name == "f32"   ? rocblas_datatype_f32_r
                    : name == "f16" ? rocblas_datatype_f16_r
                                    : rocblas_datatype_bf16_r;
  const auto operation = [](char letter) {
    return letter == 'T' ? rocblas_operation_transpose : rocblas_operation_none;
  };
  const size_t size = (name == "f32" ? 4 : 2) * batches;
  void *a = random_memory(m * k * size), *b = random_memory(k * n * size), *d = random_memory(m * n * size);
  const float one = 1, zero = 0;
  const float taken = milliseconds([&] {
    check(rocblas_gemm_strided_batched_ex(handle, operation(op_a), operation(op_b), m, n, k, &one, a, type,
                                          op_a == 'T' ? k : m, m * k, b, type, op_b == 'T' ? n : k, k * n, &zero, d,
                                          type, m, m * n, d, type, m, m * n, batches, rocblas_datatype_f32_r,
                                          rocblas_gemm_algo_standard, 0, 0));
  });
  for (void* matrix : {a, b, d}) check(hipFree(matrix));
  return taken;
}
