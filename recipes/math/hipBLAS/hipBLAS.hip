#include <hipblas/hipblas.h>

#include "matrix.h"

int main() {
  constexpr int m = 100, n = 40, k = 70;
  hipblasHandle_t handle;
  CHECK(hipblasCreate(&handle));
  auto a = random_matrix<float>(m, k), b = random_matrix<float>(k, n);
  OnGpu<float> da(a), db(b), dc(m * n);
  float one = 1, zero = 0;
  CHECK(hipblasSgemm(handle, HIPBLAS_OP_N, HIPBLAS_OP_N, m, n, k, &one, da.data, m, db.data, k, &zero, dc.data, m));
  expect_near("sgemm", dc.read(), product(a, b, m, n, k));
  return failures != 0;
}
