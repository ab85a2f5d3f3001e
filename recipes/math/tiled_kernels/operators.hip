// Attention, a convolution and a product of bytes, each with a result that is known exactly.
#include <tiled/attention/attention.hpp>
#include <tiled/convolution/convolution.hpp>
#include <tiled/gemm/gemm.hpp>

#include "expect.h"

using Half = _Float16;
const tiled::Queue queue{nullptr, 20};

// With equal scores, query i gets the mean of the values up to i.
void attention() {
  OnGpu<Half> ones(std::vector<Half>(200 * 64, 1)), out(200 * 64);
  OnGpu<Half> numbers(generate<Half>(200 * 64, [](size_t i) { return i / 64; }));
  tiled::Attention a{tiled::Type::f16, 1, 1, 1, 200, 200, 64, 64, 0.125, true};
  a.q = a.k = {ones.data, {0, 0, 64, 1}}, a.v = {numbers.data, {0, 0, 64, 1}}, a.out = {out.data, {0, 0, 64, 1}};
  CHECK(tiled::attend(a, queue));
  expect("attention", out.count, [got = out.read()](size_t i) { return got[i] == i / 64 / 2.0; });
}

// With ones, a pixel counts its neighbours' channels.
void convolution() {
  OnGpu<Half> ones(std::vector<Half>(800, 1)), out(800);
  tiled::Convolution c{tiled::Type::f16, 1, 8, 8, 1, {10, 3, 1, 1}, {10, 3, 1, 1}};
  c.input = {ones.data, {800, 1, 80, 8}}, c.weights = {ones.data, {72, 1, 24, 8}},
  c.output = {out.data, {800, 1, 80, 8}};
  CHECK(tiled::convolve(c, tiled::Wanted::output, queue));
  const auto around = [](size_t at) { return at == 0 || at == 9 ? 2 : 3; };
  expect("convolution", out.count,
         [&, got = out.read()](size_t i) { return got[i] == 8 * around(i / 80) * around(i / 8 % 10); });
}

void product() {
  OnGpu<int8_t> rows(generate<int8_t>(70 * 50, [](int i) { return i / 50 - 35; }));
  OnGpu<int32_t> out(70 * 70);
  tiled::Product p{tiled::Type::i8, tiled::Type::i32, true, false, 70, 70, 50, 1, 1, 0};
  p.a = p.b = {rows.data, false, 0, 50}, p.d = {out.data, false, 0, 70};
  CHECK(tiled::multiply(p, queue));
  expect("product", out.count, [got = out.read()](int i) { return got[i] == 50 * (i / 70 - 35) * (i % 70 - 35); });
}

int main(int, char** words) { return run_cases(words[1], {CASE(attention), CASE(convolution), CASE(product)}); }
