// A function of each level of BLAS, and matrix products of three types.
#include <rocblas/rocblas.h>

#include "matrix.h"

constexpr int m = 150, n = 70, k = 90;
rocblas_handle handle;

template <class T, class Sum>
void gemm(const char* name, rocblas_datatype type, rocblas_datatype sum_type) {
  auto a = random_matrix<T>(m, k), b = random_matrix<T>(k, n);
  OnGpu<T> da(a), db(b), dc(m * n);
  Sum one = 1, zero = 0;
  CHECK(rocblas_gemm_ex(handle, rocblas_operation_none, rocblas_operation_none, m, n, k, &one, da.data, type, m,
                        db.data, type, k, &zero, dc.data, type, m, dc.data, type, m, sum_type,
                        rocblas_gemm_algo_standard, 0, 0));
  expect_near(name, dc.read(), product(a, b, m, n, k));
}

int main() {
  CHECK(rocblas_create_handle(&handle));
  float one = 1, zero = 0, dot;
  auto a = random_matrix<float>(m, k), x = random_matrix<float>(k, 1);
  OnGpu<float> da(a), dx(x), dy(m);

  CHECK(rocblas_sdot(handle, m * k, da.data, 1, da.data, 1, &dot));
  expect_near("dot", std::vector{dot}, product(a, a, 1, 1, m * k));
  CHECK(rocblas_sgemv(handle, rocblas_operation_none, m, k, &one, da.data, m, dx.data, 1, &zero, dy.data, 1));
  expect_near("gemv", dy.read(), product(a, x, m, 1, k));

  gemm<_Float16, float>("hgemm", rocblas_datatype_f16_r, rocblas_datatype_f32_r);
  gemm<float, float>("sgemm", rocblas_datatype_f32_r, rocblas_datatype_f32_r);
  gemm<double, double>("dgemm", rocblas_datatype_f64_r, rocblas_datatype_f64_r);

  auto lower = dominant_matrix<float>(m), b = random_matrix<float>(m, n);
  for (int i = 0; i < m * m; i++) lower[i] *= i % m >= i / m;
  OnGpu<float> dlower(lower), db(b);
  CHECK(rocblas_strsm(handle, rocblas_side_left, rocblas_fill_lower, rocblas_operation_none, rocblas_diagonal_non_unit,
                      m, n, &one, dlower.data, m, db.data, m));
  expect_near("trsm", product(lower, db.read(), m, n, m), b, 1e-4);
  return failures != 0;
}
