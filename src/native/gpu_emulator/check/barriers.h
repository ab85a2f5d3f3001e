// Finds barriers that only part of a workgroup reaches.
//
// Threads that have returned do not count, since hardware does not wait for them and many kernels rely on that. Machine
// code does not say that a thread has returned: compilers merge what it does last with the end of the kernel. So one
// counts as having gone round a barrier only when it comes to another. If it uses LDS too early, that shows as a race.
#pragma once

#include <vector>

#include "report/report.h"

namespace emulator {

class Barriers {
 public:
  void start(const GroupPlace& group, std::span<const Wave> waves);

  // All waves have come to a barrier, or have ended.
  void pass();

 private:
  struct Record {
    u64 present;  // the lanes that have been at every barrier
    u64 absent;   // the others
    Step missed;  // a thread at the first barrier that some of this wave missed
  };

  void report(const Step& missed, const Step& elsewhere);

  const GroupPlace* group_;
  std::span<const Wave> waves_;
  bool is_out_of_step_;
  std::vector<Record> records_;  // by wave
};

}  // namespace emulator
