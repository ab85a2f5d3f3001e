#include <rocsparse/rocsparse.h>

#include <complex>

#include "fixes.h"
#include "matrix.h"

using Complex = std::complex<double>;
constexpr auto plain = rocsparse_operation_none;
constexpr auto by_rows = rocsparse_direction_row, by_columns = rocsparse_direction_column;
constexpr auto force = rocsparse_analysis_policy_force;
constexpr auto automatic = rocsparse_solve_policy_auto;
constexpr auto zero_based = rocsparse_index_base_zero;
constexpr auto i32 = rocsparse_indextype_i32;
constexpr auto f64 = rocsparse_datatype_f64_r;
constexpr double one = 1, zero = 0;
constexpr size_t ample = 1 << 20;  // bytes of workspace for these small matrices

rocsparse_handle handle;
rocsparse_mat_descr general;

auto* roc(Complex* values) { return reinterpret_cast<rocsparse_double_complex*>(values); }

rocsparse_mat_info new_info() {
  rocsparse_mat_info info;
  CHECK(rocsparse_create_mat_info(&info));
  return info;
}

// A dense matrix, stored as a sparse one that has every block.
template <class T>
struct Blocks {
  int rows, columns, height, width;  // the first two count blocks
  rocsparse_direction direction;
  OnGpu<int> starts, indices;
  AtPageEnd<T> values;

  Blocks(const std::vector<T>& dense, int rows, int columns, int height, int width, rocsparse_direction direction)
      : rows(rows),
        columns(columns),
        height(height),
        width(width),
        direction(direction),
        starts(generate<int>(rows + 1, [&](size_t i) { return i * columns; })),
        indices(generate<int>(rows * columns, [&](size_t i) { return i % columns; })),
        values(generate<T>(dense.size(), [&](size_t i) { return dense[place_in_dense(i)]; })) {}

  size_t place_in_dense(size_t at) const {
    size_t block = at / (height * width), inside = at % (height * width);
    size_t i = direction == by_rows ? inside / width : inside % height;
    size_t j = direction == by_rows ? inside % width : inside / height;
    return block / columns * height + i + (block % columns * width + j) * rows * height;
  }

  std::vector<T> read_dense() const {
    std::vector<T> stored = values.read(), dense(stored.size());
    for (size_t i = 0; i < stored.size(); i++) dense[place_in_dense(i)] = stored[i];
    return dense;
  }
};

struct Csr : Sparse {
  OnGpu<double> gpu_values{values};
  OnGpu<int> gpu_starts{starts}, gpu_columns{columns};
  rocsparse_spmat_descr descr;

  Csr(int m, int n) : Sparse(m, n) {
    CHECK(rocsparse_create_csr_descr(&descr, m, n, values.size(), gpu_starts.data, gpu_columns.data, gpu_values.data,
                                     i32, i32, zero_based, f64));
  }
};

void rectangular_blocks() {
  constexpr int rows = 2, columns = 5, largest = 17;
  for (auto direction : {by_rows, by_columns})
    expect(direction == by_rows ? "gebsrmv by rows" : "gebsrmv by columns", largest * largest, [&](size_t shape) {
      int height = shape / largest + 1, width = shape % largest + 1, m = rows * height, n = columns * width;
      auto dense = random_matrix<double>(m, n), x = random_matrix<double>(n, 1);
      Blocks a(dense, rows, columns, height, width, direction);
      OnGpu<double> dx(x), y(m);
      CHECK(rocsparse_dgebsrmv(handle, direction, plain, rows, columns, rows * columns, &one, general, a.values.data,
                               a.starts.data, a.indices.data, height, width, dx.data, &zero, y.data));
      return y.read() == product(dense, x, m, 1, n);
    });
}

// The mask names the middle one of three rows of blocks. With a beta of 0, what y held there must not count.
void masked_blocks() {
  for (int size : {5, 8}) {
    int n = 3 * size;
    auto dense = random_matrix<float>(n, n), x = random_matrix<float>(n, 1);
    auto masked = [&](size_t i) { return i / size == 1; };
    Blocks a(dense, 3, 3, size, size, by_rows);
    AtPageEnd<int> mask(std::vector{1});
    OnGpu<float> dx(x), y(generate<float>(n, [&](size_t i) { return masked(i) ? NAN : 7; }));
    float alpha = 1, beta = 0;
    CHECK(rocsparse_sbsrxmv(handle, by_rows, plain, 1, 3, 3, 9, &alpha, general, a.values.data, mask.data,
                            a.starts.data, a.starts.data + 1, a.indices.data, size, dx.data, &beta, y.data));
    expect("bsrxmv " + std::to_string(size), n, [&, got = y.read(), right = product(dense, x, n, 1, n)](size_t i) {
      return got[i] == (masked(i) ? right[i] : 7);
    });
  }
}

