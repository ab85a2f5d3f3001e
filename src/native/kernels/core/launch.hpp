// The host's side: starting a kernel, and guessing which tiles will be the fastest.
#pragma once

#include <algorithm>

#include "device.hpp"

namespace tiled {

constexpr int64_t kMostGridX = (int64_t(1) << 32) / kThreads - 1;
constexpr int64_t kMostGridYZ = 65535;  // gfx12 has 16 bits for a workgroup's y and z

template <class... Arguments>
hipError_t start(void (*kernel)(Arguments...), dim3 grid, const Queue& queue, Arguments... arguments) {
  void* pointers[] = {&arguments...};
  return hipLaunchKernel(reinterpret_cast<const void*>(kernel), grid, kThreads, pointers, 0, queue.stream);
}

// The same for workgroups that have only an x. There may be none.
template <class... Arguments>
hipError_t start_in_a_row(void (*kernel)(Arguments...), int64_t workgroups, const Queue& queue,
                          Arguments... arguments) {
  if (workgroups > kMostGridX) return hipErrorInvalidValue;
  return workgroups ? start(kernel, dim3(workgroups), queue, arguments...) : hipSuccess;
}

// Calls `launch` with a value of that type, if it is f32, f16 or bf16.
template <class Launch>
hipError_t with_float_type(Type type, Launch launch) {
  if (type == Type::f32) return launch(float());
  if (type == Type::f16) return launch(f16());
  return type == Type::bf16 ? launch(bf16()) : hipErrorInvalidValue;
}

template <int Rows, int Columns>
struct Tile {
  static constexpr int kRows = Rows, kColumns = Columns;
};
using LargeTile = Tile<128, 128>;
using SmallTile = Tile<64, 64>;
using SlimTile = Tile<128, 32>;

// Sums of m x n x batches elements, each over k values of that type.
struct Work {
  Type input;
  int64_t m, n, k, batches;

  int64_t part_bytes() const { return m * n * batches * std::max(4, size_of(input)); }
};

// A small result leaves most of the GPU idle, unless k is cut into parts for different workgroups. They write their
// sums to scratch memory, and a second kernel adds those in a fixed order.
struct Cut {
  int parts;
  int64_t depth;  // of each part but the last
};

// At most `parts` parts of whole cache lines, as far as the scratch memory and the grid allow.
inline Cut cut_into(int64_t parts, const Work& work, const Queue& queue) {
  const int64_t line = 128 / size_of(work.input);
  parts =
      std::min<size_t>({size_t(parts), queue.scratch_bytes / work.part_bytes(), size_t(kMostGridYZ / work.batches)});
  if (parts < 2 || work.k <= line) return {1, work.k};
  const int64_t depth = divide_up(work.k, parts * line) * line;
  return {int(divide_up(work.k, depth)), depth};
}

struct Estimate {
  Cut cut;
  double time;  // in multiply-adds of one multiprocessor
};

// The best cut for these tiles. The constants are reasoned from a Radeon's rates, and were not fitted to times.
template <class Tile>
Estimate estimate(const Work& work, const Queue& queue) {
  constexpr int kArea = Tile::kRows * Tile::kColumns;
  constexpr double kStep = kArea < 128 * 128 ? 1.5 * kArea : kArea;  // smaller tiles read more for each product
  constexpr double kStartAndEnd = 32;                                // a workgroup's, in steps
  constexpr double kAlone = 1.3;                                     // a lone workgroup has no other to hide its waits
  constexpr double kLaunch = 1.5e6, kPartialSum = 120;

  const int64_t tiles = divide_up(work.m, Tile::kRows) * divide_up(work.n, Tile::kColumns) * work.batches;
  const auto of = [&](Cut cut) {
    const double rounds = std::max<double>(kAlone, divide_up(tiles * cut.parts, queue.multiprocessors));
    double time = rounds * kStep * (cut.depth * size_of(work.input) / 4.0 + kStartAndEnd);
    if (cut.parts > 1) time += kLaunch + kPartialSum * work.part_bytes() / 4 * cut.parts / queue.multiprocessors;
    return Estimate{cut, time};
  };
  Estimate best = of({1, work.k});
  for (int rounds = 1; rounds <= 4; rounds++) {
    const Estimate other = of(cut_into(rounds * queue.multiprocessors / tiles, work, queue));
    if (other.time < best.time) best = other;
  }
  return best;
}

}  // namespace tiled
