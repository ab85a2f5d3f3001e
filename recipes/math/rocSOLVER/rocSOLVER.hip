// Solves by LU, Cholesky and QR, at a size that has kernels of its own and at one that does not.
#include <rocsolver/rocsolver.h>

#include "matrix.h"

template <class Solve>
void solve(const std::string& name, int n, Solve solve) {
  constexpr int columns = 3;
  auto a = dominant_matrix<double>(n), b = random_matrix<double>(n, columns);
  for (int i = 0; i < n * n; i++) a[i] = a[i / n + i % n * n];  // symmetric, and so positive definite
  OnGpu<double> da(a), x(b);
  OnGpu<int> info(1);
  CHECK(solve(columns, da.data, x.data, info.data));
  CHECK(info.read()[0]);
  expect_near(name + " " + std::to_string(n), product(a, x.read(), n, columns, n), b, 1e-10);
}

int main() {
  rocblas_handle handle;
  CHECK(rocblas_create_handle(&handle));
  for (int n : {12, 140}) {
    OnGpu<int> pivots(n);
    solve("gesv", n, [&](int columns, double* a, double* b, int* info) {
      return rocsolver_dgesv(handle, n, columns, a, n, pivots.data, b, n, info);
    });
    solve("posv", n, [&](int columns, double* a, double* b, int* info) {
      return rocsolver_dposv(handle, rocblas_fill_lower, n, columns, a, n, b, n, info);
    });
    solve("gels", n, [&](int columns, double* a, double* b, int* info) {
      return rocsolver_dgels(handle, rocblas_operation_none, n, n, columns, a, n, b, n, info);
    });
  }
  return failures != 0;
}
