#include <rocblas/rocblas.h>
#include <unistd.h>

#include "fixes.h"
#include "matrix.h"

rocblas_handle handle;

// Vectors of more than 1,024 elements get a workgroup each. A stride of 0 gives every product the same ones.
void dot_of_a_long_batch() {
  int n = 1025, batch = long_batch();
  auto x = random_matrix<float>(n, 1), y = random_matrix<float>(n, 1);
  OnGpu<float> dx(x), dy(y);
  std::vector<float> got(batch);
  CHECK(rocblas_sdot_strided_batched(handle, n, dx.data, 1, 0, dy.data, 1, 0, batch, got.data()));
  expect_near("dot of a long batch", got, std::vector(batch, product(x, y, 1, 1, n)[0]));
}

// There are fewer right-hand sides than rows, so some threads only load the triangle.
void trsm_of_a_long_batch() {
  constexpr int m = 4, n = 2;
  int batch = long_batch();
  auto diagonal = [](size_t matrix) { return float(1 << matrix % 3); };
  OnGpu<float> a(
      generate<float>(m * m * batch, [&](size_t i) { return i % (m * m) % (m + 1) ? 0 : diagonal(i / (m * m)); }));
  OnGpu<float> b(std::vector<float>(m * n * batch, 8));
  float one = 1;
  CHECK(rocblas_strsm_strided_batched(handle, rocblas_side_left, rocblas_fill_lower, rocblas_operation_none,
                                      rocblas_diagonal_non_unit, m, n, &one, a.data, m, m * m, b.data, m, m * n,
                                      batch));
  expect("trsm of a long batch", b.count, [&, x = b.read()](size_t i) { return x[i] == 8 / diagonal(i / (m * n)); });
}

constexpr int64_t wide = int64_t{1} << 31;  // an increment that needs 64 bits

void axpy_with_a_wide_increment() {
  int batch = long_batch();
  OnGpu<float> x(std::vector<float>{1});
  AtPageEnd<float> y(std::vector<float>(batch, 2));
  float alpha = 3;
  CHECK(rocblas_saxpy_strided_batched_64(handle, 1, &alpha, x.data, wide, 0, y.data, 1, 1, batch));
  expect_near("axpy_64", y.read(), std::vector(batch, 5));
}

void dot_with_a_wide_increment() {
  _Float16 *x, ends[] = {2, 3}, got;
  if (hipMalloc(&x, (wide + 1) * sizeof *x)) {
    std::puts("dot_64 is not tested, since it needs 4 GiB");
    (void)hipGetLastError();
    return;
  }
  for (int i : {0, 1}) CHECK(hipMemcpy(x + i * wide, ends + i, sizeof *x, hipMemcpyHostToDevice));
  OnGpu<_Float16> y(std::vector<_Float16>{5, 7});
  auto as_half = [](_Float16* values) { return reinterpret_cast<rocblas_half*>(values); };
  CHECK(rocblas_hdot_64(handle, 2, as_half(x), -wide, as_half(y.data), 1, as_half(&got)));
  expect_near("dot_64", std::vector{got}, std::vector{3 * 5 + 2 * 7});
  CHECK(hipFree(x));
}

void log_on_a_full_disk() {
  setenv("ROCBLAS_LAYER", "1", 1);
  setenv("ROCBLAS_LOG_TRACE_PATH", "/dev/full", 1);
  alarm(60);  // the fault is a hang
  rocblas_handle logged;
  CHECK(rocblas_create_handle(&logged));
  OnGpu<float> x(std::vector<float>{3});
  float two = 2;
  CHECK(rocblas_sscal(logged, 1, &two, x.data, 1));
  CHECK(rocblas_destroy_handle(logged));
  alarm(0);
  expect_near("scal with a log on a full disk", x.read(), std::vector{6});
}

int main(int argc, char** argv) {
  CHECK(rocblas_create_handle(&handle));
  return run_cases(argc, argv,
                   {CASE(dot_of_a_long_batch), CASE(trsm_of_a_long_batch), CASE(axpy_with_a_wide_increment),
                    CASE(dot_with_a_wide_increment), CASE(log_on_a_full_disk)});
}
