// A kernel as the loader leaves it in GPU memory.
#pragma once

#include <string>

#include "common/target.h"
#include "driver/page_table.h"

namespace emulator {

// See "Kernel Descriptor" in LLVM's guide to the AMDGPU back end.
struct KernelDescriptor {
  // The values that a kernel may ask to find in its first scalar registers, in their order there.
  enum Property : u16 {
    scratch_buffer = 1,
    packet_pointer = 2,
    queue_pointer = 4,
    arguments_pointer = 8,
    dispatch_id = 16,
    flat_scratch = 32,
    scratch_size = 64,
    wave32 = 1 << 10,
  };

  u32 sizes[4];
  i64 entry_offset;
  u32 reserved[5];
  u32 resources3, resources1, resources2;
  u16 properties, preload;
  u32 padding;

  u32 lanes(const Target& target) const { return target.generation() >= 10 && properties & wave32 ? 32 : 64; }
  u32 vector_registers(const Target& target) const {
    return (bit_field(resources1, 0, 6) + 1) * (lanes(target) == 32 || target.has_unified_registers() ? 8 : 4);
  }
  // The first value of the MODE register: rounding, denormals, and before gfx12 IEEE mode.
  u32 mode(const Target& target) const {
    return bit_field(resources1, 12, 8) | (target.generation() < 12 ? bit_field(resources1, 23, 1) << 9 : 0);
  }
  u32 user_registers() const { return bit_field(resources2, 1, 5); }
  bool wants_scratch_offset() const { return resources2 & 1; }
  bool wants_group_id(int axis) const { return bit_field(resources2, 7 + axis, 1); }
  bool wants_group_info() const { return bit_field(resources2, 10, 1); }
  int work_item_axes() const { return bit_field(resources2, 11, 2) + 1; }
  u32 preloaded_words() const { return bit_field(preload, 0, 7); }
  u32 first_preloaded_word() const { return bit_field(preload, 7, 9); }
};
static_assert(sizeof(KernelDescriptor) == 64);

// The kernel's symbol, from the code object that holds its descriptor.
std::string kernel_symbol(PageTable& pages, u64 descriptor_address);
std::string demangle(const std::string& symbol);

}  // namespace emulator
