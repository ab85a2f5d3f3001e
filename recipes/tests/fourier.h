// The discrete Fourier transform by its definition.
#pragma once

#include <complex>

#include "expect.h"

using Complex = std::complex<float>;

// A power of two, mixed factors, a prime, and one that takes several kernels.
constexpr size_t lengths[] = {256, 300, 61, 8192};

inline std::vector<Complex> random_signal(size_t length) {
  return generate<Complex>(length, [](size_t) { return Complex(random_word() % 9 - 4.0, random_word() % 9 - 4.0); });
}

inline void expect_transform(const std::vector<Complex>& signal, const std::vector<Complex>& got) {
  size_t n = signal.size();
  auto roots = generate<std::complex<double>>(n, [&](size_t i) { return std::polar(1.0, -2 * M_PI * i / n); });
  expect("length " + std::to_string(n), n, [&](size_t frequency) {
    std::complex<double> sum;
    for (size_t i = 0; i < n; i++) sum += std::complex<double>(signal[i]) * roots[frequency * i % n];
    return std::abs(sum - std::complex<double>(got[frequency])) < 1e-4 * std::sqrt(n);
  });
}
