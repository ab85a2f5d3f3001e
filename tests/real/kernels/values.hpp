// Numbers of the kernels' types on the CPU, and memory for them on the GPU.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <istream>
#include <random>
#include <string>

#include "core/queue.hpp"

#define CHECK(call)                                               \
  do {                                                            \
    if (const int status = (call)) {                              \
      std::fprintf(stderr, "%s gave status %d\n", #call, status); \
      std::exit(1);                                               \
    }                                                             \
  } while (false)

using tiled::size_of;
using tiled::Type;

inline std::istream& operator>>(std::istream& line, Type& type) {
  const std::string in_order[] = {"f32", "f16", "bf16", "f64", "i8", "i32"};
  std::string name;
  line >> name;
  type = Type(std::find(in_order, std::end(in_order), name) - in_order);
  return line;
}

// Half a unit in the last place of 1.
inline double rounding(Type type) {
  const double in_order[] = {0x1p-24, 0x1p-11, 0x1p-8, 0x1p-53, 0, 0};
  return in_order[int(type)];
}

inline double decode(Type type, const char* from) {
  uint64_t bits = 0;
  std::memcpy(&bits, from, size_of(type));
  switch (type) {
    case Type::f32: return __builtin_bit_cast(float, uint32_t(bits));
    case Type::f16: return float(__builtin_bit_cast(_Float16, uint16_t(bits)));
    case Type::bf16: return __builtin_bit_cast(float, uint32_t(bits << 16));
    case Type::f64: return __builtin_bit_cast(double, bits);
    case Type::i8: return int8_t(bits);
    default: return int32_t(bits);
  }
}

inline void encode(Type type, double value, char* to) {
  uint64_t bits;
  switch (type) {
    case Type::f32: bits = __builtin_bit_cast(uint32_t, float(value)); break;
    case Type::f16: bits = __builtin_bit_cast(uint16_t, _Float16(float(value))); break;
    case Type::bf16: bits = __builtin_bit_cast(uint32_t, float(value)) >> 16; break;
    case Type::f64: bits = __builtin_bit_cast(uint64_t, value); break;
    default: bits = int64_t(value);
  }
  std::memcpy(to, &bits, size_of(type));
}

// From -1 to 1, or for integers any byte.
inline double random_value(Type type, std::mt19937& random) {
  return type == Type::i8 || type == Type::i32 ? int8_t(random()) : int32_t(random()) * 0x1p-31;
}

// Device memory whose last byte is the last of a page. The emulator maps nothing behind it.
class Buffer {
  char* pages;

 public:
  char* data;

  Buffer(const void* contents, size_t size) {
    const size_t whole = (size / 4096 + 1) * 4096;
    CHECK(hipMalloc(&pages, whole));
    data = pages + whole - size;
    if (size) CHECK(hipMemcpy(data, contents, size, hipMemcpyHostToDevice));
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { CHECK(hipFree(pages)); }
};
