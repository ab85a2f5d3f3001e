#include "isa/operations.h"

#include <map>
#include <mutex>
#include <stdexcept>

#include "isa/assembly.h"

namespace emulator {
namespace {

// Never destroyed, since a kernel may still run while the process exits.
auto& operations = *new std::map<std::string, Operation>;

Format narrowed(Format format, std::string_view name) {
  name = name.substr(0, name.find(':'));
  if (format == Format::F32 && name.ends_with("_f16")) return Format::F16;
  if (format == Format::B32 && name.ends_with("_i16")) return Format::I16;
  if (format == Format::B32 && (name.ends_with("_u16") || name.ends_with("_b16"))) return Format::U16;
  return format;
}

}  // namespace

void detail::define(const char* names, Operation operation, std::initializer_list<Format> formats) {
  for (const std::string& name : split(names, ' ')) {
    if (name.ends_with(":flag") && operation.result != Format::Mask) throw std::logic_error(name + " must give a bool");
    Operation& named = operations[name] = operation;
    Format* places[] = {&named.result, &named.sources[0], &named.sources[1], &named.sources[2]};
    for (size_t i = 0; i < 4; i++) *places[i] = i < formats.size() ? formats.begin()[i] : narrowed(*places[i], name);
  }
}

const Operation* find_operation(const std::string& name) {
  static std::once_flag once;
  std::call_once(once, [] {
    define_float_operations();
    define_integer_operations();
    define_conversions();
    define_dot_products();
  });
  auto found = operations.find(name);
  return found == operations.end() ? nullptr : &found->second;
}

}  // namespace emulator
