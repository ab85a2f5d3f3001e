// The same expressions on the GPU and on the CPU, so that the compiler says what each instruction must do.
// They run once with different values in each lane, and once with uniform values, which go to the scalar unit.
#include <algorithm>
#include <cmath>
#include <limits>

#include "expect.h"

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;
using f16 = _Float16;
using f16x2 = f16 __attribute__((ext_vector_type(2)));
using f32x2 = float __attribute__((ext_vector_type(2)));
using u16x2 = u16 __attribute__((ext_vector_type(2)));
using i16x2 = i16 __attribute__((ext_vector_type(2)));
using u32x16 = u32 __attribute__((ext_vector_type(16)));

#define BOTH __host__ __device__ __forceinline__
#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#define FMA __builtin_elementwise_fma
#define AS(type, value) __builtin_bit_cast(type, value)
#ifdef __HIP_DEVICE_COMPILE__
#define ON_GPU(builtin, definition) __builtin_amdgcn_##builtin
#define ASSEMBLY(kind, condition, text, definition, ...)                                 \
  ({                                                                                     \
    auto result = definition;                                                            \
    if constexpr (condition) asm(text : "=&" kind(result) : __VA_ARGS__ : "scc", "vcc"); \
    result;                                                                              \
  })
#else
#define ON_GPU(builtin, definition) (definition)
#define ASSEMBLY(kind, condition, text, definition, ...) (definition)
#endif
// For instructions that the compiler seldom chooses: one in assembly where `condition` holds, and what it must give.
#define VECTOR(condition, text, ...) SAME(ASSEMBLY("v", condition, text, __VA_ARGS__))
#define SCALAR(condition, text, ...) SAME(ASSEMBLY("s", uniform&& condition, text, __VA_ARGS__))
#define HAS(builtin) __has_builtin(__builtin_amdgcn_##builtin)

#if defined(__GFX8__)
constexpr int gfx = 8;
#elif defined(__GFX9__)
constexpr int gfx = 9;
#elif defined(__GFX10__)
constexpr int gfx = 10;
#elif defined(__GFX11__)
constexpr int gfx = 11;
#else
constexpr int gfx = 12;
#endif

struct Inputs {
  u32 a, b, c;
  i32 i, j, k;
  u64 A, B, C;
  float f, g, h;
  double F, G, H;
  f16x2 p, q, r;
};

// An integer or a float, as bits that are equal when the values are.
template <class T>
BOTH u64 bits(T value) {
  if constexpr (std::is_integral_v<T>)
    return value;
  else if constexpr (sizeof(T) == 2)
    return value != value ? -1 : AS(u16, value);
  else if constexpr (sizeof(T) == 4)
    return value != value ? -1 : AS(u32, value);
  else
    return value != value ? -1 : AS(u64, value);
}
BOTH u64 bits(f16x2 value) { return u16(bits(f16(value.x))) | bits(f16(value.y)) << 16; }
BOTH u64 bits(f32x2 value) { return u32(bits(float(value.x))) | bits(float(value.y)) << 32; }
BOTH u64 bits(u16x2 value) { return AS(u32, value); }
BOTH u64 bits(i16x2 value) { return AS(u32, value); }

// Limits a float to where converting it to an integer is defined.
template <class T>
BOTH T within(T value, float low, float high) {
  return value > T(low) && value < T(high) ? value : 0;
}

BOTH unsigned __int128 join(u64 high, u64 low) { return (unsigned __int128)high << 64 | low; }

template <class T>
BOTH u32 saturated(i64 value) {
  return std::make_unsigned_t<T>(
      MIN(MAX(value, i64{std::numeric_limits<T>::min()}), i64{std::numeric_limits<T>::max()}));
}

// A negative width means signed elements.
BOTH i64 dot(u32 a, int a_width, u32 b, int b_width) {
  auto element = [](u32 word, int width, int bit) {
    return width < 0 ? i64{i32(word << (32 + width - bit)) >> (32 + width)}
                     : i64{word << (32 - width - bit) >> (32 - width)};
  };
  i64 sum = 0;
  for (int bit = 0; bit < 32; bit += abs(a_width)) sum += element(a, a_width, bit) * element(b, b_width, bit);
  return sum;
}

BOTH u32 as_word(f16 value) { return AS(u16, value); }
BOTH u32 nearest_bf16(float value) { return (AS(u32, value) + 0x7fff + (AS(u32, value) >> 16 & 1)) >> 16; }

BOTH u32 pick_and_set(u32 a, u32 b, u32 c) {
  u32x16 values = u32x16{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16} * c;
  values[a % 16] = b;
  return values[b % 16] - values[5];
}