std::vector<Complex> hermitian_matrix(int n) {
  auto real = dominant_matrix<double>(n), imaginary = random_matrix<double>(n, n);
  return generate<Complex>(n * n, [&](size_t at) {
    size_t mirror = at / n + at % n * n;
    return Complex(real[at] + real[mirror], imaginary[at] - imaginary[mirror]);
  });
}

// The incomplete factor of a dense matrix is its complete one.
void expect_cholesky(const std::string& name, int n, const std::vector<Complex>& a, const std::vector<Complex>& l) {
  expect(name, a.size(), [&](size_t at) {
    size_t i = at % n, j = at / n;
    Complex sum;
    for (size_t k = 0; k <= std::min(i, j); k++) sum += l[i + k * n] * std::conj(l[j + k * n]);
    return std::abs(sum - a[at]) < 1e-9;
  });
}

// The number of blocks in a row and their size choose among the kernels.
constexpr std::pair<int, int> block_shapes[] = {{3, 1}, {3, 3}, {3, 8}, {34, 2}, {3, 9}, {3, 17}, {3, 33}};

void complex_block_cholesky() {
  OnGpu<char> space(ample);
  for (auto direction : {by_rows, by_columns})
    for (auto [count, size] : block_shapes) {
      auto dense = hermitian_matrix(count * size);
      Blocks a(dense, count, count, size, size, direction);
      auto info = new_info();
      CHECK(rocsparse_zbsric0_analysis(handle, direction, count, count * count, general, roc(a.values.data),
                                       a.starts.data, a.indices.data, size, info, force, automatic, space.data));
      CHECK(rocsparse_zbsric0(handle, direction, count, count * count, general, roc(a.values.data), a.starts.data,
                              a.indices.data, size, info, automatic, space.data));
      expect_cholesky("bsric0 " + std::to_string(size), count * size, dense, a.read_dense());
    }
}

void complex_cholesky() {
  constexpr int n = 12;
  OnGpu<char> space(ample);
  auto dense = hermitian_matrix(n);
  Blocks a(dense, n, n, 1, 1, by_rows);
  auto info = new_info();
  CHECK(rocsparse_zcsric0_analysis(handle, n, n * n, general, roc(a.values.data), a.starts.data, a.indices.data, info,
                                   force, automatic, space.data));
  CHECK(rocsparse_zcsric0(handle, n, n * n, general, roc(a.values.data), a.starts.data, a.indices.data, info, automatic,
                          space.data));
  expect_cholesky("csric0", n, dense, a.read_dense());
}

// The lower triangle of `a` times x must be b.
void expect_solution(const std::string& name, const std::vector<Complex>& a, const std::vector<Complex>& x,
                     const std::vector<Complex>& b) {
  expect(name, b.size(), [&](size_t i) {
    Complex sum;
    for (size_t j = 0; j <= i; j++) sum += a[i + j * b.size()] * x[j];
    return std::abs(sum - b[i]) < 1e-9;
  });
}

// B has one or two rows. Their conjugates are the right-hand sides, and the solutions replace them.
void solve_for_one_conjugated_row() {
  constexpr int n = 6;
  constexpr auto adjoint = rocsparse_operation_conjugate_transpose;
  OnGpu<char> space(ample);
  auto dense = hermitian_matrix(n), b = generate<Complex>(2 * n, [](size_t i) { return Complex(i / 2, 1); });
  Blocks a(dense, n, n, 1, 1, by_rows);
  Complex alpha = 1;
  for (int rows : {2, 1}) {
    OnGpu<Complex> x(b);
    auto info = new_info();
    CHECK(rocsparse_zcsrsm_analysis(handle, plain, adjoint, n, rows, n * n, roc(&alpha), general, roc(a.values.data),
                                    a.starts.data, a.indices.data, roc(x.data), 2, info, force, automatic, space.data));
    CHECK(rocsparse_zcsrsm_solve(handle, plain, adjoint, n, rows, n * n, roc(&alpha), general, roc(a.values.data),
                                 a.starts.data, a.indices.data, roc(x.data), 2, info, automatic, space.data));
    auto solution = generate<Complex>(n, [got = x.read()](size_t i) { return got[2 * i]; });
    expect_solution("csrsm " + std::to_string(rows), dense, solution,
                    generate<Complex>(n, [&](size_t i) { return std::conj(b[2 * i]); }));
  }
}

