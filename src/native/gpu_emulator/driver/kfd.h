// The part of the kernel driver's interface that the runtime uses. Hosts' copies of kfd_ioctl.h are too old or missing.
#pragma once

#include "common/types.h"

namespace emulator::kfd {

enum Request : u8 {
  get_version = 0x01,
  create_queue = 0x02,
  destroy_queue = 0x03,
  set_memory_policy = 0x04,
  get_clock_counters = 0x05,
  update_queue = 0x07,
  create_event = 0x08,
  destroy_event = 0x09,
  set_event = 0x0a,
  reset_event = 0x0b,
  wait_events = 0x0c,
  set_scratch_backing = 0x11,
  get_tile_config = 0x12,
  set_trap_handler = 0x13,
  get_apertures = 0x14,
  acquire_vm = 0x15,
  allocate_memory = 0x16,
  free_memory = 0x17,
  map_memory = 0x18,
  unmap_memory = 0x19,
  set_cu_mask = 0x1a,
  set_xnack_mode = 0x21,
  available_memory = 0x23,
  runtime_enable = 0x25,
};

struct Version {
  u32 major, minor;
};

struct CreateQueue {
  enum Type : u32 { sdma = 1, aql = 2, sdma_by_engine = 4 };
  u64 ring, write_pointer, read_pointer, doorbell_offset;
  u32 ring_size, gpu_id;
  Type type;
  u32 percentage, priority, queue_id;
  u64 eop_buffer, eop_buffer_size, save_area;
  u32 save_area_size, control_stack_size;
};

struct ClockCounters {
  u64 gpu, cpu, system, system_frequency;
};

struct CreateEvent {
  enum Type : u32 { signal = 0 };
  u64 page_offset;
  u32 trigger_data;
  Type type;
  u32 auto_reset, node, event_id, slot;
};

struct EventData {
  u64 last_age, exception[3], extension;
  u32 event_id, padding;
};

struct WaitEvents {
  enum Result : u32 { complete, timed_out, failed };
  EventData* events;
  u32 count, wait_for_all, milliseconds;
  Result result;
};

struct TileConfig {
  u64 tiles, macro_tiles;
  u32 tile_count, macro_tile_count, gpu_id, address_config;
};

struct Apertures {
  u64 lds_base, lds_limit, scratch_base, scratch_limit, gpuvm_base, gpuvm_limit;
  u32 gpu_id, padding;
};

struct GetApertures {
  Apertures* gpus;
  u32 count;
};

struct AllocateMemory {
  enum Flag : u32 { vram = 1, user_pointer = 4, doorbell = 8, coherent = 1 << 26, host_visible = 1 << 29 };
  u64 address, size, handle, mmap_offset;
  u32 gpu_id, flags;
};

struct MapMemory {
  u64 handle;
  const u32* gpu_ids;
  u32 count, done;
};

struct AvailableMemory {
  u64 bytes;
  u32 gpu_id;
};

}  // namespace emulator::kfd
