// Threads that share the work of a dispatch.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace emulator {

// A thread that takes none of the program's signals.
std::thread start_thread(std::function<void()> body);

// One helper for each core but the caller's. It is never destroyed.
class ThreadPool {
 public:
  // Calls `work` here and on up to `most_helpers` idle threads, and waits for all those calls.
  void share(size_t most_helpers, const std::function<void()>& work);

 private:
  struct Job {
    const std::function<void()>& work;
    size_t wanted;
    size_t running = 0;
  };

  [[noreturn]] void help();

  std::mutex mutex_;
  std::condition_variable job_added_, helper_finished_;
  std::vector<Job*> jobs_;  // those that want more helpers
  size_t helpers_ = 0;
};

}  // namespace emulator
