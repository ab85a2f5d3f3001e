// A sparse matrix times a vector, and times a dense matrix.
#include <rocsparse/rocsparse.h>

#include "matrix.h"

int main() {
  constexpr int m = 500, n = 20, k = 300;
  rocsparse_handle handle;
  rocsparse_mat_descr general;
  CHECK(rocsparse_create_handle(&handle));
  CHECK(rocsparse_create_mat_descr(&general));
  Sparse a(m, k);
  auto b = random_matrix<double>(k, n);
  OnGpu<double> values(a.values), db(b), y(m), c(std::vector<double>(m * n));
  OnGpu<int> starts(a.starts), columns(a.columns);
  double one = 1, zero = 0;
  CHECK(rocsparse_dcsrmv(handle, rocsparse_operation_none, m, k, values.count, &one, general, values.data, starts.data,
                         columns.data, nullptr, db.data, &zero, y.data));
  expect_near("csrmv", y.read(), product(a.dense, b, m, 1, k));
  CHECK(rocsparse_dcsrmm(handle, rocsparse_operation_none, rocsparse_operation_none, m, n, k, values.count, &one,
                         general, values.data, starts.data, columns.data, db.data, k, &zero, c.data, m));
  expect_near("csrmm", c.read(), product(a.dense, b, m, n, k));
  return failures != 0;
}
