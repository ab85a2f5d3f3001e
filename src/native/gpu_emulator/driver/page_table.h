// One GPU's view of memory.
#pragma once

#include <atomic>
#include <cstddef>

#include "common/types.h"

namespace emulator {

class Memory;

// A flat address in one of these 4 GiB windows means LDS or scratch.
constexpr u64 lds_aperture = u64{1} << 48;
constexpr u64 scratch_aperture = u64{2} << 48;

// What fresh memory, LDS and registers hold: a NaN in every float format, and no valid pointer.
constexpr u32 poison = 0xfffafffa;

inline void fill_with_poison(void* start, size_t bytes) {
  for (size_t i = 0; i < bytes / 4; i++) static_cast<u32*>(start)[i] = poison;
}

// Turns GPU addresses into the host's. Entries are made when a page is first touched, and read without a lock.
class PageTable {
 public:
  PageTable(Memory& memory, u32 gpu_index) : memory_(memory), gpu_index_(gpu_index) {}

  // Null if the address is not mapped.
  u8* find(u64 address) {
    Entry* entries = address >> address_bits ? nullptr : directory_[address >> directory_shift].load();
    u8* page = entries ? entries[address / page_size % entry_count].load() : nullptr;
    return page ? page + address % page_size : find_untouched(address);
  }

  // The place of `size` bytes, at most a page. Throws a Fault unless all are mapped.
  u8* translate(u64 address, u64 size) {
    u8* start = find(address);
    if (!start) fault(address);
    u64 last = address + size - 1;
    if (address % page_size + size > page_size && find(last) != start + size - 1) fault(last - last % page_size);
    return start;
  }

  template <class T>
  T& at(u64 address) {
    return *reinterpret_cast<T*>(translate(address, sizeof(T)));
  }

  // For Memory, under its lock.
  void set(u64 address, u8* page);

 private:
  using Entry = std::atomic<u8*>;
  static constexpr int address_bits = 47, directory_shift = 30;
  static constexpr u64 entry_count = (u64{1} << directory_shift) / page_size;

  u8* find_untouched(u64 address);
  [[noreturn]] void fault(u64 address);

  Memory& memory_;
  u32 gpu_index_;
  std::atomic<Entry*> directory_[u64{1} << (address_bits - directory_shift)] = {};
};

}  // namespace emulator
