// Dot products, 8-bit floats, WMMA and MFMA against the CPU. It runs the forms that the GPU has, with the wave size of
// its build.
//
// Here each kernel puts its operands where AMD's ISA guides say that they belong. The values are small integers, so
// every result is exact.
#include <algorithm>
#include <cmath>

#include "expect.h"

enum Type { I4, U4, I8, U8, I16, U16, FP8, BF8, F16, BF16, I32, F32, F64 };

constexpr int bits_of(Type type) {
  return type <= U4 ? 4 : type <= U8 || type == FP8 || type == BF8 ? 8 : type <= BF16 ? 16 : type == F64 ? 64 : 32;
}
constexpr bool is_unsigned(Type type) { return type == U4 || type == U8 || type == U16; }

// A lane's registers for one operand.
struct Registers {
  uint32_t words[32] = {};

  void set(int item, int stride, int width, uint64_t bits) {
    if (width == 64) words[2 * item + 1] = bits >> 32;
    words[item * stride / 32] |= uint32_t(width < 32 ? bits & ((1 << width) - 1) : bits) << item * stride % 32;
  }
  // Becomes whatever type a builtin takes.
  template <class T>
  __device__ operator T() const {
    T value;
    __builtin_memcpy(&value, words, sizeof value);
    return value;
  }
};

uint64_t encode(Type type, int value, bool fnuz) {
  uint32_t single = __builtin_bit_cast(uint32_t, float(value));
  int mantissa = type == FP8 ? 3 : 2, bias = (type == FP8 ? 7 : 15) + fnuz;
  switch (type) {
    case FP8:
    case BF8: return value ? single >> 31 << 7 | ((single & 0x7fffffff) - ((127 - bias) << 23)) >> (23 - mantissa) : 0;
    case F16: return __builtin_bit_cast(uint16_t, _Float16(value));
    case BF16: return single >> 16;
    case F32: return single;
    case F64: return __builtin_bit_cast(uint64_t, double(value));
    default: return value;
  }
}

struct Place {
  int lane, item;
};

// The shape of an instruction, and where it wants its elements.
struct Form {
  enum Family { dot, gfx11, gfx12, mfma } family;
  Type d, a, b;
  int size, depth, blocks = 1;
  bool high_half = false;

  // Of A[line][k] and B[k][line]. On gfx11 every 16 lanes hold a copy.
  Place input(int block, int line, int k, int lanes) const {
    if (family == dot) return {block, k};
    if (family == gfx11) return {line, k};
    int per_lane = family == mfma ? size * depth * blocks / 64 : std::max(16 * depth / lanes, 32 / bits_of(a));
    return {line + size * (block + blocks * (k / per_lane)), k % per_lane};
  }

  Place output(int block, int row, int column, int lanes) const {
    if (family == dot) return {block, 0};
    if (family == gfx11) return {16 * (row % (lanes / 16)) + column, row / (lanes / 16)};
    if (family == gfx12 && lanes == 32) return {16 * (row / 8) + column, row % 8};
    if (family == gfx12) return {32 * (row / 4 % 2) + 16 * (row / 8) + column, row % 4};
    if (d == F64) return size == 4 ? Place{16 * row + 4 * block + column, 0} : Place{16 * (row % 4) + column, row / 4};
    if (size == 4) return {4 * block + column, row};
    if (size == 16) return {16 * (row / 4) + column, 4 * block + row % 4};
    return {32 * (row / 4 % 2) + column, 16 * block + 4 * (row / 8) + row % 4};
  }
};

int wave_size;

// gfx942 has 8-bit floats of its own.
bool is_fnuz() { return std::string(gpu_properties().gcnArchName).starts_with("gfx942"); }

struct Lane {
  Registers a, b, c, d;
};

// `ran` stays zero where the GPU lacks the instruction.
using Kernel = void (*)(Lane* lanes, int* ran);

