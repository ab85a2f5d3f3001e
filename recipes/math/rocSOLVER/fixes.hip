#include <rocsolver/rocsolver.h>

#include "fixes.h"
#include "matrix.h"

rocblas_handle handle;

// Multiplies the factors of a symmetric matrix together again. An upper factor is a lower one, counted from the end.
std::vector<double> from_factors(rocblas_fill fill, int n, const double* factors, const int* pivots) {
  auto place = [&](int i) { return fill == rocblas_fill_lower ? i : n - 1 - i; };
  auto factor = [&](int i, int j) { return factors[place(std::max(i, j)) + place(std::min(i, j)) * n]; };
  std::vector<double> result(n * n);
  auto a = [&](int i, int j) -> double& { return result[place(i) + place(j) * n]; };
  for (int last = n - 1, first; last >= 0; last = first - 1) {
    int pivot = pivots[place(last)];
    first = pivot > 0 ? last : last - 1;
    if (first < 0 || std::abs(pivot) > n || pivot == 0) return result;
    auto column = [&](int i, int p) { return i > last ? factor(i, p) : double(i == p); };
    for (int p = first; p <= last; p++)
      for (int q = first; q <= last; q++)
        for (int j = first; j < n; j++) {
          double scale = factor(p, q) * column(j, q);
          for (int i = first; i < n; i++) a(i, j) += column(i, p) * scale;
        }
    int other = place(std::abs(pivot) - 1);
    for (int i = first; i < n; i++) std::swap(a(last, i), a(other, i));
    for (int i = first; i < n; i++) std::swap(a(i, last), a(i, other));
  }
  return result;
}

// With `exact_workspace`, rocSOLVER gets no more memory than it asks for.
void factor_symmetric(const std::string& name, decltype(rocsolver_dsytrf_strided_batched) factorize, int n, int batch,
                      bool exact_workspace = false) {
  for (auto fill : {rocblas_fill_lower, rocblas_fill_upper}) {
    auto a = generate<double>(n * n, [](size_t) { return random_word() / 0x1p31 - 1; });
    for (int i = 0; i < n * n; i++) a[i] = a[i / n + i % n * n];
    OnGpu<double> factors(generate<double>(n * n * batch, [&](size_t i) { return a[i % (n * n)]; }));
    OnGpu<int> pivots(n * batch), info(batch);
    auto run = [&] { return factorize(handle, fill, n, factors.data, n, n * n, pivots.data, n, info.data, batch); };
    size_t size;
    CHECK(rocblas_start_device_memory_size_query(handle));
    run();
    CHECK(rocblas_stop_device_memory_size_query(handle, &size));
    OnGpu<char> workspace(size);
    if (exact_workspace) CHECK(rocblas_set_workspace(handle, workspace.data, size));
    CHECK(run());
    int last = batch - 1;
    expect_near(name + (fill == rocblas_fill_lower ? " lower" : " upper"),
                from_factors(fill, n, &factors.read()[last * n * n], &pivots.read()[last * n]), a, 1e-9);
    if (exact_workspace) CHECK(rocblas_set_workspace(handle, nullptr, 0));
  }
}

void symmetric_pivots() {
  factor_symmetric("sytf2", rocsolver_dsytf2_strided_batched, 100, 1);
  factor_symmetric("sytrf", rocsolver_dsytrf_strided_batched, 260, 1);
}

void symmetric_workspace() { factor_symmetric("batched sytrf", rocsolver_dsytrf_strided_batched, 130, 2, true); }

// The matrix is [3 0; 4 5], whose singular values are the roots of 45 and 5.
void lower_bidiagonal() {
  AtPageEnd<double> diagonal({3, 5}), below(std::vector{4.0});
  OnGpu<int> info(1);
  CHECK(rocsolver_dbdsqr(handle, rocblas_fill_lower, 2, 0, 0, 0, diagonal.data, below.data, nullptr, 1, nullptr, 1,
                         nullptr, 1, info.data));
  expect_near("bdsqr", diagonal.read(), std::vector{std::sqrt(45), std::sqrt(5)}, 1e-12);
}

// A workgroup factors 16 matrices at most. Each is [1 2; 4 4].
void many_small_matrices() {
  int batch = 16 * long_batch();
  auto repeated = [&](std::vector<float> a) { return generate<float>(4 * batch, [&](size_t i) { return a[i % 4]; }); };
  OnGpu<float> pivoted(repeated({1, 4, 2, 4})), plain(repeated({1, 4, 2, 4}));
  OnGpu<int> pivots(2 * batch), info(batch);
  CHECK(rocsolver_sgetf2_strided_batched(handle, 2, 2, pivoted.data, 2, 4, pivots.data, 2, info.data, batch));
  expect_near("getf2 of a long batch", pivoted.read(), repeated({4, 0.25, 4, 1}));
  CHECK(rocsolver_sgetf2_npvt_strided_batched(handle, 2, 2, plain.data, 2, 4, info.data, batch));
  expect_near("getf2_npvt of a long batch", plain.read(), repeated({1, 4, 2, -4}));
}

