// Matrix products over a whole wave, D = A * B + C: WMMA on gfx11 and gfx12, and MFMA on CDNA.
//
// Each lane holds a few items of each matrix. A lane holds part of a row of A and of a column of B, and D has its
// columns side by side in neighbouring lanes. The generations differ only in which part is where: a Layout.
#include <algorithm>
#include <cmath>
#include <vector>

#include "isa/assembly.h"
#include "isa/blocks.h"
#include "isa/instruction.h"

namespace emulator {
namespace {

enum class Element { i4, u4, i8, u8, fp8, bf8, f16, bf16, i32, f32, f64 };

u32 bits_of(Element element) {
  constexpr u32 bits[] = {4, 4, 8, 8, 8, 8, 16, 16, 32, 32, 64};
  return bits[int(element)];
}

// One of the four matrices in its registers.
struct Matrix {
  Operand operand;
  Element element;
  u32 item_count;   // in each lane
  u32 item_bits;    // from one item to the next
  u32 shift = 0;    // of the first item
  u32 negated = 0;  // bit 0 for the even items, bit 1 for the odd ones
  bool absolute = false;
  bool fnuz = false;
};

// Places are item * lanes + lane, in the unpacked matrices.
struct Layout {
  struct Row {
    u16 a, b, d;  // where a row of D finds its first element of A and its first row of B, and where it goes
  };
  u32 columns;
  std::vector<Row> rows;
  std::vector<u16> steps;  // for each k, how much further on A and B have it
};

// A lane holds `per_lane` consecutive values of k, and the following ones are `distance` lanes further on.
std::vector<u16> steps_along_k(u32 depth, u32 per_lane, u32 distance, u32 lanes) {
  std::vector<u16> steps;
  for (u32 k = 0; k < depth; k++) steps.push_back(k % per_lane * lanes + k / per_lane * distance);
  return steps;
}

// Every group of 16 lanes holds all of A and B, and computes its rows of D from its own copy.
Layout gfx11_layout(u32 lanes) {
  Layout layout{16, {}, steps_along_k(16, 16, 0, lanes)};
  for (u32 row = 0; row < 16; row++) {
    u32 group = 16 * row % lanes;
    layout.rows.push_back({u16(group + row), u16(group), u16(16 * row)});
  }
  return layout;
}

Layout gfx12_layout(u32 depth, u32 per_lane, u32 lanes) {
  Layout layout{16, {}, steps_along_k(depth, per_lane, 16, lanes)};
  for (u32 row = 0; row < 16; row++) {
    u32 place = lanes == 32 ? row % 8 * 32 : row % 4 * 64 + row / 4 % 2 * 32;
    layout.rows.push_back({u16(row), 0, u16(place + row / 8 * 16)});
  }
  return layout;
}

// An MFMA does `blocks` independent products. With `shared` of them taking one A, `chosen` says whose.
Layout mfma_layout(u32 size, u32 depth, u32 blocks, bool is_f64, u32 shared, u32 chosen) {
  Layout layout{size, {}, steps_along_k(depth, size * depth * blocks / 64, size * blocks, 64)};
  u32 height = is_f64 ? 1 : 4;  // this many rows are consecutive items of a lane
  for (u32 block = 0; block < blocks; block++) {
    for (u32 row = 0; row < size; row++) {
      // Strips of that height fill the lanes, and then go on in the next items.
      u32 strip = is_f64 ? row * blocks + block : (block * size + row) / height, strips = 64 / size;
      u32 place = (strip / strips * height + row % height) * 64 + strip % strips * size;
      layout.rows.push_back({u16((block - block % shared + chosen) * size + row), u16(block * size), u16(place)});
    }
  }
  return layout;
}

// Widens one item of 32 lanes to f32, i32 or f64.
void unpack_block(const Wave& wave, const Matrix& matrix, u32 item, u32 first, Block& block) {
  u32 position = item * matrix.item_bits + matrix.shift, down = 32 - std::min(bits_of(matrix.element), 32u);
  u32 up = down - position % 32;
  const u32* words = wave.vector(matrix.operand.index + position / 32) + first;
  if (matrix.element == Element::f64) {
    if (matrix.operand.is_vector())
      for_block([&](u32 lane) { block.pairs[lane] = words[lane] | u64{words[lane + wave.lanes]} << 32; });
    else
      for_block([&](u32 lane) { block.pairs[lane] = matrix.operand.value; });
    return;
  }
  if (!matrix.operand.is_vector())
    for_block([&, value = u32(matrix.operand.value << down) >> down](u32 lane) { block.words[lane] = value; });
  else if (matrix.element == Element::i4 || matrix.element == Element::i8)
    for_block([&](u32 lane) { block.words[lane] = i32(words[lane] << up) >> down; });
  else
    for_block([&](u32 lane) { block.words[lane] = words[lane] << up >> down; });

  if (matrix.element == Element::f16) widen_f16(block);
  if (matrix.element == Element::bf16) for_block([&](u32 lane) { block.words[lane] <<= 16; });
  if (matrix.element == Element::fp8 || matrix.element == Element::bf8) {
    Float8 type{matrix.element == Element::fp8 ? 3 : 2, matrix.fnuz};
    for (u32 lane = 0; lane < block_size; lane++) block.floats[lane] = from_float8(type, block.words[lane]);
  }
}

template <class T>
void unpack(const Wave& wave, const Matrix& matrix, T* values) {
  for (u32 item = 0; item < matrix.item_count; item++) {
    for (u32 first = 0; first < wave.lanes; first += block_size, values += block_size) {
      unpack_block(wave, matrix, item, first, *reinterpret_cast<Block*>(values));
      if (matrix.absolute) for_block([&](u32 lane) { values[lane] = std::abs(values[lane]); });
      if (matrix.negated >> item % 2 & 1) for_block([&](u32 lane) { values[lane] = -values[lane]; });
    }
  }
}

template <class T>
void pack(Wave& wave, const Matrix& matrix, T* values) {
  for (u32 item = 0; item < matrix.item_count; item++) {
    u32 position = item * matrix.item_bits + matrix.shift, shift = position % 32;
    for (u32 first = 0; first < wave.lanes; first += block_size, values += block_size) {
      Block& block = *reinterpret_cast<Block*>(values);
      u32* words = wave.vector(matrix.operand.index + position / 32) + first;
      if (matrix.element == Element::f16) narrow_to_f16(block);
      if (matrix.element == Element::bf16)
        for_block([&](u32 lane) { block.words[lane] = to_bf16(block.floats[lane]); });
      if (sizeof(T) == 8)
        for_block(
            [&](u32 lane) { words[lane] = block.pairs[lane], words[lane + wave.lanes] = block.pairs[lane] >> 32; });
      else if (bits_of(matrix.element) == 16)
        for_block([&](u32 lane) { words[lane] = (words[lane] & 0xffff0000 >> shift) | block.words[lane] << shift; });
      else
        for_block([&](u32 lane) { words[lane] = block.words[lane]; });
    }
  }
}

struct Product {
  Matrix d, a, b, c;
  Layout layout;
  bool saturates = false;
};

template <class T, u32 columns>
void multiply(Wave& wave, const Product& product) {
  constexpr u32 most_items = 32;
  alignas(64) T a[most_items * 64], b[most_items * 64], d[most_items * 64];
  unpack(wave, product.a, a);
  unpack(wave, product.b, b);
  unpack(wave, product.c, d);
  for (Layout::Row row : product.layout.rows) {
    // Floats are added to C one product at a time. Integers saturate once, at the end.
    T sums[columns];
    for (u32 j = 0; j < columns; j++) sums[j] = std::is_integral_v<T> ? 0 : d[row.d + j];
    for (u16 step : product.layout.steps) {
      T factor = a[row.a + step];
      const T* others = b + row.b + step;
#pragma GCC unroll 32
      for (u32 j = 0; j < columns; j++) {
        if constexpr (std::is_integral_v<T>)
          sums[j] += factor * others[j];
        else
          sums[j] = std::fma(factor, others[j], sums[j]);
      }
    }
    for (u32 j = 0; j < columns; j++) {
      T& result = d[row.d + j];
      if constexpr (!std::is_integral_v<T>)
        result = sums[j];
      else
        result = product.saturates ? std::clamp<i64>(i64{result} + sums[j], INT32_MIN, INT32_MAX) : result + sums[j];
    }
  }
  pack(wave, product.d, d);
}

template <class T>
Decoded make_product(const Product& product) {
  u32 columns = product.layout.columns;
  auto* run = columns == 4 ? multiply<T, 4> : columns == 16 ? multiply<T, 16> : multiply<T, 32>;
  return make_instruction(Unit::matrix, [=](Wave& wave) { run(wave, product); });
}

Element element_named(const std::string& name, bool is_signed = true) {
  const std::pair<const char*, Element> names[] = {
      {"iu4", is_signed ? Element::i4 : Element::u4},
      {"iu8", is_signed ? Element::i8 : Element::u8},
      {"i8", Element::i8},
      {"fp8", Element::fp8},
      {"bf8", Element::bf8},
      {"f16", Element::f16},
      {"bf16", Element::bf16},
      {"i32", Element::i32},
      {"f32", Element::f32},
      {"xf32", Element::f32},
      {"f64", Element::f64},
  };
  for (auto [known, element] : names)
    if (name == known) return element;
  throw Fault{"this matrix instruction is not emulated"};
}

// Its items fill its registers.
Matrix matrix_in(const Operand& operand, Element element) {
  return {operand, element, operand.count * 32 / bits_of(element), bits_of(element)};
}

void set_up_wmma(const Assembly& assembly, u32 depth, Product& product) {
  if (assembly.target.generation() >= 12) {
    product.layout = gfx12_layout(depth, product.a.item_count, assembly.lanes);
  } else {
    product.layout = gfx11_layout(assembly.lanes);
    // Even a 16-bit item of D has a register to itself.
    product.d.item_count = product.d.operand.count;
    product.d.item_bits = 32;
    product.d.shift = assembly.bits("op_sel") & 4 ? 16 : 0;
  }
  product.saturates = assembly.has("clamp");
}

void set_up_mfma(const Assembly& assembly, u32 size, u32 depth, Product& product) {
  u32 blocks = product.d.item_count * 64 / (size * size);
  bool is_f64 = product.d.element == Element::f64;
  product.layout = mfma_layout(size, depth, blocks, is_f64, 1 << assembly.number("cbsz"), assembly.number("abid"));
  product.a.fnuz = product.b.fnuz = assembly.target.has_fnuz_fp8();
}

void set_signs(const Assembly& assembly, Product& product) {
  u32 whole = assembly.bits("neg"), low = assembly.bits("neg_lo") | whole, high = assembly.bits("neg_hi");
  product.a.negated = (low & 1) | ((high | whole) & 1) << 1;
  product.b.negated = (low >> 1 & 1) | ((high | whole) & 2);
  product.c.negated = low & 4 ? 3 : 0;
  product.c.absolute = high & 4;
}

}  // namespace

// The names are like v_wmma_f32_16x16x16_fp8_bf8, v_mfma_f32_32x32x4_2b_f16 and v_mfma_f32_16x16x16bf16_1k.
Decoded decode_matrix(const Assembly& assembly) {
  bool is_wmma = assembly.name.starts_with("v_wmma_");
  if (!is_wmma && !assembly.name.starts_with("v_mfma_")) return nullptr;
  char result_type[8];
  u32 size, depth;
  int length;
  if (std::sscanf(assembly.name.c_str() + 7, "%7[^_]_%ux%*ux%u%n", result_type, &size, &depth, &length) != 3)
    return nullptr;
  std::vector<std::string> types = split(assembly.name.substr(7 + length), '_');
  std::erase_if(types, [](const std::string& part) { return part.empty() || std::isdigit(part[0]); });

  Element result = element_named(result_type);
  u32 is_signed = assembly.bits("neg_lo");
  Product product{matrix_in(assembly.operand(0), result),
                  matrix_in(assembly.operand(1), element_named(types.front(), is_signed & 1)),
                  matrix_in(assembly.operand(2), element_named(types.back(), is_signed & 2))};
  is_wmma ? set_up_wmma(assembly, depth, product) : set_up_mfma(assembly, size, depth, product);
  product.c = product.d;
  product.c.operand = assembly.operand(3).as(result == Element::f16    ? Format::F16
                                             : result == Element::bf16 ? Format::BF16
                                             : result == Element::f64  ? Format::F64
                                                                       : Format::B32);
  if (result == Element::i32) return make_product<i32>(product);
  set_signs(assembly, product);
  return result == Element::f64 ? make_product<f64>(product) : make_product<f32>(product);
}

}  // namespace emulator
