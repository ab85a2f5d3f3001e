#include "isa/assembly.h"

#include <algorithm>

#include "driver/page_table.h"
#include "isa/small_floats.h"
#include "isa/wave.h"

namespace emulator {
namespace {

// Later generations renamed much without changing it. Each second spelling is the one that the decoders use.
constexpr std::pair<const char*, const char*> spellings[] = {
    {"_e32", ""},
    {"_e64", ""},
    {"_dpp", ""},
    {"_sdwa", ""},
    {"v_dual_", "v_"},
    {"_nc_", "_"},
    {"_num_", "_"},
    {"v_mad_co_", "v_mad_"},
    {"v_addc_co_", "v_add_co_ci_"},
    {"v_subb_co_", "v_sub_co_ci_"},
    {"v_subbrev_co_", "v_subrev_co_ci_"},
    {"s_add_co_ci_", "s_addc_"},
    {"s_sub_co_ci_", "s_subb_"},
    {"s_add_co_", "s_add_"},
    {"s_sub_co_", "s_sub_"},
    {"s_addk_co_", "s_addk_"},
    {"_not1", "n2"},
    {"_not0", "n1"},
    {"_dx9_zero", "_legacy"},
    {"ds_read2st64", "ds_load_2addr_stride64"},
    {"ds_write2st64", "ds_store_2addr_stride64"},
    {"ds_read2", "ds_load_2addr"},
    {"ds_write2", "ds_store_2addr"},
    {"ds_read_", "ds_load_"},
    {"ds_write_", "ds_store_"},
    {"dwordx16", "b512"},
    {"dwordx8", "b256"},
    {"dwordx4", "b128"},
    {"dwordx3", "b96"},
    {"dwordx2", "b64"},
    {"dword", "b32"},
    {"load_ubyte", "load_u8"},
    {"load_sbyte", "load_i8"},
    {"load_ushort", "load_u16"},
    {"load_sshort", "load_i16"},
    {"store_byte", "store_b8"},
    {"_short", "_b16"},
};

std::string common_name(std::string name, const Target& target) {
  // On gfx8 these always write a carry, and their names do not say so.
  if (target.generation() == 8 &&
      is_one_of(name.substr(0, name.find("_u32")), "v_add v_sub v_subrev v_addc v_subb v_subbrev"))
    replace(name, "_u32", "_co_u32");
  for (auto [old, fresh] : spellings) replace(name, old, fresh);
  return name;
}

// Splits at the spaces outside brackets.
std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  int depth = 0;
  size_t start = 0;
  for (size_t i = 0; i <= text.size(); i++) {
    char letter = i < text.size() ? text[i] : ' ';
    depth += (letter == '(' || letter == '[') - (letter == ')' || letter == ']');
    if (depth || !std::isspace(letter)) continue;
    if (i > start) words.push_back(text.substr(start, i - start));
    start = i + 1;
  }
  return words;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool starts_with_digit(std::string_view text) { return !text.empty() && std::isdigit(text[0]); }

Operand parse_constant(const std::string& text) {
  Operand operand = Operand::constant(std::strtoull(text.c_str(), nullptr, 0));
  if (contains(text, "x")) operand.notation = Operand::Notation::hexadecimal;
  if (!contains(text, ".")) return operand;
  // By hand, since the program's locale may have a decimal comma. The others are 0.5, 1, 2 and 4.
  constexpr f64 one_over_two_pi = 0x1.45f306dc9c882p-3;
  f64 size = text.starts_with("0.159") ? one_over_two_pi : text.ends_with(".5") ? 0.5 : std::abs(i64(operand.value));
  operand.notation = Operand::Notation::real;
  operand.value = std::bit_cast<u64>(text[0] == '-' ? -size : size);
  return operand;
}

Operand parse_register(std::string_view text) {
  const std::pair<const char*, Operand> files[] = {{"s", Operand::scalar(0)},
                                                   {"ttmp", Operand::scalar(Wave::first_trap_register)},
                                                   {"v", Operand::vector(0)},
                                                   {"a", Operand::vector(Wave::first_accumulator)}};
  for (auto [prefix, operand] : files) {
    std::string_view rest = text;
    if (!take_prefix(rest, prefix)) continue;
    bool is_range = take_prefix(rest, "[");
    if (!starts_with_digit(rest) || contains(rest, "/*")) continue;  // a comment says that the register is invalid
    int first = std::atoi(rest.data());
    operand.index += first;
    if (is_range) operand.count = std::atoi(&rest[rest.find(':') + 1]) - first + 1;
    if (contains(rest, ".")) operand.select_half(rest.ends_with(".h"));
    return operand;
  }
  return {.kind = Operand::Kind::unknown};
}

Operand parse_value(const std::string& text) {
  if (starts_with_digit(text) || text.starts_with('-')) return parse_constant(text);
  const std::pair<std::string, u16> pairs[] = {
      {"vcc", Wave::vcc_register}, {"exec", Wave::exec_register}, {"flat_scratch", Wave::flat_scratch_register}};
  if (Operand operand = parse_register(text); operand.kind != Operand::Kind::unknown) return operand;
  for (auto& [name, index] : pairs) {
    if (text == name) return Operand::scalar(index, 2);
    if (text == name + "_lo") return Operand::scalar(index);
    if (text == name + "_hi") return Operand::scalar(index + 1);
  }
  if (text == "off") return {};
  if (text == "m0") return Operand::scalar(Wave::m0_register);
  if (text == "null") return Operand::scalar(Wave::zero_register);
  if (text == "scc" || text == "src_scc") return Operand::scalar(Wave::scc_register);
  if (text == "src_shared_base") return Operand::constant(lds_aperture);
  if (text == "src_private_base") return Operand::constant(scratch_aperture);
  return {.kind = Operand::Kind::unknown};
}

Operand parse_operand(std::string_view text) {
  bool negated = take_prefix(text, "neg(") || (!starts_with_digit(text.substr(1)) && take_prefix(text, "-"));
  bool absolute = take_prefix(text, "|") || take_prefix(text, "abs(");
  bool sign_extends = take_prefix(text, "sext(");
  take_prefix(text, "lit(");
  Operand operand = parse_value(std::string(text.substr(0, text.find_first_of("|),"))));
  operand.negated = negated;
  operand.absolute = absolute;
  operand.sign_extends = sign_extends;
  return operand;
}

u64 constant_bits(const Operand& operand, Format format) {
  u64 value = operand.value;
  if (operand.notation == Operand::Notation::real) {
    f32 real = std::bit_cast<f64>(value);
    if (is_64_bit(format)) return value;
    if (format == Format::F16 || format == Format::F16Bits || format == Format::F16x2) return to_f16(real);
    if (format == Format::BF16 || format == Format::BF16x2) return std::bit_cast<u32>(real) >> 16;
    return std::bit_cast<u32>(real);
  }
  // A literal has 32 bits.
  bool is_literal = operand.notation == Operand::Notation::hexadecimal && !(value >> 32);
  if (is_literal && format == Format::F64) return value << 32;
  if (is_literal && format == Format::I64) return i32(value);
  return value;
}

}  // namespace

Operand Operand::as(Format wanted) const {
  Operand typed = *this;
  typed.format = wanted;
  if (kind == Kind::constant) typed.value = constant_bits(*this, wanted), typed.notation = Notation::integer;
  if (is_16_bit(wanted) && width == 32) typed.width = 16;
  if (wanted == Format::I16 && typed.width == 16) typed.sign_extends = true;
  bool packed = wanted == Format::F16x2 || wanted == Format::BF16x2;
  u64 sign = is_64_bit(wanted) ? u64{1} << 63 : is_16_bit(wanted) ? 0x8000 : packed ? 0x80008000 : 0x80000000;
  typed.cleared_bits = absolute ? sign : 0;
  typed.flipped_bits = negated ? sign : 0;
  return typed;
}

Assembly::Assembly(std::string_view text, const Target& gpu, u32 wave_size, u32 encoding)
    : target(gpu), lanes(wave_size), immediate(encoding) {
  if (size_t middle = text.find(" :: "); middle != text.npos) {
    partner = std::make_unique<Assembly>(text.substr(middle + 4), gpu, wave_size, 0);
    text = text.substr(0, middle);
  }
  std::vector<std::string_view> words = split_words(text);
  name = common_name(std::string(words.at(0)), gpu);
  size_t next = 1;
  for (bool more = true; more && next < words.size(); more = words[next++].ends_with(','))
    operands.push_back(parse_operand(words[next]));
  for (std::string_view word : std::span(words).subspan(next)) {
    size_t colon = std::min(word.find(':'), word.size());
    modifiers_.push_back({std::string(word.substr(0, colon)), std::string(word.substr(colon + (colon < word.size())))});
  }
}

const Operand& Assembly::operand(size_t index) const {
  if (index >= operands.size() || operands[index].kind == Operand::Kind::unknown)
    throw Fault{"an operand of this instruction is not emulated"};
  return operands[index];
}

const Assembly::Modifier* Assembly::find(std::string_view modifier) const {
  for (const Modifier& each : modifiers_)
    if (each.name == modifier) return each.handled = true, &each;
  return nullptr;
}

std::string_view Assembly::word(std::string_view modifier) const {
  const Modifier* found = find(modifier);
  return found ? found->value : std::string_view();
}

i64 Assembly::number(std::string_view modifier, i64 otherwise) const {
  const Modifier* found = find(modifier);
  return found ? std::strtoll(found->value.c_str(), nullptr, 0) : otherwise;
}

std::vector<int> Assembly::list(std::string_view modifier) const {
  std::vector<int> digits;
  for (char letter : word(modifier))
    if (std::isdigit(letter)) digits.push_back(letter - '0');
  return digits;
}

u32 Assembly::bits(std::string_view modifier, u32 otherwise) const {
  std::vector<int> digits = list(modifier);
  u32 result = 0;
  for (size_t i = 0; i < digits.size(); i++) result |= digits[i] << i;
  return digits.empty() ? otherwise : result;
}

void Assembly::ignore_modifiers() const {
  for (const Modifier& each : modifiers_) each.handled = true;
}

void Assembly::check_modifiers() const {
  for (const Modifier& each : modifiers_)
    if (!each.handled) throw Fault{"this instruction is not emulated with '" + each.name + "'"};
}

bool is_one_of(std::string_view word, std::string_view words) {
  for (size_t start = 0, end; start < words.size(); start = end + 1) {
    end = std::min(words.find(' ', start), words.size());
    if (words.substr(start, end - start) == word) return true;
  }
  return false;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0, end; start < text.size(); start = end + 1) {
    end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
  }
  return parts;
}

bool replace(std::string& text, std::string_view old, std::string_view fresh) {
  size_t place = text.find(old);
  if (place != text.npos) text.replace(place, old.size(), fresh);
  return place != text.npos;
}

u32 relations(std::string_view condition) {
  constexpr u32 all = less | equal | greater | unordered;
  constexpr std::pair<std::string_view, u32> conditions[] = {
      {"f", 0},
      {"lt", less},
      {"eq", equal},
      {"le", less | equal},
      {"gt", greater},
      {"lg", less | greater},
      {"ne", less | greater},
      {"ge", greater | equal},
      {"u", unordered},
      {"o", all ^ unordered},
      {"t", all},
      {"tru", all},
  };
  for (auto [name, outcomes] : conditions)
    if (name == condition) return outcomes;
  if (condition.starts_with('n')) return all ^ relations(condition.substr(1));
  throw Fault{"this comparison is not emulated"};
}

}  // namespace emulator
