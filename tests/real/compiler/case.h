// CASE(name) { ... } is a function of three numbers, a, b and c. The same text compiles as C for the CPU, as HIP and
// as OpenCL C. A GPU gets two kernels for each case, since it has other instructions for values that all lanes share.
#pragma once

typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long i64;
typedef unsigned long u64;

#if defined(__HIP__)
#define FUNCTION static __attribute__((device))
#define KERNEL extern "C" __attribute__((global))
#define GLOBAL
#elif defined(__OPENCL_C_VERSION__)
#define FUNCTION static
#define KERNEL kernel
#define GLOBAL global
#else
#define FUNCTION static
#endif
#define NOT_INLINED FUNCTION __attribute__((noinline))

#ifdef KERNEL
#define ENTRY(entry, name, index)                            \
  KERNEL void entry(GLOBAL const u64* in, GLOBAL u64* out) { \
    u32 i = index;                                           \
    out[i] = name(in[3 * i], in[3 * i + 1], in[3 * i + 2]);  \
  }
#define ENTRIES(name)                                                                                      \
  ENTRY(divergent_##name, name, __builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x()) \
  ENTRY(uniform_##name, name, __builtin_amdgcn_workgroup_id_x())
#else
#define ENTRIES(name)                                                                       \
  void cpu_##name(const u64* in, u64* out, u32 count) {                                     \
    for (u32 i = 0; i < count; i++) out[i] = name(in[3 * i], in[3 * i + 1], in[3 * i + 2]); \
  }
#endif

#define CASE(name)                                                        \
  FUNCTION inline __attribute__((always_inline)) u64 name(u64, u64, u64); \
  ENTRIES(name)                                                           \
  FUNCTION inline u64 name(u64 a, u64 b, u64 c)

#ifdef __clang__
#define ROTATE_LEFT __builtin_rotateleft32
#define ROTATE_RIGHT __builtin_rotateright32
#else
static inline u32 ROTATE_LEFT(u32 x, u32 n) { return x << (n & 31) | x >> (-n & 31); }
static inline u32 ROTATE_RIGHT(u32 x, u32 n) { return ROTATE_LEFT(x, -n); }
#endif
