#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

#include <algorithm>
#include <numeric>

#include "expect.h"

int main() {
  constexpr size_t count = 20'000;
  auto values = generate<unsigned>(count, [](size_t) { return random_word(); });
  OnGpu<unsigned> keys(values);
  unsigned sum = thrust::reduce(thrust::device, keys.data, keys.data + count);
  expect("reduce", 1, [&](size_t) { return sum == std::accumulate(values.begin(), values.end(), 0u); });
  thrust::sort(thrust::device, keys.data, keys.data + count);
  std::sort(values.begin(), values.end());
  expect("sort", count, [&, got = keys.read()](size_t i) { return got[i] == values[i]; });
  return failures != 0;
}
