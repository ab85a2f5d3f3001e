// One emulated GPU.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "common/interface.h"
#include "common/target.h"
#include "driver/page_table.h"

namespace emulator {

class Program;

class Gpu {
 public:
  using Properties = std::map<std::string, u64>;
  Gpu(Memory& memory, u32 position, Properties properties);

  // The kernel driver's check of a new compute queue.
  bool accepts(SaveArea area) const;

  // The code decoded so far. A running dispatch keeps its own alive past `forget_code`.
  std::shared_ptr<Program> program(u32 lanes);
  void forget_code();

  u32 index;
  u32 id;
  int render_minor;
  Target target;
  DrmDevice drm_device;
  u64 memory_size, memory_used = 0;
  PageTable pages;

 private:
  DriverAge driver_age_;
  SaveArea save_area_;
  std::mutex mutex_;
  std::map<u32, std::shared_ptr<Program>> programs_;  // by lanes in a wave
};

// The GPUs that the topology lists.
std::vector<std::unique_ptr<Gpu>> read_topology(Memory& memory);

}  // namespace emulator
