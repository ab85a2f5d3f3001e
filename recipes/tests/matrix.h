// Column-major matrices on the CPU, which the tests of the linear algebra libraries compare with.
#pragma once

#include <cmath>

#include "expect.h"

// Small whole numbers, so that products and their sums are exact in any order.
template <class T>
std::vector<T> random_matrix(size_t rows, size_t columns) {
  return generate<T>(rows * columns, [](size_t) { return T(int(random_word() % 7) - 3); });
}

// Its diagonal outweighs the rest, so solving with it or with one of its triangles is well conditioned.
template <class T>
std::vector<T> dominant_matrix(size_t n) {
  auto a = random_matrix<T>(n, n);
  for (size_t i = 0; i < n; i++) a[i + i * n] = 4 * n;
  return a;
}

template <class T>
std::vector<double> product(const std::vector<T>& a, const std::vector<T>& b, size_t m, size_t n, size_t k) {
  return generate<double>(m * n, [&](size_t at) {
    double sum = 0;
    for (size_t i = 0; i < k; i++) sum += double(a[at % m + i * m]) * double(b[i + at / m * k]);
    return sum;
  });
}

template <class T, class U>
void expect_near(const std::string& name, const std::vector<T>& got, const std::vector<U>& right, double by = 0) {
  expect(name, right.size(), [&](size_t i) { return std::abs(double(got[i]) - double(right[i])) <= by; });
}

// A matrix of which most is zero, with its compressed rows.
struct Sparse {
  std::vector<double> dense, values;
  std::vector<int> starts{0}, columns;

  Sparse(int m, int n) : dense(random_matrix<double>(m, n)) {
    for (int row = 0; row < m; row++) {
      for (int column = 0; column < n; column++) {
        double& value = dense[row + column * m];
        if (random_word() % (1 + row % 20)) value = 0;
        if (value) values.push_back(value), columns.push_back(column);
      }
      starts.push_back(values.size());
    }
  }
};
