// Waiting for memory to change.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

namespace emulator {

// The runtime rings a doorbell or sets a signal with a plain store, which wakes nobody. So one of the waiting threads
// polls for them all, less often the longer nothing happens.
class Poller {
 public:
  // `condition` may be called on any thread, and must not throw.
  void wait_until(const std::function<bool()>& condition);

  // Polls now, because something has probably changed.
  void poll();

 private:
  struct Waiter {
    const std::function<bool()>& condition;
    std::condition_variable woken;
    bool done = false;
  };

  void wake_ready();

  std::mutex mutex_;
  std::vector<Waiter*> waiters_;  // the first one polls
  std::chrono::steady_clock::time_point last_change_;
};

}  // namespace emulator
