// The buffers that the runtime allocates, and which GPUs they are mapped to.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "driver/gpu.h"
#include "driver/kfd.h"

namespace emulator {

// The methods that answer a request return zero or an errno.
class Memory {
 public:
  static constexpr u64 doorbell_page_size = 8192;

  Memory();

  // One sparse file stands for all device files, so that the runtime's own mmap calls work.
  int file() const { return file_; }
  u64 doorbell_offset(const Gpu& gpu) const { return gpu.index * doorbell_page_size; }
  u64* doorbells(const Gpu& gpu) const { return reinterpret_cast<u64*>(doorbells_ + doorbell_offset(gpu)); }

  int allocate(Gpu& gpu, kfd::AllocateMemory& request);
  int free(u64 handle);
  int map(u64 handle, Gpu& gpu);
  int unmap(u64 handle, Gpu& gpu);
  u64 available(const Gpu& gpu);

  // Enters the pages around `address` in a GPU's page table. Returns its place, or null if it is not mapped.
  u8* touch(u64 address, u32 gpu_index);
  // Says where an unmapped address lies.
  std::string describe(u64 address, u32 gpu_index);

 private:
  struct Buffer {
    u64 address, size;
    u8* host;
    bool owns_host;
    u64 file_offset;          // zero if the file does not hold it
    Gpu* video_memory_of;     // null for the host's memory
    std::vector<bool> fresh;  // by chunk: not poisoned yet
    std::vector<Gpu*> gpus;
  };

  void unmap(Buffer& buffer, Gpu& gpu);

  int file_;
  u64 file_end_;
  u8* doorbells_;
  std::mutex mutex_;
  u64 last_handle_ = 0;
  std::map<u64, Buffer> buffers_;                  // by handle
  std::map<std::pair<u32, u64>, Buffer*> mapped_;  // by GPU and address
};

}  // namespace emulator
