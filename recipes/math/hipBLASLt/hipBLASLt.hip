#include <hipblaslt/hipblaslt.h>

#include "matrix.h"

hipblasLtMatrixLayout_t halves(int rows, int columns) {
  hipblasLtMatrixLayout_t layout;
  CHECK(hipblasLtMatrixLayoutCreate(&layout, HIP_R_16F, rows, columns, rows));
  return layout;
}

int main() {
  constexpr int m = 128, n = 64, k = 96;
  hipblasLtHandle_t handle;
  hipblasLtMatmulDesc_t operation;
  CHECK(hipblasLtCreate(&handle));
  CHECK(hipblasLtMatmulDescCreate(&operation, HIPBLAS_COMPUTE_32F, HIP_R_32F));
  auto a = random_matrix<_Float16>(m, k), b = random_matrix<_Float16>(k, n);
  OnGpu<_Float16> da(a), db(b), dc(m * n);
  OnGpu<char> space(32 << 20);
  float one = 1, zero = 0;
  CHECK(hipblasLtMatmul(handle, operation, &one, da.data, halves(m, k), db.data, halves(k, n), &zero, dc.data,
                        halves(m, n), dc.data, halves(m, n), nullptr, space.data, space.count, nullptr));
  expect_near("matmul", dc.read(), product(a, b, m, n, k));
  return failures != 0;
}