void check(const char* name, Kernel kernel, Form form) {
  int lanes = wave_size;
  bool fnuz = is_fnuz();
  if (form.family == Form::dot) form.blocks = lanes;
  // Sums must stay exact in a narrow result. Integers use their top bit, so that signedness matters.
  auto random_values = [&](Type type, int count) {
    int range = form.d == I32 ? 1 << std::min(bits_of(type), 16) : 7;
    return generate<int>(count, [&](size_t) { return random_word() % range - (is_unsigned(type) ? 0 : range / 2); });
  };
  int size = form.size, depth = form.depth, stride = form.family == Form::gfx11 ? 32 : bits_of(form.d);
  std::vector<Lane> given(lanes);
  std::vector<Registers> wanted(lanes);
  for (int block = 0; block < form.blocks; block++) {
    auto a = random_values(form.a, size * depth), b = random_values(form.b, size * depth),
         c = random_values(form.d, size * size);
    for (int i = 0; i < size * depth; i++) {
      auto [first, item] = form.input(block, i / depth, i % depth, lanes);
      for (int lane = first; lane < lanes; lane += form.family == Form::gfx11 ? 16 : lanes) {
        given[lane].a.set(item, bits_of(form.a), bits_of(form.a), encode(form.a, a[i], fnuz));
        given[lane].b.set(item, bits_of(form.b), bits_of(form.b), encode(form.b, b[i], fnuz));
      }
    }
    for (int i = 0; i < size * size; i++) {
      uint32_t sum = c[i];
      for (int k = 0; k < depth; k++) sum += uint32_t(a[i / size * depth + k]) * b[i % size * depth + k];
      auto [lane, item] = form.output(block, i / size, i % size, lanes);
      auto put = [&](Registers& registers, int value) {
        registers.set(item, stride, form.high_half ? 32 : bits_of(form.d),
                      encode(form.d, value, false) << 16 * form.high_half);
      };
      put(given[lane].c, c[i]);
      put(wanted[lane], sum);
    }
  }

  OnGpu<Lane> on_gpu(given);
  OnGpu<int> ran(std::vector<int>{0});
  kernel<<<1, lanes>>>(on_gpu.data, ran.data);
  auto got = on_gpu.read();
  if (ran.read()[0])
    expect(name, lanes,
           [&](int lane) { return std::equal(wanted[lane].words, std::end(wanted[lane].words), got[lane].d.words); });
}

template <class Instruction>
__global__ __launch_bounds__(64) void run(Lane* lanes, int* ran) {
  Lane& lane = lanes[threadIdx.x];
  auto result = Instruction()(lane.a, lane.b, lane.c);
  __builtin_memcpy(lane.d.words, &result, sizeof result);
  *ran = !std::is_same_v<decltype(result), bool>;
}

template <class Instruction>
void check(const char* name, Form form, Instruction) {
  check(name, run<Instruction>, form);
}