// The columns of `vectors` must be orthonormal eigenvectors of `a`.
void expect_eigenvectors(const std::string& name, int n, const std::vector<double>& a,
                         const std::vector<double>& values, const std::vector<double>& vectors) {
  int count = vectors.size() / n;
  expect_near(name + " vectors", product(a, vectors, n, count, n),
              generate<double>(n * count, [&](size_t i) { return vectors[i] * values[i / n]; }), 1e-9);
  auto transposed = generate<double>(n * count, [&](size_t i) { return vectors[i / count + i % count * n]; });
  expect_near(name + " orthonormality", product(transposed, vectors, count, count, n),
              generate<double>(count * count, [&](size_t i) { return i / count == i % count; }), 1e-9);
}

// Returns the eigenvalues from the index `first` to `last`, which count from 1.
std::vector<double> some_eigenvalues(bool divide, int n, const std::vector<double>& a, int first, int last) {
  int count = last - first + 1;
  OnGpu<double> matrix(a), values(n), vectors(n * count);
  OnGpu<int> found(1), failed(n), info(1);
  if (divide)
    CHECK(rocsolver_dsyevdx(handle, rocblas_evect_original, rocblas_erange_index, rocblas_fill_lower, n, matrix.data, n,
                            0, 0, first, last, found.data, values.data, vectors.data, n, info.data));
  else
    CHECK(rocsolver_dsyevx(handle, rocblas_evect_original, rocblas_erange_index, rocblas_fill_lower, n, matrix.data, n,
                           0, 0, first, last, 0, found.data, values.data, vectors.data, n, failed.data, info.data));
  std::string name = divide ? "syevdx" : "syevx";
  expect_near(name + " count", found.read(), std::vector{count});
  expect_eigenvectors(name, n, a, values.read(), vectors.read());
  return values.read();
}

// Each range begins or ends inside a group of equal values.
void repeated_values() {
  int n = 16;
  auto steps = generate<double>(n * n, [&](size_t i) { return i % (n + 1) ? 0 : i / n % 4; });
  for (bool divide : {false, true}) {
    expect_near("the start of a group", some_eigenvalues(divide, n, steps, 4, 6), std::vector{0, 1, 1}, 1e-12);
    expect_near("the end of a group", some_eigenvalues(divide, n, steps, 7, 8), std::vector{1, 1}, 1e-12);
    expect_near("a zero matrix", some_eigenvalues(divide, n, std::vector<double>(n * n), 2, 3), std::vector{0, 0},
                1e-12);
  }
  OnGpu<double> diagonal({2, 5, 2, 2}), above({0, 0, 0}), values(4);
  OnGpu<int> found(1), info(1);
  CHECK(rocsolver_dbdsvdx(handle, rocblas_fill_upper, rocblas_svect_none, rocblas_srange_index, 4, diagonal.data,
                          above.data, 0, 0, 1, 2, found.data, values.data, nullptr, 1, nullptr, info.data));
  expect_near("bdsvdx count", found.read(), std::vector{2});
  expect_near("bdsvdx", values.read(), std::vector{5, 2}, 1e-12);
}

// A matrix of odd size, which does not split. Its vectors' norms are summed by several waves.
void merged_vectors() {
  int n = 17;
  auto a = random_matrix<double>(n, n);
  for (int i = 0; i < n * n; i++) a[i] = a[i / n + i % n * n];
  some_eigenvalues(true, n, a, 1, n);
}

// A workgroup merges every eighth split block, which here are the first and the last. Their halves are alike, and
// deflate.
void split_blocks() {
  int first = 40, n = first + 7 + first;
  std::vector<double> diagonal(n, 2), below(n - 1, -1), a(n * n);
  std::fill_n(&below[first - 1], 8, 0);
  for (int i = 0; i < n; i++) a[i * (n + 1)] = 2;
  for (int i = 0; i < n - 1; i++) a[i * (n + 1) + 1] = a[i * (n + 1) + n] = below[i];
  OnGpu<double> values(diagonal), rest(below), vectors(n * n);
  OnGpu<int> info(1);
  CHECK(rocsolver_dstedc(handle, rocblas_evect_tridiagonal, n, values.data, rest.data, vectors.data, n, info.data));
  expect_eigenvectors("stedc", n, a, values.read(), vectors.read());
}

int main(int argc, char** argv) {
  CHECK(rocblas_create_handle(&handle));
  return run_cases(argc, argv,
                   {CASE(symmetric_pivots), CASE(symmetric_workspace), CASE(lower_bidiagonal),
                    CASE(many_small_matrices), CASE(repeated_values), CASE(merged_vectors), CASE(split_blocks)});
}
