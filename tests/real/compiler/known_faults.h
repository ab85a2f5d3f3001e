// A case or a few for each fault of LLVM 22 that src/native/compiler_plugin corrects, and for some that were reported
// and do not show here.
#include "case.h"

#ifdef WITH_HIP_HEADERS
#include <hip/hip_runtime.h>

#include <variant>
#endif

// Division
CASE(remainder_of_nearly_2_to_32) { return 0xfffffff5u % ((u8)b + 1u); }
CASE(negative_short_as_unsigned) { return (u32)(i16)a / 7u; }
CASE(quotient_of_24_bits) { return ((u32)a & 0xffffff) / ((u32)(u8)b | 1); }
CASE(short_minimum_over_minus_one) { return (i16)a / (i16)(b | 1); }
CASE(int_minimum_over_minus_one) { return (i64)(i32)a / (i32)(b | 1); }
CASE(quotient_divided_again_in_a_loop) {
  i32 x = (i8)c, sum = 0;
  for (u32 i = 0; i < (c & 1) + 2; i++) {
    sum = x / (i8)(b | 1);
    x = (i16)a / (((i32)c >> 4 & 7) + 1);
  }
  return sum;
}

// Unions
typedef struct { i8 tag; i32 x, y; } Tagged;
typedef union { Tagged tagged; u32 words[3]; } Cell;
typedef struct { u16 id; Cell cells[1]; } Row;
typedef union { struct { u8 first; u32 second; } padded; u32 words[2]; } Small;
typedef struct { Small small; u32 more; } HoldsSmall;

NOT_INLINED Cell make_cell(u32 first, u32 second) {
  Cell cell;
  cell.words[0] = first, cell.words[1] = second, cell.words[2] = first ^ second;
  return cell;
}
NOT_INLINED u32 change_own_copy(Cell cell) { return cell.words[0] += cell.words[2]; }
NOT_INLINED Row pass_row(Row row) { return row.id++, row; }
NOT_INLINED HoldsSmall pass_small(HoldsSmall holder) { return holder.more++, holder; }

CASE(union_returned) { return make_cell(a, b).words[0]; }
CASE(union_passed_as_a_copy) {
  Cell cell = make_cell(a, b);
  u64 changed = change_own_copy(cell);
  return changed << 32 | cell.words[0];
}
CASE(union_in_an_array_in_a_struct) {
  Row row;
  row.id = c, row.cells[0] = make_cell(a, b);
  return pass_row(row).cells[0].words[0];
}
CASE(small_union_in_a_struct) {
  HoldsSmall holder;
  holder.small.words[0] = a, holder.small.words[1] = b, holder.more = c;
  return pass_small(holder).small.words[0];
}
CASE(variant_in_a_lambda) {
#ifdef WITH_HIP_HEADERS
  struct Words { u32 first, second, third; };
  std::variant<Tagged, Words> held = Words{(u32)a, (u32)b, (u32)c};
  auto call = [](auto lambda) __attribute__((noinline)) { return lambda(); };
  return call([held] { return std::get_if<Words>(&held)->first; });
#else
  return (u32)a;
#endif
}

// Traps. No input has this value.
CASE(trap_before_more_code) {
#ifdef WITH_HIP_HEADERS
  if (b == 0x123456789abcdef) abort();
#endif
  if (a == 0x123456789abcdef) __builtin_trap();
  return a + b * c;
}

// Rotation. At -O0 a variable is never in a scalar register, so this has none.
#ifdef KERNEL
#define SCALAR (__builtin_amdgcn_workgroup_id_x() + 0x12345678u)
#else
#define SCALAR 0x12345678u
#endif
CASE(scalar_rotated_by_a_constant) { return a + (ROTATE_LEFT(SCALAR, 8) ^ (SCALAR << 8 | SCALAR >> 24)); }

// Products of 24 bits
CASE(masked_product_plus_a_long) { return (a & 0xffffff) * (b & 0xffffff) + c; }
CASE(masked_product_of_ints_plus_a_long) { return (u64)((u32)a & 0xffffff) * ((u32)b & 0xffffff) + c; }
CASE(product_of_a_mask_and_a_constant) { return (u64)((u32)a & 0xffffff) * 1000003 + c; }
CASE(product_of_24_signed_bits_plus_a_long) { return (i64)((i32)a << 8 >> 8) * ((i32)b << 8 >> 8) + c; }

// Sums of products of bytes
#define PRODUCT(type, shift, mask) ((type)((u32)a >> shift & mask) * ((u32)b >> shift & mask))
CASE(byte_products_with_another_operation) { return PRODUCT(u32, 0, 0xff) + (PRODUCT(u32, 8, 0xff) ^ (u32)c); }
CASE(byte_products_less_a_number) { return PRODUCT(u32, 0, 0xff) - (u32)c + PRODUCT(u32, 8, 0xff); }
CASE(byte_products_added_to_a_long) { return c + PRODUCT(u64, 0, 0xff) + PRODUCT(u64, 8, 0xff); }
CASE(products_of_ten_bits) { return (u32)c + PRODUCT(u32, 0, 0x3ff) + PRODUCT(u32, 16, 0x3ff); }
CASE(products_of_two_separate_bytes) { return (u32)c + PRODUCT(u32, 0, 0xff00ff) + PRODUCT(u32, 8, 0xff00ff); }