#define TRY(condition, builtin, arguments, ...)                                        \
  check(#builtin #arguments, {__VA_ARGS__}, [] __device__(auto& a, auto& b, auto& c) { \
    if constexpr (condition && __has_builtin(__builtin_amdgcn_##builtin))              \
      return __builtin_amdgcn_##builtin arguments;                                     \
    else                                                                               \
      return false;                                                                    \
  })
#define DOT(builtin, arguments, d, a, b) TRY(true, builtin, arguments, Form::dot, d, a, b, 1, 32 / bits_of(a))
#define MFMA(since, builtin, d, a_type, b_type, ...) \
  TRY(cdna >= since, mfma_##builtin, (a, b, c, 0, 0, 0), Form::mfma, d, a_type, b_type, __VA_ARGS__)
#define GFX11(builtin, arguments, d, a, b, ...)                                                 \
  TRY(is_gfx11, wmma_##builtin##_w32, arguments, Form::gfx11, d, a, b, 16, 16, 1, __VA_ARGS__); \
  TRY(is_gfx11, wmma_##builtin##_w64, arguments, Form::gfx11, d, a, b, 16, 16, 1, __VA_ARGS__)
#define GFX12(builtin, arguments, d, a, b, depth)                                    \
  TRY(true, wmma_##builtin##_w32_gfx12, arguments, Form::gfx12, d, a, b, 16, depth); \
  TRY(true, wmma_##builtin##_w64_gfx12, arguments, Form::gfx12, d, a, b, 16, depth)

// Clang claims some builtins for targets that lack them.
#ifdef __GFX11__
constexpr bool is_gfx11 = true;
#else
constexpr bool is_gfx11 = false;
#endif
#if defined(__gfx942__) || defined(__gfx950__)
constexpr int cdna = 3;
#elif defined(__gfx90a__)
constexpr int cdna = 2;
#else
constexpr int cdna = 1;
#endif

void dot_products() {
  DOT(fdot2, (a, b, c, false), F32, F16, F16);
  DOT(fdot2_f16_f16, (a, b, c), F16, F16, F16);
  DOT(fdot2_f32_bf16, (a, b, c, false), F32, BF16, BF16);
  DOT(fdot2_bf16_bf16, (a, b, c), BF16, BF16, BF16);
  DOT(sdot2, (a, b, c, false), I32, I16, I16);
  DOT(udot2, (a, b, c, false), I32, U16, U16);
  DOT(sdot4, (a, b, c, false), I32, I8, I8);
  DOT(sdot4, (a, b, c, true), I32, I8, I8);
  DOT(udot4, (a, b, c, false), I32, U8, U8);
  DOT(sdot8, (a, b, c, false), I32, I4, I4);
  DOT(udot8, (a, b, c, false), I32, U4, U4);
  DOT(sudot4, (true, a, true, b, c, false), I32, I8, I8);
  DOT(sudot4, (true, a, false, b, c, false), I32, I8, U8);
  DOT(sudot4, (false, a, true, b, c, true), I32, U8, I8);
  DOT(sudot8, (true, a, true, b, c, false), I32, I4, I4);
  DOT(sudot8, (false, a, true, b, c, false), I32, U4, I4);
}

void wmma() {
  GFX11(f32_16x16x16_f16, (a, b, c), F32, F16, F16);
  GFX11(f32_16x16x16_bf16, (a, b, c), F32, BF16, BF16);
  GFX11(f16_16x16x16_f16_tied, (a, b, c, false), F16, F16, F16);
  GFX11(f16_16x16x16_f16_tied, (a, b, c, true), F16, F16, F16, true);
  GFX11(bf16_16x16x16_bf16_tied, (a, b, c, false), BF16, BF16, BF16);
  GFX11(bf16_16x16x16_bf16_tied, (a, b, c, true), BF16, BF16, BF16, true);
  GFX11(i32_16x16x16_iu8, (true, a, true, b, c, true), I32, I8, I8);
  GFX11(i32_16x16x16_iu8, (false, a, true, b, c, false), I32, U8, I8);
  GFX11(i32_16x16x16_iu4, (true, a, false, b, c, false), I32, I4, U4);

  GFX12(f32_16x16x16_f16, (a, b, c), F32, F16, F16, 16);
  GFX12(f32_16x16x16_bf16, (a, b, c), F32, BF16, BF16, 16);
  GFX12(f16_16x16x16_f16, (a, b, c), F16, F16, F16, 16);
  GFX12(bf16_16x16x16_bf16, (a, b, c), BF16, BF16, BF16, 16);
  GFX12(i32_16x16x16_iu8, (true, a, true, b, c, true), I32, I8, I8, 16);
  GFX12(i32_16x16x16_iu8, (false, a, true, b, c, false), I32, U8, I8, 16);
  GFX12(i32_16x16x16_iu4, (true, a, false, b, c, false), I32, I4, U4, 16);
  GFX12(i32_16x16x32_iu4, (true, a, true, b, c, false), I32, I4, I4, 32);
  GFX12(f32_16x16x16_fp8_fp8, (a, b, c), F32, FP8, FP8, 16);
  GFX12(f32_16x16x16_fp8_bf8, (a, b, c), F32, FP8, BF8, 16);
  GFX12(f32_16x16x16_bf8_fp8, (a, b, c), F32, BF8, FP8, 16);
  GFX12(f32_16x16x16_bf8_bf8, (a, b, c), F32, BF8, BF8, 16);
}

// After the first generation of CDNA that has it and the types come the size, the depth, and how many products there
// are.
void mfma() {
  MFMA(1, f32_4x4x1f32, F32, F32, F32, 4, 1, 16);
  MFMA(1, f32_16x16x1f32, F32, F32, F32, 16, 1, 4);
  MFMA(1, f32_32x32x1f32, F32, F32, F32, 32, 1, 2);
  MFMA(1, f32_16x16x4f32, F32, F32, F32, 16, 4);
  MFMA(1, f32_32x32x2f32, F32, F32, F32, 32, 2);
  MFMA(1, f32_32x32x4f16, F32, F16, F16, 32, 4, 2);
  MFMA(1, f32_16x16x16f16, F32, F16, F16, 16, 16);
  MFMA(2, f32_32x32x8bf16_1k, F32, BF16, BF16, 32, 8);
  MFMA(3, f32_16x16x32_f16, F32, F16, F16, 16, 32);
  MFMA(3, f32_16x16x32_fp8_bf8, F32, FP8, BF8, 16, 32);
  MFMA(1, i32_16x16x4i8, I32, I8, I8, 16, 4, 4);
  MFMA(3, i32_32x32x16_i8, I32, I8, I8, 32, 16);
  MFMA(2, f64_16x16x4f64, F64, F64, F64, 16, 4);
  MFMA(2, f64_4x4x4f64, F64, F64, F64, 4, 4, 4);
}

// Each byte as fp8 and as bf8: widened alone and in a pair, then narrowed again from a little nearer to zero.
struct Conversion {
  float alone, in_pair;
  int narrowed;
};

__global__ void convert_float8(Conversion* out) {
#if __has_builtin(__builtin_amdgcn_cvt_f32_fp8)
  int word = threadIdx.x << 16;
  float fp8 = __builtin_amdgcn_cvt_f32_fp8(word, 2), bf8 = __builtin_amdgcn_cvt_f32_bf8(word, 2);
  out[threadIdx.x] = {fp8, __builtin_amdgcn_cvt_pk_f32_fp8(word << 8, true)[1],
                      __builtin_amdgcn_cvt_pk_fp8_f32(0, fp8 * 0.98f, 7, true)};
  out[threadIdx.x + 256] = {bf8, __builtin_amdgcn_cvt_pk_f32_bf8(word >> 16, false)[0],
                            __builtin_amdgcn_cvt_pk_bf8_f32(0, bf8 * 0.98f, 7, true)};
#endif
}

void float8() {
  OnGpu<Conversion> out(std::vector<Conversion>(512));
  convert_float8<<<1, 256>>>(out.data);
  auto got = out.read();
  if (!got[0].narrowed) return;
  expect("float8", 512, [&](int i) {
    int byte = i % 256, steps = i < 256 ? 8 : 4, exponent = byte % 128 / steps, bias = (i < 256 ? 7 : 15) + is_fnuz();
    bool is_finite = is_fnuz() ? byte != 0x80 : byte % 128 < (i < 256 ? 0x7f : 0x7c);
    float value =
        std::ldexp(byte % steps + (exponent ? steps : 0), std::max(exponent, 1) - bias) / steps * (byte < 128 ? 1 : -1);
    if (!is_finite) return !std::isfinite(got[i].alone);
    return got[i].alone == value && got[i].in_pair == value && got[i].narrowed == (byte << 24 | 7);
  });
}

__global__ void find_wave_size(int* size) { *size = __builtin_amdgcn_wavefrontsize(); }

int main() {
  OnGpu<int> size(1);
  find_wave_size<<<1, 1>>>(size.data);
  wave_size = size.read()[0];
  dot_products();
  float8();
  wmma();
  if (wave_size == 64) mfma();
  return failures != 0;
}
