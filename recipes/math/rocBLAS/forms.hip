// The patches let one kernel serve several forms of a routine. Each form must still give its own result.
#include <rocblas/rocblas.h>

#include <complex>
#include <utility>

#include "expect.h"

using Number = std::complex<double>;
rocblas_handle handle;
constexpr int batches = 2;
constexpr auto plain = rocblas_operation_none, conjugated = rocblas_operation_conjugate_transpose;
constexpr rocblas_operation operations[] = {plain, rocblas_operation_transpose, conjugated};
constexpr rocblas_fill fills[] = {rocblas_fill_lower, rocblas_fill_upper};

template <class T>
T from_parts(double real, double imaginary) {
  if constexpr (std::is_floating_point_v<T>)
    return real;
  else
    return T(real, imaginary);
}

template <class T>
Number number(T value) {
  return {std::real(value), std::imag(value)};
}

bool is_inside(rocblas_fill fill, int i, int j) { return fill == rocblas_fill_lower ? i >= j : i <= j; }

// A batch of matrices, which can be passed by a stride or by an array of pointers.
template <class T>
struct Batch {
  int rows, stride;
  std::vector<T> values;
  OnGpu<T> gpu;
  OnGpu<T*> array;

  Batch(int rows, int columns, double diagonal = 0)
      : rows(rows),
        stride(rows * columns + 1),
        values(generate<T>(stride * batches,
                           [&](size_t at) {
                             int i = at % stride % rows, j = at % stride / rows;
                             double real = int(random_word() % 7) - 3;
                             return from_parts<T>(i == j ? real + diagonal : real, int(random_word() % 5) - 2);
                           })),
        gpu(values),
        array(generate<T*>(batches, [&](size_t batch) { return gpu.data + batch * stride; })) {}

  Number at(int batch, int i, int j, rocblas_operation operation = plain) const {
    if (operation != plain) std::swap(i, j);
    Number value = number(values[batch * stride + i + j * rows]);
    return operation == conjugated ? std::conj(value) : value;
  }

  // Fetches the result. `is_right(batch, i, j, what was there)` must hold for each element.
  void expect_all(const std::string& name, int columns, auto is_right) {
    auto before = std::exchange(values, gpu.read());
    expect(name, batches * rows * columns, [&](size_t place) {
      int i = place % rows, j = place / rows % columns, batch = place / rows / columns;
      return is_right(batch, i, j, number(before[batch * stride + i + j * rows]));
    });
  }
};

Number sum(int count, auto term) {
  Number total = 0;
  for (int l = 0; l < count; l++) total += term(l);
  return total;
}

std::string describe(std::string name, auto... parts) { return ((name += " " + std::to_string(parts)), ...); }

// A single column goes to trsv's kernels, and up to 64 rows to the small ones of trsm.
template <class T>
void solve(auto strided, auto batched, rocblas_side side, int m, int n) {
  bool left = side == rocblas_side_left;
  int k = left ? m : n;
  for (auto fill : fills)
    for (auto operation : operations) {
      bool is_unit = k < 5 && random_word() % 2, by_array = random_word() % 2, on_device = random_word() % 2;
      auto diagonal = is_unit ? rocblas_diagonal_unit : rocblas_diagonal_non_unit;
      Batch<T> a(k, k, 8 * k), b(m, n);
      T alpha = from_parts<T>(2, -1);
      OnGpu<T> device_alpha(std::vector{alpha});
      const T* given = on_device ? device_alpha.data : &alpha;
      CHECK(rocblas_set_pointer_mode(handle, on_device ? rocblas_pointer_mode_device : rocblas_pointer_mode_host));
      if (by_array)
        CHECK(batched(handle, side, fill, operation, diagonal, m, n, given, a.array.data, k, b.array.data, m, batches));
      else
        CHECK(strided(handle, side, fill, operation, diagonal, m, n, given, a.gpu.data, k, a.stride, b.gpu.data, m,
                      b.stride, batches));
      CHECK(rocblas_set_pointer_mode(handle, rocblas_pointer_mode_host));
      auto triangle = [&](int batch, int i, int j) -> Number {
        if (i == j && is_unit) return 1;
        return (operation == plain ? is_inside(fill, i, j) : is_inside(fill, j, i)) ? a.at(batch, i, j, operation) : 0;
      };
      b.expect_all(describe("trsm", sizeof(T), side, m, n, fill, operation), n, [&](int z, int i, int j, Number old) {
        auto term = [&](int l) { return left ? triangle(z, i, l) * b.at(z, l, j) : b.at(z, i, l) * triangle(z, l, j); };
        return std::abs(sum(k, term) - number(alpha) * old) < 1e-3;
      });
    }
}

