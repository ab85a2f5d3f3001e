// The copy engine, as far as the runtime uses it.
#include <algorithm>
#include <cstring>

#include "common/clock.h"
#include "common/fault.h"
#include "driver/queue.h"

namespace emulator {
namespace {

enum Opcode : u8 {
  no_operation = 0,
  copy = 1,
  fence = 5,
  trap = 6,
  poll_memory = 8,
  atomic_add = 10,
  fill = 11,
  timestamp = 13,
  cache_control = 17,
};
enum CopyKind : u8 { linear = 0, rectangle = 4 };

class CopyEngine {
 public:
  explicit CopyEngine(Queue& queue)
      : queue_(queue), pages_(queue.gpu.pages), position_(pages_.at<u64>(queue.request.read_pointer)) {}

  void run_next_packet() {
    queue_.wait_until([&] { return i64(load_acquire(queue_.doorbell)) > i64(position_); });
    u32 words = run_packet();
    store_release(position_, position_ + 4 * words);
  }

 private:
  u32 word(u32 index) {
    return pages_.at<u32>(queue_.request.ring + (position_ + 4 * index) % queue_.request.ring_size);
  }
  u64 pair(u32 index) { return word(index) | u64{word(index + 1)} << 32; }
  u64 byte_count(u32 index) { return bit_field(word(index), 0, 30) + 1; }

  // Returns the packet's length in words.
  u32 run_packet() {
    u32 header = word(0);
    switch (u8(header)) {
      case no_operation: return 1 + bit_field(header, 16, 14);
      case copy:
        if (u8(header >> 8) == linear) return copy_bytes(pair(5), pair(3), byte_count(1)), 7;
        if (u8(header >> 8) == rectangle) return copy_rectangle(), 13;
        break;
      case fence:
        store_release(pages_.at<u32>(pair(1)), word(3));
        queue_.poller.poll();
        return 4;
      case trap: queue_.events.set(bit_field(word(1), 0, 28)); return 2;
      case poll_memory:
        if (header >> 31) wait_for_value();  // otherwise it flushes a cache through a register
        return 6;
      case atomic_add:
        __atomic_fetch_add(&pages_.at<u64>(pair(1)), pair(3), __ATOMIC_SEQ_CST);
        queue_.poller.poll();
        return 8;
      case fill: fill_words(pair(1), word(3), byte_count(4)); return 5;
      case timestamp: pages_.at<u64>(pair(1)) = gpu_clock(); return 3;
      case cache_control: return 5;
    }
    throw Fault{format("SDMA packet %#x is not emulated", header)};
  }

  void wait_for_value() {
    const u32& watched = pages_.at<u32>(pair(1));
    u32 value = word(3), mask = word(4);
    queue_.wait_until([&] { return (load_acquire(watched) & mask) == value; });
  }

  u8* destination(u64 address, u64 size) {
    const Allocation& allocation = pages_.allocation_at(address, size);
    if (allocation.written) std::memset(allocation.written + (address - allocation.address), 1, size);
    return allocation.place_of(address);
  }

  void copy_bytes(u64 to, u64 from, u64 size) {
    while (size) {
      u64 step = std::min(size, page_size - std::max(to % page_size, from % page_size));
      std::memmove(destination(to, step), pages_.translate(from, step), step);
      to += step, from += step, size -= step;
    }
  }

  void fill_words(u64 to, u32 value, u64 size) {
    for (u64 offset = 0; offset < size; offset += 4) std::memcpy(destination(to + offset, 4), &value, 4);
  }

  void copy_rectangle() {
    bool wide = queue_.gpu.target.generation() >= 12;
    int element_shift = word(0) >> 29, xy_bits = wide ? 16 : 14, z_bits = wide ? 14 : 11;
    // The source is described from word 1 on, and the destination from word 6 on.
    auto row_address = [&](u32 first, u64 y, u64 z) {
      u64 row_pitch = (word(first + 3) >> (wide ? 16 : 13)) + 1;
      u64 slice_pitch = bit_field(word(first + 4), 0, wide ? 32 : 28) + 1;
      y += bit_field(word(first + 2), 16, xy_bits);
      z += bit_field(word(first + 3), 0, z_bits);
      return pair(first) +
             ((bit_field(word(first + 2), 0, xy_bits) + y * row_pitch + z * slice_pitch) << element_shift);
    };
    u64 row_size = (bit_field(word(11), 0, xy_bits) + 1) << element_shift;
    for (u64 z = 0; z <= bit_field(word(12), 0, z_bits); z++)
      for (u64 y = 0; y <= bit_field(word(11), 16, xy_bits); y++)
        copy_bytes(row_address(6, y, z), row_address(1, y, z), row_size);
  }

  Queue& queue_;
  PageTable& pages_;
  u64& position_;
};

}  // namespace

void serve_sdma(Queue& queue) {
  CopyEngine engine(queue);
  for (;;) engine.run_next_packet();
}

}  // namespace emulator