void reused_hybrid_matrix() {
  constexpr int n = 30;
  Csr a(n, n);
  auto x = random_matrix<double>(n, 1);
  OnGpu<double> dx(x), y(n);
  rocsparse_hyb_mat hybrid;
  CHECK(rocsparse_create_hyb_mat(&hybrid));
  for (int width : {2, 0, 2})  // a width of 0 leaves no ELL part
    CHECK(rocsparse_dcsr2hyb(handle, n, n, general, a.gpu_values.data, a.gpu_starts.data, a.gpu_columns.data, hybrid,
                             width, rocsparse_hyb_partition_user));
  CHECK(rocsparse_dhybmv(handle, plain, &one, general, hybrid, dx.data, &zero, y.data));
  expect_near("hybmv", y.read(), product(a.dense, x, n, 1, n));
  CHECK(rocsparse_destroy_hyb_mat(hybrid));
}

void copied_analysis() {
  constexpr int n = 6;
  OnGpu<char> space(ample);
  auto dense = dominant_matrix<double>(n), b = random_matrix<double>(n, 1);
  Blocks a(dense, n, n, 1, 1, by_rows);
  OnGpu<double> db(b), x(std::vector<double>(n, 0));
  auto original = new_info(), copy = new_info();
  CHECK(rocsparse_dcsritsv_analysis(handle, plain, n, n * n, general, a.values.data, a.starts.data, a.indices.data,
                                    original, force, automatic, space.data));
  CHECK(rocsparse_copy_mat_info(copy, original));
  CHECK(rocsparse_destroy_mat_info(original));
  int iterations = 2 * n, pivot;
  CHECK(rocsparse_csritsv_zero_pivot(handle, general, copy, &pivot));
  CHECK(rocsparse_dcsritsv_solve(handle, &iterations, nullptr, nullptr, plain, n, n * n, &one, general, a.values.data,
                                 a.starts.data, a.indices.data, copy, db.data, x.data, automatic, space.data));
  for (int i = 0; i < n * n; i++) dense[i] *= i % n >= i / n;
  expect_near("csritsv", product(dense, x.read(), n, 1, n), b, 1e-9);
  CHECK(rocsparse_destroy_mat_info(copy));
}

rocsparse_const_spmat_descr constant_descr(const Blocks<double>& a) {
  rocsparse_const_spmat_descr descr;
  CHECK(rocsparse_create_const_csr_descr(&descr, a.rows, a.columns, a.values.count, a.starts.data, a.indices.data,
                                         a.values.data, i32, i32, zero_based, f64));
  return descr;
}

void convert(rocsparse_const_spmat_descr source, rocsparse_spmat_descr target) {
  rocsparse_sparse_to_sparse_descr conversion;
  CHECK(rocsparse_create_sparse_to_sparse_descr(&conversion, source, target, rocsparse_sparse_to_sparse_alg_default));
  for (auto stage : {rocsparse_sparse_to_sparse_stage_analysis, rocsparse_sparse_to_sparse_stage_compute}) {
    size_t size;
    CHECK(rocsparse_sparse_to_sparse_buffer_size(handle, conversion, source, target, stage, &size));
    OnGpu<char> space(size);
    CHECK(rocsparse_sparse_to_sparse(handle, conversion, source, target, stage, size, space.data));
  }
}

// A dense matrix has the same values in the same order as CSC, as ELL, and as one block that is stored by columns.
void conversion_of_a_constant_matrix() {
  constexpr int n = 16;
  auto dense = random_matrix<double>(n, n);
  Blocks a(dense, n, n, 1, 1, by_rows);
  auto source = constant_descr(a);
  for (std::string format : {"CSC", "ELL", "BSR"}) {
    OnGpu<int> starts(n + 1), indices(n * n);
    OnGpu<double> values(n * n);
    rocsparse_spmat_descr target;
    if (format == "CSC")
      CHECK(rocsparse_create_csc_descr(&target, n, n, n * n, starts.data, indices.data, values.data, i32, i32,
                                       zero_based, f64));
    else if (format == "ELL")
      CHECK(rocsparse_create_ell_descr(&target, n, n, indices.data, values.data, n, i32, zero_based, f64));
    else
      CHECK(rocsparse_create_bsr_descr(&target, 1, 1, 1, by_columns, n, starts.data, indices.data, values.data, i32,
                                       i32, zero_based, f64));
    convert(source, target);
    expect_near("conversion to " + format, values.read(), dense);
  }
}

