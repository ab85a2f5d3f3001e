// Runs kernels.
#pragma once

#include <optional>

#include "common/types.h"
#include "dispatch/thread_pool.h"

namespace emulator {

class Events;
class Gpu;

class Dispatcher {
 public:
  struct Request {
    u64 packet_address, queue_address, id;
  };

  explicit Dispatcher(Events& events);

  // Returns when the kernel has ended. A fault in it ends the process.
  void run(Gpu& gpu, const Request& request);

 private:
  Events& events_;
  ThreadPool threads_;
  std::optional<u64> seed_;
  bool checking_;
  int statistics_file_ = -1;
};

}  // namespace emulator