// The CPU has no fused multiply-add of halves. A double holds the exact result, or one that rounds the same.
BOTH f16 fused(f16 a, f16 b, f16 c) {
#ifdef __HIP_DEVICE_COMPILE__
  return FMA(a, b, c);
#else
  return double(a) * double(b) + double(c);
#endif
}
BOTH f16x2 fused(f16x2 a, f16x2 b, f16x2 c) { return {fused(a.x, b.x, c.x), fused(a.y, b.y, c.y)}; }

// `load()` gives the inputs anew each time, so that the compiler shares no work between expressions.
template <bool uniform = false, class Load, class Report>
BOTH void evaluate(Load load, Report report) {
#define NEAR(ulps, ...)                                                    \
  {                                                                        \
    auto [a, b, c, i, j, k, A, B, C, f, g, h, F, G, H, p, q, r] = *load(); \
    report(#__VA_ARGS__, bits(__VA_ARGS__), ulps);                         \
  }
#define SAME(...) NEAR(0, __VA_ARGS__)
#include "expressions.inc"
}

template <bool uniform>
__global__ __launch_bounds__(64) void run(const Inputs* inputs, u64* results, u32 count) {
  u32 index = uniform ? blockIdx.x : blockIdx.x * 64 + threadIdx.x;
  auto* input = (const __attribute__((address_space(4))) Inputs*)inputs + index;
  results += index;
  auto load = [&] {
    u32 zero = 0;
    asm volatile("" : "+s"(zero));
    return (const Inputs*)(input + zero);
  };
  evaluate<uniform>(load, [&](const char*, u64 result, int) { *results = result, results += count; });
}

u32 some_word() {
  constexpr u32 edges[] = {0,      1,        2,          31,         32,         0x7fff, 0x8000,
                           0xffff, 0xffffff, 0x7fffffff, 0x80000000, 0x80008000, -2u,    -1u};
  u32 kind = random_word() % 4;
  return kind == 0   ? edges[random_word() % std::size(edges)]
         : kind == 1 ? i32(random_word()) >> random_word() % 32
                     : random_word();
}

u64 some_pair() { return u64{some_word()} << 32 | some_word(); }

double some_real(int exponents, double denormal) {
  const double edges[] = {0, 1, 0.5, 1.5, 2.5, denormal, INFINITY, NAN};
  double sign = random_word() % 2 ? 1 : -1, mantissa = 1 + (u64{random_word()} << 20 ^ random_word()) * 0x1p-52;
  u32 kind = random_word() % 4, range = kind == 1 ? exponents : 4;
  return sign * (kind == 0 ? edges[random_word() % std::size(edges)]
                           : std::ldexp(mantissa, int(random_word() % (2 * range) - range)));
}

Inputs some_inputs(size_t) {
  auto word = some_word;
  auto single = [] { return float(some_real(127, 1e-40)); };
  auto real = [] { return some_real(1023, 1e-310); };
  auto halves = [] { return f16x2{f16(some_real(15, 1e-6)), f16(some_real(15, 1e-6))}; };
  return {word(),   word(),   word(),   i32(word()), i32(word()), i32(word()), some_pair(), some_pair(), some_pair(),
          single(), single(), single(), real(),      real(),      real(),      halves(),    halves(),    halves()};
}

int main() {
  constexpr u32 count = 1024;
  auto inputs = generate<Inputs>(count, some_inputs);
  std::vector<std::pair<const char*, int>> expressions;
  evaluate([&] { return &inputs[0]; }, [&](const char* text, u64, int ulps) { expressions.push_back({text, ulps}); });
  std::vector<u64> wanted(expressions.size() * count);
  for (u32 i = 0; i < count; i++)
    evaluate([&] { return &inputs[i]; },
             [&, at = i](const char*, u64 result, int) mutable { wanted[at] = result, at += count; });

  OnGpu<Inputs> on_gpu(inputs);
  for (bool uniform : {false, true}) {
    OnGpu<u64> results(wanted.size());
    if (uniform)
      run<true><<<count, 1>>>(on_gpu.data, results.data, count);
    else
      run<false><<<count / 64, 64>>>(on_gpu.data, results.data, count);
    auto got = results.read();
    for (size_t n = 0; n < expressions.size(); n++) {
      auto [text, ulps] = expressions[n];
      expect(std::string(uniform ? "uniform " : "") + text, count, [&](size_t i) {
        u64 result = got[n * count + i], right = wanted[n * count + i];
        if (result - right + ulps <= 2u * ulps) return true;
        std::printf("%#lx is not %#lx\n", result, right);
        return false;
      });
    }
  }
  return failures != 0;
}
