// rocPRIM's sort, scan and reduce. Its scan makes each workgroup wait for those before it.
#include <algorithm>
#include <numeric>
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>

#include "run_algorithm.h"

int main() {
  constexpr size_t count = 200'000;
  auto values = generate<unsigned>(count, [](size_t) { return random_word(); }), wanted = values;
  OnGpu<unsigned> in(values), out(count);

  run([&](void* space, size_t& size) { return rocprim::inclusive_scan(space, size, in.data, out.data, count); });
  std::partial_sum(values.begin(), values.end(), wanted.begin());
  expect("scan", count, [&, got = out.read()](size_t i) { return got[i] == wanted[i]; });

  run([&](void* space, size_t& size) { return rocprim::reduce(space, size, in.data, out.data, count); });
  expect("reduce", 1, [&](size_t) { return out.read()[0] == wanted.back(); });

  constexpr size_t sorted = 20'000;
  run([&](void* space, size_t& size) { return rocprim::radix_sort_keys(space, size, in.data, out.data, sorted); });
  std::sort(values.begin(), values.begin() + sorted);
  expect("sort", sorted, [&, got = out.read()](size_t i) { return got[i] == values[i]; });
  return failures != 0;
}
