// Finds barriers that only part of a workgroup reaches.
//
// Threads that have returned do not count, since hardware does not wait for them and many kernels rely on that. Machine
// code does not say that a thread has returned, so one counts as having gone round the barrier only when it meets the
// others again: at another barrier, or at a store.
#pragma once

#include <vector>

#include "report/report.h"

namespace emulator {

class Barriers {
 public:
  void start(const GroupPlace& group, std::span<const Wave> waves);

  // The wave stores to LDS or to global memory.
  void store(const Wave& wave);
  // All waves have come to a barrier, or have ended.
  void pass();

 private:
  struct Record {
    u64 present;               // the lanes that have been at every barrier
    u64 absent;                // the others
    Step missed;               // a thread at the first barrier that some of this wave missed
    std::vector<Step> stores;  // since the last barrier
  };

  void report(const Step& missed, const Step& elsewhere);
  bool has_stored_at(const Wave& wave, const Instruction* instruction) const;

  const GroupPlace* group_;
  std::span<const Wave> waves_;
  bool is_out_of_step_;
  std::vector<Record> records_;                     // by wave
  std::vector<std::pair<Step, Step>> last_stores_;  // of waves that ended without a barrier, after that barrier
};

}  // namespace emulator
