// Events, with which a GPU wakes a thread of the runtime.
#pragma once

#include <condition_variable>
#include <mutex>

#include "driver/kfd.h"

namespace emulator {

// The methods return zero or an errno.
class Events {
 public:
  int create(kfd::CreateEvent& request);
  int destroy(u32 id);
  int set(u32 id);
  int reset(u32 id);
  int wait(kfd::WaitEvents& request);

 private:
  struct Event {
    bool exists, is_signal, auto_reset, is_set;
    u64 age;  // counts the times that it was set, so that no waiter misses one
  };
  static constexpr u32 limit = 4096;

  Event* find(u32 id) { return id < limit && events_[id].exists ? &events_[id] : nullptr; }

  std::mutex mutex_;
  std::condition_variable changed_;
  Event events_[limit] = {};
};

}  // namespace emulator
