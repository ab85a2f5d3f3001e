// C = A * B with rocBLAS, compared with the CPU's product. Matrices are stored column by column.
#include "../common.h"
#include <rocblas/rocblas.h>
#include <vector>

#define CHECK_BLAS(call) CHECK_WITH(rocblas_status_to_string, call)

constexpr int n = 128, bytes = n * n * sizeof(float);

float *copy_to_gpu(const std::vector<float> &matrix) {
  float *copy;
  CHECK(hipMalloc(&copy, bytes));
  CHECK(hipMemcpy(copy, matrix.data(), bytes, hipMemcpyHostToDevice));
  return copy;
}

int main() {
  hipDeviceProp_t gpu = first_gpu();
  std::vector<float> a(n * n), b(n * n), c(n * n);
  for (int i = 0; i < n * n; i++) a[i] = i % 7, b[i] = i % 5;  // small whole numbers, so the sums are exact
  float *gpu_a = copy_to_gpu(a), *gpu_b = copy_to_gpu(b), *gpu_c = copy_to_gpu(c), one = 1, zero = 0;

  rocblas_handle handle;
  CHECK_BLAS(rocblas_create_handle(&handle));
  CHECK_BLAS(rocblas_sgemm(handle, rocblas_operation_none, rocblas_operation_none, n, n, n, &one, gpu_a, n, gpu_b, n,
                           &zero, gpu_c, n));
  CHECK(hipMemcpy(c.data(), gpu_c, bytes, hipMemcpyDeviceToHost));
  CHECK_BLAS(rocblas_destroy_handle(handle));
  for (float *matrix : {gpu_a, gpu_b, gpu_c}) CHECK(hipFree(matrix));

  int wrong = 0;
  for (int row = 0; row < n; row++)
    for (int column = 0; column < n; column++) {
      float sum = 0;
      for (int k = 0; k < n; k++) sum += a[row + k * n] * b[k + column * n];
      wrong += c[row + column * n] != sum;
    }
  return report("A rocBLAS product", gpu, wrong);
}
