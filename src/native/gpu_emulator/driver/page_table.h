// One GPU's view of memory.
#pragma once

#include <atomic>
#include <cstddef>
#include <string>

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

struct Allocation {
  // It is poisoned and entered in page tables a chunk at a time, so that what is never touched costs nothing.
  static constexpr u64 chunk_size = 256 << 10;

  // As the program asked for them. The rest of the first and last pages is mapped too.
  u64 address, size;
  u8* host;
  u8* written;  // under --check, for the program's video memory: whether each byte has been written
  bool is_fine_grained_host_memory;

  u64 first_page() const { return address - address % page_size; }
  u8* place_of(u64 inside) const { return host + (inside - address); }
  // Says where an access lies, in the allocation or near it.
  std::string describe(u64 start, u64 bytes) const;
};

// Turns GPU addresses into the host's. Entries are made when a page is first touched, and read without a lock.
class PageTable {
 public:
  PageTable(Memory& memory, u32 gpu_index) : memory_(memory), gpu_index_(gpu_index) {}

  // Null if the address is not mapped.
  const Allocation* find_allocation(u64 address) {
    Entry* entries = address >> address_bits ? nullptr : directory_[address >> directory_shift].load();
    const Allocation* found = entries ? entries[address / page_size % entry_count].load() : nullptr;
    return found ? found : find_untouched(address);
  }
  u8* find(u64 address) {
    const Allocation* allocation = find_allocation(address);
    return allocation ? allocation->place_of(address) : nullptr;
  }

  // These take `size` bytes, at most a page. They throw a Fault unless all are mapped, which names `lane`.
  const Allocation& allocation_at(u64 address, u64 size, int lane = -1) {
    const Allocation* found = find_allocation(address);
    if (!found || (address % page_size + size > page_size && find_allocation(address + size - 1) != found))
      fault(address, size, lane);
    return *found;
  }
  u8* translate(u64 address, u64 size) { return allocation_at(address, size).place_of(address); }

  template <class T>
  T& at(u64 address) {
    return *reinterpret_cast<T*>(translate(address, sizeof(T)));
  }

  // For Memory, under its lock.
  void set(u64 address, const Allocation* allocation);

 private:
  using Entry = std::atomic<const Allocation*>;
  static constexpr int address_bits = 47, directory_shift = 30;
  static constexpr u64 entry_count = (u64{1} << directory_shift) / page_size;

  const Allocation* find_untouched(u64 address);
  [[noreturn]] void fault(u64 address, u64 size, int lane);

  Memory& memory_;
  u32 gpu_index_;
  std::atomic<Entry*> directory_[u64{1} << (address_bits - directory_shift)] = {};
};

}  // namespace emulator