void triangle_of_a_constant_matrix() {
  Blocks<double> a({1, 2, 3, 4}, 2, 2, 1, 1, by_rows);
  auto source = constant_descr(a);
  OnGpu<int> starts(3), indices(3);
  OnGpu<double> values(3);
  OnGpu<char> space(ample);
  rocsparse_spmat_descr lower;
  CHECK(rocsparse_create_csr_descr(&lower, 2, 2, 3, starts.data, indices.data, values.data, i32, i32, zero_based, f64));
  auto triangular = rocsparse_matrix_type_triangular;
  CHECK(rocsparse_spmat_set_attribute(lower, rocsparse_spmat_matrix_type, &triangular, sizeof triangular));
  rocsparse_extract_descr extraction;
  CHECK(rocsparse_create_extract_descr(&extraction, source, lower, rocsparse_extract_alg_default));
  for (auto stage : {rocsparse_extract_stage_analysis, rocsparse_extract_stage_compute})
    CHECK(rocsparse_extract(handle, extraction, source, lower, stage, ample, space.data));
  expect_near("extract", values.read(), std::vector{1, 2, 4});
}

// Every row has one entry, and the entries fill a whole number of the workspace's 256-byte units.
void sort_of_one_entry_a_row() {
  constexpr int n = 65536;
  auto ascending = generate<int>(n, [](size_t i) { return i; });
  std::vector descending(ascending.rbegin(), ascending.rend());
  OnGpu<int> rows(descending), columns(ascending), order(ascending);
  size_t size;
  CHECK(rocsparse_coosort_buffer_size(handle, n, n, n, rows.data, columns.data, &size));
  OnGpu<char> space(size);
  CHECK(rocsparse_coosort_by_row(handle, n, n, n, rows.data, columns.data, order.data, space.data));
  expect_near("coosort's rows", rows.read(), ascending);
  expect_near("coosort's columns", columns.read(), descending);
}

// A matrix remembers its first analysis, here for another operation and then for another algorithm.
void products_with_one_descriptor() {
  constexpr int n = 40;
  auto x = random_matrix<double>(n, 1);
  OnGpu<char> space(ample);
  using Call = std::pair<rocsparse_operation, rocsparse_spmv_alg>;
  constexpr auto adaptive = rocsparse_spmv_alg_csr_adaptive, binned = rocsparse_spmv_alg_csr_lrb;
  for (auto calls : {std::pair<Call, Call>{{rocsparse_operation_transpose, adaptive}, {plain, adaptive}},
                     {{plain, adaptive}, {plain, binned}},
                     {{plain, binned}, {plain, adaptive}}}) {
    Csr a(n, n);
    OnGpu<double> dx(x), y(n);
    rocsparse_dnvec_descr x_descr, y_descr;
    CHECK(rocsparse_create_dnvec_descr(&x_descr, n, dx.data, f64));
    CHECK(rocsparse_create_dnvec_descr(&y_descr, n, y.data, f64));
    size_t size = ample;
    for (auto [operation, algorithm] : {calls.first, calls.second}) {
      CHECK(hipMemset(y.data, 0, n * sizeof(double)));
      for (auto stage : {rocsparse_spmv_stage_preprocess, rocsparse_spmv_stage_compute})
        CHECK(rocsparse_spmv(handle, operation, &one, a.descr, x_descr, &zero, y_descr, f64, algorithm, stage, &size,
                             space.data));
    }
    expect_near("spmv", y.read(), product(a.dense, x, n, 1, n));
  }
}

void compression_of_an_empty_matrix() {
  rocsparse_handle fresh;  // whose own workspace is unwritten
  CHECK(rocsparse_create_handle(&fresh));
  OnGpu<int> starts({0, 0, 0}), counts(std::vector{0, 0}), new_starts(3);
  CHECK(rocsparse_dcsr2csr_compress(fresh, 2, 2, general, nullptr, starts.data, nullptr, 0, counts.data, nullptr,
                                    new_starts.data, nullptr, 0));
  expect_near("csr2csr_compress", new_starts.read(), starts.read());
}

int main(int argc, char** argv) {
  CHECK(rocsparse_create_handle(&handle));
  CHECK(rocsparse_create_mat_descr(&general));
  return run_cases(
      argc, argv,
      {CASE(rectangular_blocks), CASE(masked_blocks), CASE(complex_block_cholesky), CASE(complex_cholesky),
       CASE(solve_for_one_conjugated_row), CASE(reused_hybrid_matrix), CASE(copied_analysis),
       CASE(conversion_of_a_constant_matrix), CASE(triangle_of_a_constant_matrix), CASE(sort_of_one_entry_a_row),
       CASE(products_with_one_descriptor), CASE(compression_of_an_empty_matrix)});
}
