#include <hipsparse/hipsparse.h>

#include "matrix.h"

int main() {
  constexpr int m = 200, k = 150;
  hipsparseHandle_t handle;
  hipsparseMatDescr_t general;
  CHECK(hipsparseCreate(&handle));
  CHECK(hipsparseCreateMatDescr(&general));
  Sparse a(m, k);
  auto x = random_matrix<double>(k, 1);
  OnGpu<double> values(a.values), dx(x), y(m);
  OnGpu<int> starts(a.starts), columns(a.columns);
  double one = 1, zero = 0;
  CHECK(hipsparseDcsrmv(handle, HIPSPARSE_OPERATION_NON_TRANSPOSE, m, k, values.count, &one, general, values.data,
                        starts.data, columns.data, dx.data, &zero, y.data));
  expect_near("csrmv", y.read(), product(a.dense, x, m, 1, k));
  return failures != 0;
}
