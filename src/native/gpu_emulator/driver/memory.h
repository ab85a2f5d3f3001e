// The buffers that the runtime allocates, and which GPUs they are mapped to.
#pragma once

#include <deque>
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

  // The driver deals in pages, and so learns from these what the program asked for.
  void set_exact_size(u64 address, u64 size);
  void set_fine_grained(u64 address, bool is_fine_grained);
  // Keeps the addresses of what the runtime has just released from being used again for a long time.
  void quarantine(u64 address);
  // The pool of hipMallocAsync keeps a freed buffer, and hands it out again for a size that may be smaller.
  void take_from_pool(u64 address, u64 size);
  void return_to_pool(u64 address);

  // Enters the pages around `address` in a GPU's page table. Null if it is not mapped.
  const Allocation* touch(u64 address, u32 gpu_index);
  // Says what is wrong with an access that is not mapped.
  std::string describe(u64 address, u64 bytes, u32 gpu_index);

 private:
  struct Buffer : Allocation {
    u64 mapped_size;
    bool is_programs;  // and not the runtime's own
    bool is_in_pool;
    bool owns_host;
    u64 file_offset;          // zero if the file does not hold it
    Gpu* video_memory_of;     // null for the host's memory
    std::vector<bool> fresh;  // by chunk: not poisoned yet
    std::vector<Gpu*> gpus;
  };

  struct Freed : Allocation {
    bool is_held;  // its addresses are reserved

    u64 held_size() const { return address % page_size + size; }
  };

  Buffer* find_buffer(u64 address);
  void unmap(Buffer& buffer, Gpu& gpu);
  static void forget_pages(const Buffer& buffer, Gpu& gpu);

  int file_;
  u64 file_end_;
  u8* doorbells_;
  std::mutex mutex_;
  u64 last_handle_ = 0;
  std::map<u64, Buffer> buffers_;                  // by handle
  std::map<std::pair<u32, u64>, Buffer*> mapped_;  // by GPU and address
  std::deque<Freed> freed_;                        // the oldest first
  u64 freed_bytes_ = 0;
};

}  // namespace emulator
