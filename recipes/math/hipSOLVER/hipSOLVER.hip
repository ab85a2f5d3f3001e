#include <hipsolver/hipsolver.h>

#include "matrix.h"

int main() {
  constexpr int n = 40;
  hipsolverHandle_t handle;
  CHECK(hipsolverCreate(&handle));
  auto a = dominant_matrix<double>(n), b = random_matrix<double>(n, 1);
  OnGpu<double> da(a), x(b);
  OnGpu<int> pivots(n), info(1);
  CHECK(hipsolverDgetrf(handle, n, n, da.data, n, nullptr, 0, pivots.data, info.data));
  CHECK(hipsolverDgetrs(handle, HIPSOLVER_OP_N, n, 1, da.data, n, pivots.data, x.data, n, nullptr, 0, info.data));
  expect_near("getrs", product(a, x.read(), n, 1, n), b, 1e-10);
  return failures != 0;
}
