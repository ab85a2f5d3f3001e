// What rocPRIM 6.4 gets wrong without our patches. The first argument names one case.
#include <algorithm>
#include <rocprim/block/block_run_length_decode.hpp>
#include <rocprim/device/device_adjacent_find.hpp>
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_scan_by_key.hpp>
#include <rocprim/iterator/arg_index_iterator.hpp>
#include <rocprim/iterator/transform_iterator.hpp>
#include <rocprim/iterator/zip_iterator.hpp>
#include <rocprim/thread/thread_reduce.hpp>

#include "run_algorithm.h"

// Small blocks, so that few keys need a merge and the kernels compile quickly.
using SmallSort = rocprim::radix_sort_config<
    rocprim::kernel_config<64, 1>, rocprim::merge_sort_config<64, 64, 1, 64, 64, 1>,
    rocprim::radix_sort_onesweep_config<rocprim::kernel_config<64, 1>, rocprim::kernel_config<64, 1>, 4>>;

struct Halves {
  uint16_t low, high;
};

struct Decomposer {
  __host__ __device__ rocprim::tuple<uint16_t&, uint16_t&> operator()(Halves& key) const {
    return rocprim::tie(key.high, key.low);
  }
};

// The result must be a stable sort by the chosen bits. `flip` turns a key's bits into its rank.
template <class Key, class Sort>
void sort_by_bits(const std::string& name, uint32_t flip, Sort sort) {
  constexpr size_t count = 1000;
  for (auto [from, to] : {std::pair{16u, 32u}, {31, 32}, {1, 32}, {5, 31}, {0, 9}}) {
    auto keys = generate<uint32_t>(count, [](size_t) { return random_word(); });
    OnGpu<uint32_t> in(keys), out(count);
    run([&](void* space, size_t& size) { return sort(space, size, (Key*)in.data, (Key*)out.data, count, from, to); });
    auto rank = [&](uint32_t key) { return (key ^ flip) << (32 - to) >> (32 - to + from); };
    std::stable_sort(keys.begin(), keys.end(), [&](uint32_t a, uint32_t b) { return rank(a) < rank(b); });
    expect(name + " by bits " + std::to_string(from) + " to " + std::to_string(to), count,
           [&, got = out.read()](size_t i) { return got[i] == keys[i]; });
  }
}

void sorts() {
  sort_by_bits<unsigned>("unsigned", 0, [](auto&&... all) { return rocprim::radix_sort_keys<SmallSort>(all...); });
  sort_by_bits<int>("descending int", 0x7fffffff,
                    [](auto&&... all) { return rocprim::radix_sort_keys_desc<SmallSort>(all...); });
  sort_by_bits<Halves>("struct", 0, [](void* space, size_t& size, auto in, auto out, size_t count, auto... bits) {
    return rocprim::radix_sort_keys<SmallSort>(space, size, in, out, count, Decomposer{}, bits...);
  });
}

void scan_over_its_keys() {
  constexpr size_t count = 50'000, length = 7001;
  OnGpu<int> keys(generate<int>(count, [](size_t i) { return -1 - int(i / length); })),
      ones(std::vector<int>(count, 1));
  run([&](void* space, size_t& size) {
    return rocprim::inclusive_scan_by_key(space, size, keys.data, ones.data, keys.data, count);
  });
  expect("scan over its keys", count, [got = keys.read()](size_t i) { return got[i] == i % length + 1; });
}

struct Segment {
  __host__ __device__ int operator()(int place) const { return place / 700; }
};

// The scan takes several launches of 1024 items.
void zipped_keys() {
  using Config = rocprim::scan_by_key_config<64, 2, rocprim::block_load_method::block_load_transpose,
                                             rocprim::block_store_method::block_store_transpose,
                                             rocprim::block_scan_algorithm::using_warp_scan, 1024>;
  constexpr size_t count = 5000;
  OnGpu<int> places(generate<int>(count, [](int i) { return i; })), ones(std::vector<int>(count, 1)), out(count);
  auto segments = rocprim::make_transform_iterator(places.data, Segment{});
  auto keys = rocprim::make_zip_iterator(rocprim::make_tuple(ones.data, segments));
  run([&](void* space, size_t& size) {
    return rocprim::inclusive_scan_by_key<Config>(space, size, keys, ones.data, out.data, count);
  });
  expect("zipped keys", count, [got = out.read()](size_t i) { return got[i] == i % 700 + 1; });
}

// Run i holds i, once, but the last one fills the rest. The words after the storage are a place inside that run.
__global__ void decode(int* out) {
  using Decode = rocprim::block_run_length_decode<int, 64, 1, 4>;
  __shared__ struct {
    Decode::storage_type storage;
    volatile unsigned after[64];
  } shared;
  shared.after[threadIdx.x] = 101;
  int values[] = {int(threadIdx.x)}, items[4];
  unsigned offsets[] = {threadIdx.x};
  Decode(shared.storage, values, offsets).run_length_decode(items);
  for (int i = 0; i < 4; i++) out[4 * threadIdx.x + i] = items[i];
}

void last_run() {
  OnGpu<int> out(256);
  decode<<<1, 64>>>(out.data);
  expect("last run", out.count, [got = out.read()](int i) { return got[i] == std::min(i, 63); });
}

// The only equal neighbours are not in the first wave's part of their tile.
void equal_neighbours() {
  OnGpu<int> values(generate<int>(1000, [](int i) { return i == 101 ? 100 : i; }));
  OnGpu<size_t> found(1);
  run([&](void* space, size_t& size) {
    return rocprim::adjacent_find(space, size, values.data, found.data, values.count, rocprim::equal_to<int>());
  });
  expect("equal neighbours", 1, [got = found.read()](size_t) { return got[0] == 100; });
}

void iterator_order() {
  int values[2];
  auto first = rocprim::make_arg_index_iterator(values), second = first + 1;
  const bool holds[] = {first<second, first <= second, second> first, second >= first, !(second < first)};
  expect("iterator order", 5, [&](size_t i) { return holds[i]; });
}

__global__ void multiply(int* out) {
  int factors[] = {2, 3, 5};
  out[0] = rocprim::thread_reduce(factors, rocprim::multiplies<int>());
  out[1] = rocprim::thread_reduce(factors, rocprim::multiplies<int>(), 7);
}

void reduce_in_a_thread() {
  OnGpu<int> out(2);
  multiply<<<1, 1>>>(out.data);
  expect("reduce in a thread", 2, [got = out.read()](size_t i) { return got[i] == (i ? 210 : 30); });
}

static_assert(rocprim::traits::get<rocprim::half>().float_bit_mask().exponent == 0x7c00);

int main(int, char** arguments) {
  return run_cases(arguments[1], {CASE(sorts), CASE(scan_over_its_keys), CASE(zipped_keys), CASE(last_run),
                                  CASE(equal_neighbours), CASE(iterator_order), CASE(reduce_in_a_thread)});
}