template <class T>
void solves(auto strided, auto batched) {
  for (auto [m, n] : {std::pair{3, 1}, {70, 1}, {4, 9}, {11, 30}, {16, 37}, {23, 5}, {32, 70}, {40, 3}})
    solve<T>(strided, batched, rocblas_side_left, m, n);
  for (auto [m, n] : {std::pair{9, 4}, {40, 19}, {5, 33}}) solve<T>(strided, batched, rocblas_side_right, m, n);
}

// Only a call without a batch reaches these kernels, so each matrix gets its own.
template <class T, class Scalar>
void rank_update(const char* name, auto routine, std::vector<rocblas_operation> allowed) {
  for (auto [n, k] : {std::pair{32, 8}, {16, 16}, {16, 3}, {7, 5}})
    for (auto fill : fills)
      for (auto operation : allowed) {
        Batch<T> a(32, 32), c(n, n);
        Scalar alpha(2), beta(0);
        for (int z = 0; z < batches; z++)
          CHECK(routine(handle, fill, operation, n, k, &alpha, a.gpu.data + z * a.stride, 32, &beta,
                        c.gpu.data + z * c.stride, n));
        c.expect_all(describe(name, n, k, fill, operation), n, [&](int z, int i, int j, Number old) {
          auto term = [&](int l) {
            Number other = a.at(z, j, l, operation);
            return a.at(z, i, l, operation) * (std::is_same_v<T, Scalar> ? other : std::conj(other));
          };
          return c.at(z, i, j) == (is_inside(fill, i, j) ? 2.0 * sum(k, term) : old);
        });
      }
}

template <class T>
void products(auto gemv, auto gemmt, auto trmm) {
  constexpr int n = 35;
  T one(1), zero(0);
  for (auto operation : operations) {
    Batch<T> a(n, n), b(n, n), y(n, 1), c(n, n), d(n, n);
    CHECK(gemv(handle, operation, n, n, &one, a.array.data, n, b.array.data, 1, &zero, y.array.data, 1, batches));
    y.expect_all(describe("gemv", sizeof(T), operation), 1, [&](int z, int i, int, Number) {
      return y.at(z, i, 0) == sum(n, [&](int l) { return a.at(z, i, l, operation) * b.at(z, l, 0); });
    });
    CHECK(gemmt(handle, rocblas_fill_lower, operation, conjugated, n, n, &one, a.array.data, n, b.array.data, n, &zero,
                c.array.data, n, batches));
    c.expect_all(describe("gemmt", sizeof(T), operation), n, [&](int z, int i, int j, Number old) {
      auto term = [&](int l) { return a.at(z, i, l, operation) * b.at(z, l, j, conjugated); };
      return c.at(z, i, j) == (i >= j ? sum(n, term) : old);
    });
    for (int z = 0; z < batches; z++)
      CHECK(trmm(handle, rocblas_side_left, rocblas_fill_lower, operation, rocblas_diagonal_non_unit, n, n, &one,
                 a.gpu.data + z * a.stride, n, b.gpu.data + z * b.stride, n, d.gpu.data + z * d.stride, n));
    d.expect_all(describe("trmm", sizeof(T), operation), n, [&](int z, int i, int j, Number) {
      auto is_used = [&](int l) { return operation == plain ? i >= l : l >= i; };
      return d.at(z, i, j) == sum(n, [&](int l) { return is_used(l) ? a.at(z, i, l, operation) * b.at(z, l, j) : 0; });
    });
  }
}

int main() {
  using Complex = rocblas_float_complex;
  CHECK(rocblas_create_handle(&handle));
  solves<float>(rocblas_strsm_strided_batched, rocblas_strsm_batched);
  solves<double>(rocblas_dtrsm_strided_batched, rocblas_dtrsm_batched);
  solves<Complex>(rocblas_ctrsm_strided_batched, rocblas_ctrsm_batched);
  solves<rocblas_double_complex>(rocblas_ztrsm_strided_batched, rocblas_ztrsm_batched);
  // From its sixth block on, trsv inverts the diagonal.
  solve<float>(rocblas_strsm_strided_batched, rocblas_strsm_batched, rocblas_side_left, 390, 1);

  rank_update<float, float>("ssyrk", rocblas_ssyrk, {plain, rocblas_operation_transpose, conjugated});
  rank_update<Complex, Complex>("csyrk", rocblas_csyrk, {plain, rocblas_operation_transpose});
  rank_update<Complex, float>("cherk", rocblas_cherk, {plain, conjugated});
  products<double>(rocblas_dgemv_batched, rocblas_dgemmt_batched, rocblas_dtrmm);
  products<Complex>(rocblas_cgemv_batched, rocblas_cgemmt_batched, rocblas_ctrmm);
  return failures != 0;
}
