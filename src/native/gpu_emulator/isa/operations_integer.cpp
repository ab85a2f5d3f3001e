// Integer arithmetic and bit operations. 16-bit values arrive widened by their signedness, and are cut when stored.
#include <algorithm>
#include <bit>
#include <limits>

#include "isa/assembly.h"
#include "isa/operations.h"

namespace emulator {
namespace {

using enum Format;

template <class T>
u32 saturate(i64 value) {
  return std::clamp<i64>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
}

template <class T>
T median(T a, T b, T c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

template <class T>
bool compare_integers(T a, T b, u32 outcomes) {
  return outcomes & ((a < b) * less | (a == b) * equal | (a > b) * greater);
}

u32 low_bits(u32 count) { return (1u << count % 32) - 1; }
u32 u24(u32 value) { return value & 0xffffff; }
i32 i24(u32 value) { return i32(value << 8) >> 8; }
u64 join(u32 high, u32 low) { return u64{high} << 32 | low; }
u32 distance(u32 a, u32 b) { return std::max(a, b) - std::min(a, b); }

u32 reverse_bits(u32 value) {
  value = (value & 0x55555555) << 1 | (value >> 1 & 0x55555555);
  value = (value & 0x33333333) << 2 | (value >> 2 & 0x33333333);
  value = (value & 0x0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f);
  return __builtin_bswap32(value);
}

// Selectors 0 to 7 take a byte, 8 to 11 spread the sign of a half, 12 gives zeros and the rest give ones.
u32 select_byte(u32 high, u32 low, u32 selector) {
  u32 byte = (selector & 4 ? high : low) >> 8 * (selector & 3) & 0xff;
  u32 sign = (selector & 2 ? high : low) >> (selector & 1 ? 31 : 15) & 1;
  return selector < 8 ? byte : selector < 12 ? sign * 0xff : selector == 12 ? 0 : 0xff;
}

void define_arithmetic() {
  define("add_u32 add_i32 add_u16 add_i16 add_co_u32", [](u32 a, u32 b) { return a + b; });
  define("sub_u32 sub_i32 sub_u16 sub_i16 sub_co_u32", [](u32 a, u32 b) { return a - b; });
  define("subrev_u32 subrev_u16 subrev_co_u32", [](u32 a, u32 b) { return b - a; });
  define("add_co_ci_u32", [](u32 a, u32 b, bool carry) { return a + b + carry; });
  define("sub_co_ci_u32", [](u32 a, u32 b, bool borrow) { return a - b - borrow; });
  define("subrev_co_ci_u32", [](u32 a, u32 b, bool borrow) { return b - a - borrow; });
  // Written as a + b < a, the compiler would use the carry flag and not vectorize it.
  define("add_co_u32:flag", [](u32 a, u32 b) { return std::min(~a, b) != b; });
  define("sub_co_u32:flag", [](u32 a, u32 b) { return a < b; });
  define("subrev_co_u32:flag", [](u32 a, u32 b) { return b < a; });
  define("add_co_ci_u32:flag",
         [](u32 a, u32 b, bool carry) -> bool { return (std::min(~a, b) != b) | ((~a == b) & carry); });
  define("sub_co_ci_u32:flag", [](u32 a, u32 b, bool borrow) -> bool { return (a < b) | ((a == b) & borrow); });
  define("subrev_co_ci_u32:flag", [](u32 a, u32 b, bool borrow) -> bool { return (b < a) | ((a == b) & borrow); });
  define("add3_u32", [](u32 a, u32 b, u32 c) { return a + b + c; });
  define("xad_u32", [](u32 a, u32 b, u32 c) { return (a ^ b) + c; });
  define("sad_u32", [](u32 a, u32 b, u32 c) { return distance(a, b) + c; });
  define("sad_u16", [](u32 a, u32 b, u32 c) { return distance(u16(a), u16(b)) + distance(a >> 16, b >> 16) + c; },
         {B32, B32, B32, B32});
  define("sad_u8", [](u32 a, u32 b, u32 c) {
    for (int shift : {0, 8, 16, 24}) c += distance(u8(a >> shift), u8(b >> shift));
    return c;
  });

  define("mul_lo_u32 mul_lo_u16", [](u32 a, u32 b) { return a * b; });
  define("mul_hi_u32", [](u32 a, u32 b) { return u32(u64{a} * b >> 32); });
  define("mul_hi_i32", [](i32 a, i32 b) { return i32(i64{a} * b >> 32); });
  define("mul_u32_u24", [](u32 a, u32 b) { return u24(a) * u24(b); });
  define("mul_i32_i24", [](u32 a, u32 b) { return i24(a) * i24(b); });
  define("mul_hi_u32_u24", [](u32 a, u32 b) { return u32(u64{u24(a)} * u24(b) >> 32); });
  define("mul_hi_i32_i24", [](u32 a, u32 b) { return i32(i64{i24(a)} * i24(b) >> 32); });
  define("mad_u32_u24", [](u32 a, u32 b, u32 c) { return u24(a) * u24(b) + c; });
  define("mad_i32_i24", [](u32 a, u32 b, u32 c) { return i24(a) * i24(b) + c; });
  auto multiply_add = [](u32 a, u32 b, u32 c) { return a * b + c; };
  define("mad_u16 mad_i16 mad_legacy_u16 mad_legacy_i16", multiply_add);
  define("mad_u32_u16", multiply_add, {B32, U16, U16, B32});
  define("mad_i32_i16", multiply_add, {B32, I16, I16, B32});
  define("mad_u64_u32", [](u32 a, u32 b, u64 c) { return u64{a} * b + c; });
  define("mad_i64_i32", [](i32 a, i32 b, i64 c) { return i64{a} * b + c; });
  define("mad_u64_u32:flag", [](u32 a, u32 b, u64 c) { return u64{a} * b + c < c; });
  define("mad_i64_i32:flag", [](i32 a, i32 b, i64 c) { return __int128{i64{a} * b} + c < 0; });
}

void define_saturating() {
  define("add_u32:clamp add_co_u32:clamp", [](u32 a, u32 b) { return a + std::min(b, ~a); });
  define("sub_u32:clamp sub_co_u32:clamp sub_u16:clamp", [](u32 a, u32 b) { return a - std::min(a, b); });
  define("subrev_u32:clamp subrev_co_u32:clamp subrev_u16:clamp", [](u32 a, u32 b) { return b - std::min(a, b); });
  define("add_i32:clamp", [](i32 a, i32 b) { return saturate<i32>(i64{a} + b); });
  define("sub_i32:clamp", [](i32 a, i32 b) { return saturate<i32>(i64{a} - b); });
  define("add_u16:clamp", [](u32 a, u32 b) { return saturate<u16>(a + b); });
  define("add_i16:clamp", [](i32 a, i32 b) { return saturate<i16>(a + b); });
  define("sub_i16:clamp", [](i32 a, i32 b) { return saturate<i16>(a - b); });
  define("mad_u16:clamp", [](u32 a, u32 b, u32 c) { return saturate<u16>(a * b + c); });
  define("mad_i16:clamp", [](i32 a, i32 b, i32 c) { return saturate<i16>(a * b + c); });
}

void define_logic() {
  define("mov_b32 mov_b16 accvgpr_read_b32 accvgpr_write_b32 accvgpr_mov_b32", [](u32 a) { return a; });
  define("mov_b64", [](u64 a) { return a; });
  define("cndmask_b32 cndmask_b16", [](u32 a, u32 b, bool second) { return second ? b : a; });
  define("not_b32 not_b16", [](u32 a) { return ~a; });
  define("and_b32 and_b16", [](u32 a, u32 b) { return a & b; });
  define("or_b32 or_b16", [](u32 a, u32 b) { return a | b; });
  define("xor_b32 xor_b16", [](u32 a, u32 b) { return a ^ b; });
  define("xnor_b32", [](u32 a, u32 b) { return ~(a ^ b); });
  define("or3_b32", [](u32 a, u32 b, u32 c) { return a | b | c; });
  define("xor3_b32", [](u32 a, u32 b, u32 c) { return a ^ b ^ c; });
  define("and_or_b32", [](u32 a, u32 b, u32 c) { return (a & b) | c; });
  define("bitop3_b32 bitop3_b16", [](u32, u32, u32) { return 0u; });  // only for its formats: it has a truth table
  define("bfi_b32", [](u32 a, u32 b, u32 c) { return (a & b) | (~a & c); });
}

void define_shifts() {
  define("lshlrev_b32", [](u32 a, u32 b) { return b << a % 32; });
  define("lshrrev_b32", [](u32 a, u32 b) { return b >> a % 32; });
  define("ashrrev_i32", [](u32 a, i32 b) { return b >> a % 32; });
  define("lshlrev_b16", [](u32 a, u32 b) { return b << a % 16; });
  define("lshrrev_b16 ashrrev_i16", [](u32 a, i32 b) { return b >> a % 16; });
  define("lshlrev_b64", [](u32 a, u64 b) { return b << a % 64; });
  define("lshrrev_b64", [](u32 a, u64 b) { return b >> a % 64; });
  define("ashrrev_i64", [](u32 a, i64 b) { return b >> a % 64; });
  define("lshl_add_u32", [](u32 a, u32 b, u32 c) { return (a << b % 32) + c; });
  define("lshl_add_u64", [](u64 a, u32 b, u64 c) { return (a << b % 8) + c; });
  define("add_lshl_u32", [](u32 a, u32 b, u32 c) { return (a + b) << c % 32; });
  define("lshl_or_b32", [](u32 a, u32 b, u32 c) { return a << b % 32 | c; });
  define("alignbit_b32", [](u32 a, u32 b, u32 c) { return b >> c % 32 | a << 1 << (31 - c % 32); },
         {B32, B32, B32, U16});
  define("alignbyte_b32", [](u32 a, u32 b, u32 c) { return u32(join(a, b) >> c % 4 * 8); }, {B32, B32, B32, U16});
}

void define_bit_fields() {
  define("bfm_b32", [](u32 a, u32 b) { return low_bits(a) << b % 32; });
  define("bfe_u32", [](u32 a, u32 b, u32 c) { return a >> b % 32 & low_bits(c); });
  define("bfe_i32", [](i32 a, u32 b, u32 c) { return c % 32 ? a >> b % 32 << -c % 32 >> -c % 32 : 0; });
  define("bfrev_b32", [](u32 a) { return reverse_bits(a); });
  define("perm_b32", [](u32 a, u32 b, u32 c) {
    auto byte = [&](int shift) { return select_byte(a, b, c >> shift & 0xff) << shift; };
    return byte(0) | byte(8) | byte(16) | byte(24);
  });
  define("bcnt_u32_b32", [](u32 a, u32 b) { return std::popcount(a) + b; });
  define("ffbh_u32 clz_i32_u32", [](u32 a) { return a ? std::countl_zero(a) : -1; });
  define("ffbl_b32 ctz_i32_b32", [](u32 a) { return a ? std::countr_zero(a) : -1; });
  define("ffbh_i32 cls_i32", [](i32 a) { return a && ~a ? std::countl_zero(u32(a < 0 ? ~a : a)) : -1; });
  // The decoder supplies the lane's index.
  define("mbcnt_lo_u32_b32", [](u32 a, u32 b, u32 lane) { return std::popcount(a & bit_field(~u64{0}, 0, lane)) + b; });
  define("mbcnt_hi_u32_b32", [](u32 a, u32 b, u32 lane) { return std::popcount(bit_field(join(a, 0), 0, lane)) + b; });
}

void define_ordering() {
  define("min_u32 min_u16", [](u32 a, u32 b) { return std::min(a, b); });
  define("max_u32 max_u16", [](u32 a, u32 b) { return std::max(a, b); });
  define("min_i32 min_i16", [](i32 a, i32 b) { return std::min(a, b); });
  define("max_i32 max_i16", [](i32 a, i32 b) { return std::max(a, b); });
  define("min3_u32 min3_u16", [](u32 a, u32 b, u32 c) { return std::min(std::min(a, b), c); });
  define("max3_u32 max3_u16", [](u32 a, u32 b, u32 c) { return std::max(std::max(a, b), c); });
  define("min3_i32 min3_i16", [](i32 a, i32 b, i32 c) { return std::min(std::min(a, b), c); });
  define("max3_i32 max3_i16", [](i32 a, i32 b, i32 c) { return std::max(std::max(a, b), c); });
  define("med3_u32 med3_u16", [](u32 a, u32 b, u32 c) { return median(a, b, c); });
  define("med3_i32 med3_i16", [](i32 a, i32 b, i32 c) { return median(a, b, c); });
  define("minmax_u32", [](u32 a, u32 b, u32 c) { return std::max(std::min(a, b), c); });
  define("maxmin_u32", [](u32 a, u32 b, u32 c) { return std::min(std::max(a, b), c); });
  define("minmax_i32", [](i32 a, i32 b, i32 c) { return std::max(std::min(a, b), c); });
  define("maxmin_i32", [](i32 a, i32 b, i32 c) { return std::min(std::max(a, b), c); });

  // The decoder supplies the relations that satisfy the condition.
  define("cmp_u32 cmp_u16", [](u32 a, u32 b, u32 outcomes) { return compare_integers(a, b, outcomes); });
  define("cmp_i32 cmp_i16", [](i32 a, i32 b, u32 outcomes) { return compare_integers(a, b, outcomes); });
  define("cmp_u64", [](u64 a, u64 b, u32 outcomes) { return compare_integers(a, b, outcomes); });
  define("cmp_i64", [](i64 a, i64 b, u32 outcomes) { return compare_integers(a, b, outcomes); });
}

}  // namespace

void define_integer_operations() {
  define_arithmetic();
  define_saturating();
  define_logic();
  define_shifts();
  define_bit_fields();
  define_ordering();
}

}  // namespace emulator
