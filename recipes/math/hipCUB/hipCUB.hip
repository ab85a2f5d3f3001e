#include <hipcub/hipcub.hpp>
#include <numeric>

#include "expect.h"

int main() {
  constexpr size_t count = 50'000;
  auto values = generate<unsigned>(count, [](size_t) { return random_word(); });
  OnGpu<unsigned> in(values), out(count);
  size_t size;
  CHECK(hipcub::DeviceScan::InclusiveSum(nullptr, size, in.data, out.data, count));
  OnGpu<char> space(size);
  CHECK(hipcub::DeviceScan::InclusiveSum(space.data, size, in.data, out.data, count));
  std::partial_sum(values.begin(), values.end(), values.begin());
  expect("scan", count, [&, got = out.read()](size_t i) { return got[i] == values[i]; });
  return failures != 0;
}
