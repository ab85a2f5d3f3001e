// A workgroup: waves that share LDS and a barrier.
#pragma once

#include "check/checker.h"
#include "dispatch/launch.h"
#include "isa/wave.h"

namespace emulator {

// Its memory is kept from one `start` to the next.
class Workgroup {
 public:
  void start(const Launch& launch, u64 index, Counters& counters);

  // Runs the waves for a while. Returns whether all have ended.
  bool run();

 private:
  // Uninitialized, so that registers that a kernel does not use cost no memory.
  class Storage {
   public:
    u8* reserve(size_t bytes);

   private:
    struct alignas(64) Line {
      u8 bytes[64];
    };
    std::unique_ptr<Line[]> lines_;
    size_t count_ = 0;
  };

  void set_scalar_registers(Wave& wave, u32 index);
  void set_work_item_ids(Wave& wave, u32 index);
  u32 run_wave(Wave& wave, u32 most_instructions);
  [[noreturn]] void report(const Wave& wave, const Fault& fault) const;

  GroupPlace place_;
  std::vector<Wave> waves_;
  std::vector<Wave*> ready_;  // those that are neither at the barrier nor at their end
  size_t turn_ = 0;
  Random random_;
  Checker checker_;
  Storage registers_, lds_, scratch_;
};

}  // namespace emulator
