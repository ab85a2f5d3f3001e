#include <hipcub/hipcub.hpp>

#include "fixes.h"

constexpr int threads = 64, each = 4, count = threads * each, padding = 1000;

__global__ void sort(int (*keys)[each], int valid) {
  using Sort = hipcub::BlockMergeSort<int, threads, each>;
  __shared__ Sort::TempStorage storage;
  Sort(storage).Sort(keys[threadIdx.x], [](int a, int b) { return a < b; }, valid, padding);
}

void sort_of_a_partial_tile() {
  for (int valid : {101, 200}) {
    auto values = generate<int>(count, [](size_t) { return random_word() % padding; });
    OnGpu<int> keys(values);
    sort<<<1, threads>>>(reinterpret_cast<int (*)[each]>(keys.data), valid);
    std::sort(values.begin(), values.begin() + valid);
    std::fill(values.begin() + valid, values.end(), padding);
    expect("sort of " + std::to_string(valid), count, [&, got = keys.read()](size_t i) { return got[i] == values[i]; });
  }
}

__global__ void reverse(int* result) {
  using Exchange = hipcub::BlockExchange<int, threads, each>;
  __shared__ Exchange::TempStorage storage;
  int items[each], ranks[each], valid[each];
  for (int i = 0; i < each; i++) items[i] = threadIdx.x * each + i, ranks[i] = count - 1 - items[i], valid[i] = true;
  Exchange(storage).ScatterToStripedFlagged(items, ranks, valid);
  for (int i = 0; i < each; i++) result[threadIdx.x + i * threads] = items[i];
}

void flagged_scatter_in_place() {
  OnGpu<int> result(count);
  reverse<<<1, threads>>>(result.data);
  expect("flagged scatter", count, [got = result.read()](size_t i) { return got[i] == count - 1 - i; });
}

int main(int argc, char** argv) {
  return run_cases(argc, argv, {CASE(sort_of_a_partial_tile), CASE(flagged_scatter_in_place)});
}
