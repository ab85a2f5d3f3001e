// Calls whose trace, bench and profile logs are in logs.txt. Unpatched rocBLAS writes the same lines.
#include <rocblas/rocblas.h>

#include "expect.h"

int main() {
  rocblas_handle handle;
  CHECK(rocblas_create_handle(&handle));
  OnGpu<float> a(std::vector<float>(64)), c(std::vector<float>(64));
  float half = 0.5, one = 1;
  for (int n : {3, 3, 4}) CHECK(rocblas_sscal(handle, n, &half, a.data, 1));
  rocblas_float_complex z{1, -2};
  CHECK(rocblas_cscal_64(handle, 2, &z, (rocblas_float_complex*)a.data, 2));
  CHECK(rocblas_set_atomics_mode(handle, rocblas_atomics_not_allowed));
  auto f32 = rocblas_datatype_f32_r;
  for (auto trans : {rocblas_operation_none, rocblas_operation_transpose})
    CHECK(rocblas_gemm_ex(handle, trans, trans, 2, 3, 4, &half, a.data, f32, 4, a.data, f32, 4, &one, c.data, f32, 2,
                          c.data, f32, 2, f32, rocblas_gemm_algo_standard, 0, 0));
  CHECK(hipDeviceSynchronize());
  return rocblas_destroy_handle(handle);
}
