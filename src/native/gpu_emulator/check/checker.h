// What --check looks for in one workgroup.
#pragma once

#include "check/barriers.h"
#include "check/races.h"
#include "driver/page_table.h"

namespace emulator {

class Checker {
 public:
  void start(const GroupPlace& group, std::span<const Wave> waves);

  // Before a read that does not fit in its allocation.
  void read_outside(const Wave& wave, const Allocation& allocation, u64 address, u32 bytes, u32 lane);
  // Before an access to global memory, at which `at` points for each of the lanes.
  void before_access(const Wave& wave, const Allocation& allocation, u8* const* at, u64 lanes, const Access& access);
  // After any access of the vector unit.
  void after_access(const Wave& wave, const Places& places, const Access& access);
  void pass_barrier();

 private:
  void report(const Wave& wave, u32 lane, Finding kind, const std::string& message);

  const GroupPlace* group_;
  bool can_race_;
  Races races_;
  Barriers barriers_;
};

}  // namespace emulator
