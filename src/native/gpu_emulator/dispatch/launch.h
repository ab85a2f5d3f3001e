// What all workgroups of one dispatch share.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "dispatch/kernel.h"

namespace emulator {

class Events;
class Gpu;
class Program;

struct Launch {
  Gpu& gpu;
  Events& events;
  u64 queue_address;
  u64 descriptor_address;
  KernelDescriptor descriptor;
  u32 lanes;
  std::shared_ptr<Program> program;
  u64 entry;
  std::array<u32, 3> grid;  // in work-items
  std::array<u32, 3> group_size;
  u32 lds_size;
  u32 scratch_size;  // of one lane
  std::vector<u32> user_registers;
  std::optional<u64> seed;
  bool counting, checking;

  u64 groups_along(int axis) const { return divide_up(grid[axis], group_size[axis]); }
  u64 group_count() const { return groups_along(0) * groups_along(1) * groups_along(2); }
};

// SplitMix64, so that a seed means the same with every C++ library.
class Random {
 public:
  explicit Random(u64 seed = 0, u64 stream = 0) : state_(seed) { state_ = next() + stream; }

  u64 below(u64 limit) { return next() % limit; }

 private:
  u64 next() {
    u64 value = state_ += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
  }

  u64 state_;
};

}  // namespace emulator
