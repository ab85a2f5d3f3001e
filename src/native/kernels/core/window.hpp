// Loads that need no branch at an edge: the GPU itself gives zeros for whatever lies outside a range of memory.
#pragma once

#include "device.hpp"

namespace tiled {

// A window has at most this many bytes. So this offset lies outside, also when a smaller one is added to it.
constexpr unsigned kOutside = 1u << 31;

// Its start and size must be the same for all lanes. Offsets are in bytes.
class Window {
#ifdef __AMDGCN__
  // The fourth word of a descriptor: raw bytes, in a format of 32 bits.
#if defined(__GFX10__)
  static constexpr int kFlags = 0x31014000;
#else
  static constexpr int kFlags = kGcn ? 0x00020000 : 0x31004000;
#endif
#endif
  const Global<char>* start;
  unsigned bytes;

 public:
  TILED_INLINE Window(const Global<void>* start, unsigned bytes) : start((const Global<char>*)start), bytes(bytes) {}

  // Only some GPUs count `uniform_offset` when they test the range, so `offset` alone must decide that.
  template <class Value>
  TILED_INLINE Value read(unsigned offset, unsigned uniform_offset = 0) const {
#ifdef __AMDGCN__
    const auto buffer = __builtin_amdgcn_make_buffer_rsrc((void*)start, 0, bytes, kFlags);
    if constexpr (sizeof(Value) == 2)
      return __builtin_amdgcn_raw_buffer_load_b16(buffer, offset, uniform_offset, 0);
    else if constexpr (sizeof(Value) == 4)
      return __builtin_amdgcn_raw_buffer_load_b32(buffer, offset, uniform_offset, 0);
    else if constexpr (sizeof(Value) == 8)
      return __builtin_amdgcn_raw_buffer_load_b64(buffer, offset, uniform_offset, 0);
    else
      return __builtin_amdgcn_raw_buffer_load_b128(buffer, offset, uniform_offset, 0);
#else
    return offset < bytes ? *(const Global<Value>*)(start + uniform_offset + offset) : Value(0);
#endif
  }
};

}  // namespace tiled
