// RCCL's collectives across every GPU that this process sees, against the CPU.
#include <hip/hip_bfloat16.h>
#include <rccl/rccl.h>

#include <algorithm>
#include <functional>
#include <memory>

#include "expect.h"

static int ranks;
static std::vector<ncclComm_t> communicators;

// Small whole numbers, so that each type holds every result exactly.
static int input(int rank, size_t i) { return 1 + (i * 7 + i / 251 + rank * (i % 5 + 1)) % 4; }

template <class Combine>
int reduced(size_t i, Combine combine) {
  int result = input(0, i);
  for (int rank = 1; rank < ranks; rank++) result = combine(result, input(rank, i));
  return result;
}

static int sum(size_t i) { return reduced(i, std::plus()); }

// Each rank calls `start(rank, from, to)`, and must then hold `right(rank, i)`. What no call wrote is 0.
template <class T, class Start, class Right>
void run(const std::string& name, size_t inputs, size_t outputs, Start start, Right right) {
  std::vector<std::unique_ptr<OnGpu<T>>> from, to;
  for (int rank = 0; rank < ranks; rank++) {
    CHECK(hipSetDevice(rank));
    from.emplace_back(new OnGpu(generate<T>(inputs, [&](size_t i) { return T(float(input(rank, i))); })));
    to.emplace_back(new OnGpu(std::vector<T>(outputs)));
  }
  CHECK(ncclGroupStart());
  for (int rank = 0; rank < ranks; rank++) CHECK(start(rank, from[rank]->data, to[rank]->data));
  CHECK(ncclGroupEnd());
  std::vector<T> got;
  for (int rank = 0; rank < ranks; rank++) {
    CHECK(hipSetDevice(rank));
    std::ranges::copy(to[rank]->read(), std::back_inserter(got));
  }
  expect(name, got.size(), [&](size_t i) { return got[i] == T(float(right(i / outputs, i % outputs))); });
}

template <class T, class Right>
void all_reduce(const std::string& name, size_t count, ncclDataType_t type, ncclRedOp_t operation, Right right) {
  run<T>(
      "all-reduce of " + std::to_string(count) + ", " + name, count, count,
      [&](int rank, T* from, T* to) { return ncclAllReduce(from, to, count, type, operation, communicators[rank], 0); },
      [&](int, size_t i) { return right(i); });
}

template <class T>
void reductions(const std::string& name, ncclDataType_t type) {
  constexpr size_t count = 5003;
  all_reduce<T>(name + " sum", count, type, ncclSum, sum);
  all_reduce<T>(name + " product", count, type, ncclProd, [](size_t i) { return reduced(i, std::multiplies()); });
  all_reduce<T>(name + " maximum", count, type, ncclMax, [](size_t i) { return reduced(i, std::ranges::max); });
  all_reduce<T>(name + " mean", count, type, ncclAvg, [](size_t i) { return double(sum(i)) / ranks; });
}

static void other_collectives(size_t n) {
  auto& on = communicators;
  int last = ranks - 1;
  run<float>(
      "broadcast", n, n,
      [&](int rank, float* from, float* to) { return ncclBroadcast(from, to, n, ncclFloat, last, on[rank], 0); },
      [&](int, size_t i) { return input(last, i); });
  run<float>(
      "reduce", n, n,
      [&](int rank, float* from, float* to) { return ncclReduce(from, to, n, ncclFloat, ncclSum, last, on[rank], 0); },
      [&](int rank, size_t i) { return rank == last ? sum(i) : 0; });
  run<float>(
      "all-gather", n, n * ranks,
      [&](int rank, float* from, float* to) { return ncclAllGather(from, to, n, ncclFloat, on[rank], 0); },
      [&](int, size_t i) { return input(i / n, i % n); });
  run<float>(
      "reduce-scatter", n * ranks, n,
      [&](int rank, float* from, float* to) { return ncclReduceScatter(from, to, n, ncclFloat, ncclSum, on[rank], 0); },
      [&](int rank, size_t i) { return sum(rank * n + i); });
  run<float>(
      "all-to-all", n * ranks, n * ranks,
      [&](int rank, float* from, float* to) { return ncclAllToAll(from, to, n, ncclFloat, on[rank], 0); },
      [&](int rank, size_t i) { return input(i / n, rank * n + i % n); });

  // More calls in a group than the kernel takes in one piece of work.
  constexpr size_t calls = 40, each = 100;
  auto many = [&](int rank, float* from, float* to) {
    for (size_t at = 0; at < calls * each; at += each)
      CHECK(ncclAllReduce(from + at, to + at, each, ncclFloat, ncclSum, on[rank], 0));
    return ncclSuccess;
  };
  run<float>("a group of all-reduces", calls * each, calls * each, many, [](int, size_t i) { return sum(i); });
}

int main() {
  setbuf(stdout, nullptr);
  CHECK(hipGetDeviceCount(&ranks));
  communicators.resize(ranks);
  CHECK(ncclCommInitAll(communicators.data(), ranks, nullptr));
  std::printf("%d ranks\n", ranks);
  for (size_t count : {1, 1000, 1500001}) all_reduce<float>("float sum", count, ncclFloat, ncclSum, sum);
  reductions<int8_t>("int8", ncclInt8);
  reductions<int64_t>("int64", ncclInt64);
  reductions<_Float16>("half", ncclHalf);
  reductions<hip_bfloat16>("bfloat16", ncclBfloat16);
  reductions<double>("double", ncclDouble);
  other_collectives(20011);
  for (ncclComm_t communicator : communicators) CHECK(ncclCommDestroy(communicator));
  return failures;
}