// Bytes that a shift fills with the sign
CASE(sign_bytes_under_another_number) { return (u32)((i32)a >> 16) | (u32)b << 16; }
CASE(three_sign_bytes_under_another_number) { return (u32)((i32)a >> 24) | (u32)b << 8; }
CASE(sign_byte_packed) { return ((u32)((i32)a >> 24) & 0xff00) | ((u32)b & 0xffff00ff); }
CASE(high_byte_of_a_short_packed) { return (u16)((i16)a >> 8) | (u32)(u8)b << 16 | (u32)(u8)(b >> 16) << 24; }
CASE(high_byte_of_a_short_widened) { return (u32)(u16)((i16)a >> 8) + (u32)b; }

// Carries
CASE(carry_of_a_sum_plus_a_carry) {
  u32 low, high;
  u32 carry = __builtin_add_overflow((u32)c, (u32)(c >> 32), &low);
  u64 carry_out = __builtin_add_overflow((u32)a + (u32)b, carry, &high);
  return carry_out << 32 | (high ^ low);
}
CASE(borrow_of_a_difference_less_a_borrow) {
  u32 low, high;
  u32 borrow = __builtin_sub_overflow((u32)c, (u32)(c >> 32), &low);
  u64 borrow_out = __builtin_sub_overflow((u32)a - (u32)b, borrow, &high);
  return borrow_out << 32 | (high ^ low);
}
CASE(carry_of_a_long_whose_high_half_is_a_sum) {
  u64 number = (u64)((u32)a + (u32)b) << 32 | (u32)c, sum = number + (c >> 32);
  return sum ^ (sum < number);
}
CASE(borrow_of_a_long_whose_high_half_is_a_difference) {
  u64 number = (u64)((u32)a - (u32)b) << 32 | (u32)c, difference;
  u64 borrow = __builtin_sub_overflow(number, c >> 32, &difference);
  return difference ^ borrow;
}
CASE(saturated_difference_of_such_a_long) {
  u64 number = (u64)((u32)a - (u32)b) << 32 | (u32)c;
  return number > c >> 32 ? number - (c >> 32) : 0;
}
CASE(sum_of_128_bits) {
  unsigned __int128 sum = ((unsigned __int128)a << 96) + ((unsigned __int128)b << 32) + c + 1;
  return (u64)(sum >> 64) ^ (u64)sum;
}

// Saturation
CASE(saturated_difference_from_a_constant) { return (u32)a < 1000 ? 1000 - (u32)a : 0; }
CASE(saturated_difference_with_a_constant) { return (u32)a > 1000 ? (u32)a - 1000 : 0; }
CASE(saturated_sum_with_a_constant) {
  u32 sum;
  return __builtin_add_overflow((u32)a, 1000u, &sum) ? ~0u : sum;
}

// Words that pass through half a register
CASE(bytes_of_a_long_reversed) { return __builtin_bswap64(a); }

// Vectors
typedef u32 Pair __attribute__((vector_size(8)));
typedef float Floats __attribute__((vector_size(8)));
CASE(or_of_pairs_with_all_ones) {
  Pair left = {(u32)a, ~0u}, right = {255, (u32)a}, both = left | right;
  return both[0] - both[1];
}
CASE(or_with_high_ones) { return (a | 0xffffffff00000000) + (b | 0xffffffff); }
CASE(negated_pair_of_floats) {
  Floats pair = {(float)(i16)a, (float)(i16)b * 3.0f};
  return (u64)(-pair);
}
CASE(negated_long_as_floats) {
  union { Floats pair; double whole; } both = {{(float)(i16)a, (float)(i16)b * 3.0f}};
  both.whole = -both.whole;
  return (u64)(-both.pair);
}

// Barriers. Each thread must read its own number before a thread of the other wave overwrites it.
#ifdef __HIP__
FUNCTION void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
#endif
CASE(shared_memory_read_before_a_barrier) {
#ifdef __HIP__
  __attribute__((shared)) u32 tile[64], kept[64];
  u32 thread = __builtin_amdgcn_workitem_id_x();
  tile[thread] = a;
  barrier();
  u32 own = tile[thread];
  barrier();
  if (__builtin_amdgcn_workgroup_id_x() < 1000) kept[thread] = own;
  tile[thread ^ 32] = b;
  barrier();
  return kept[thread];
#else
  return (u32)a;
#endif
}

// Small arrays that a loop fills
CASE(array_filled_until_a_break) {
  u64 result = 0;
  for (i64 outer = 0; outer < (i64)(c & 3); outer++) {
    i32 flags[2], values[2];
    flags[0] = values[0] = 0;
    for (i64 i = 0; i < 2; i++) {
      i64 place = (i32)(a & 3) + i;
      i32 flag = 1;
      if (place != 0) {
        if (place - 1 >= (i64)(c & 3)) break;
        flag = b >> place;
      }
      flags[i] = flag, values[i] = 1;
    }
    result += (u64)flags[0] * 2 + values[0];
  }
  return result;
}
CASE(array_indexed_by_another) {
  u32 places[4] = {1, 3, 0, 2}, values[4] = {5, 6, 7, 8};
  places[a & 3] = b & 3;
  if (c & 1) values[places[c >> 1 & 3]] = a;
  return values[b >> 2 & 3];
}
