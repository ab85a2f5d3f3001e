// rocSOLVER has a kernel for each number of columns up to 64. The sizes here lie on both sides of each limit that our
// patches set, and each runs as a strided batch and as an array of pointers.
#include <rocsolver/rocsolver.h>

#include <complex>

#include "matrix.h"

constexpr int batch = 3;
rocblas_handle handle;

using Number = std::complex<double>;
Number number(float x) { return x; }
Number number(rocblas_double_complex x) { return {x.real(), x.imag()}; }

template <class T>
struct Matrices {
  int m, n;
  std::vector<T> before, after;
  OnGpu<T> values;
  OnGpu<T*> pointers;
  OnGpu<int> pivots, info;

  // Where `is_pivoted`, the large elements are off the diagonal, so that rows have to be exchanged.
  Matrices(int m, int n, bool is_pivoted)
      : m(m),
        n(n),
        before(generate<T>(m * n * batch,
                           [&](size_t i) {
                             bool is_large = (i % m + is_pivoted) % m == i / m % n;
                             return T(is_large ? 4 * n : int(random_word() % 7) - 3);
                           })),
        values(before),
        pointers(generate<T*>(batch, [&](size_t i) { return values.data + i * m * n; })),
        pivots(generate<int>(n * batch, [&](size_t i) { return i % n + 1; })),
        info(batch) {}

  // Expects that `left` times `right` is `whole`. Each takes a matrix's number, a row and a column.
  void expect_product(const std::string& name, auto left, auto right, auto whole) {
    after = values.read();
    auto infos = info.read();
    expect(name + " " + std::to_string(m) + " x " + std::to_string(n), after.size(), [&](size_t at) {
      int b = at / (m * n), i = at % m, j = at / m % n;
      Number sum;
      for (int k = 0; k < std::min(m, n); k++) sum += left(b, i, k) * right(b, k, j);
      return infos[b] == 0 && std::abs(sum - whole(b, i, j)) < 1e-3;
    });
  }

  Number at(const std::vector<T>& all, int b, int i, int j) const { return number(all[(b * n + j) * m + i]); }

  void expect_factors(const std::string& name) {
    auto exchanges = pivots.read();
    expect_product(
        name, [&](int b, int i, int k) { return i > k ? at(after, b, i, k) : Number(i == k); },
        [&](int b, int k, int j) { return k <= j ? at(after, b, k, j) : 0; },
        [&](int b, int i, int j) {
          for (int k = std::min(m, n) - 1; k >= 0; k--) {
            int other = exchanges[b * n + k] - 1;
            i = i == k ? other : i == other ? k : i;
          }
          return at(before, b, i, j);
        });
  }

  void expect_inverse(const std::string& name, rocblas_fill fill) {
    auto part = [&](const std::vector<T>& all) {
      return [&](int b, int i, int j) {
        bool is_outside = (fill == rocblas_fill_upper && i > j) || (fill == rocblas_fill_lower && i < j);
        return is_outside ? 0 : at(all, b, i, j);
      };
    };
    expect_product(name, part(before), part(after), [](int, int i, int j) { return Number(i == j); });
  }
};

// These call a routine in the form that `is_strided` asks for.
#define CALL(routine, ...) CHECK(routine(handle, __VA_ARGS__, a.info.data, batch))
#define BOTH(routine, sizes, ...)                                                                    \
  if (is_strided)                                                                                    \
    CALL(routine##_strided_batched, sizes, a.values.data, a.m, a.m* a.n __VA_OPT__(, ) __VA_ARGS__); \
  else                                                                                               \
    CALL(routine##_batched, sizes, a.pointers.data, a.m __VA_OPT__(, ) __VA_ARGS__)
#define LIST(...) __VA_ARGS__

#define DEFINE_RUN(letter, T)                                                       \
  void run_##letter(int m, int n, bool is_strided) {                                \
    std::string name = std::string(is_strided ? "strided " : "batched ") + #letter; \
    {                                                                               \
      Matrices<T> a(m, n, false);                                                   \
      BOTH(rocsolver_##letter##getf2_npvt, LIST(m, n));                             \
      a.expect_factors(name + "getf2_npvt");                                        \
    }                                                                               \
    Matrices<T> a(m, n, true);                                                      \
    BOTH(rocsolver_##letter##getf2, LIST(m, n), a.pivots.data, n);                  \
    a.expect_factors(name + "getf2");                                               \
    if (m != n) return;                                                             \
    BOTH(rocsolver_##letter##getri, n, a.pivots.data, n);                           \
    a.expect_inverse(name + "getri", rocblas_fill_full);                            \
    for (auto fill : {rocblas_fill_upper, rocblas_fill_lower}) {                    \
      Matrices<T> a(n, n, false);                                                   \
      BOTH(rocsolver_##letter##trtri, LIST(fill, rocblas_diagonal_non_unit, n));    \
      a.expect_inverse(name + "trtri", fill);                                       \
    }                                                                               \
  }
DEFINE_RUN(s, float)
DEFINE_RUN(z, rocblas_double_complex)

int main() {
  CHECK(rocblas_create_handle(&handle));
  // The wide matrices have zeros in the last row of U, which are no pivots.
  std::pair<int, int> sizes[] = {{1, 1},   {8, 8},   {9, 9},   {35, 35}, {36, 36}, {37, 37}, {44, 44},
                                 {60, 60}, {61, 61}, {64, 64}, {1, 20},  {2, 20},  {40, 50}, {100, 20}};
  for (auto [m, n] : sizes)
    for (bool is_strided : {true, false}) run_s(m, n, is_strided), run_z(m, n, is_strided);
  return failures != 0;
}
