// The GPU's clock, which is the host's.
#pragma once

#include <ctime>

#include "common/types.h"

namespace emulator {

inline u64 nanoseconds(clockid_t clock = CLOCK_MONOTONIC_RAW) {
  timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * u64{1'000'000'000} + now.tv_nsec;
}

// Counts at 100 MHz.
inline u64 gpu_clock() { return nanoseconds() / 10; }

}  // namespace emulator
