#include "common/target.h"

#include <algorithm>

#include "common/fault.h"

namespace emulator {
namespace {

enum Trait { integrated = 1, can_xnack = 2, can_sramecc = 4 };

struct Chip {
  int version;
  int traits = 0;

  std::string name() const { return format("gfx%d%x%x", version / 10000, version / 100 % 100, version % 100); }
};

constexpr Chip chips[] = {
    {80003},
    {90000, can_xnack},
    {90002, can_xnack | integrated},
    {90006, can_xnack | can_sramecc},
    {90008, can_xnack | can_sramecc},
    {90010, can_xnack | can_sramecc},
    {90012, can_xnack | integrated},
    {90402, can_xnack | can_sramecc},
    {90500, can_xnack | can_sramecc},
    {100100, can_xnack},
    {100101, can_xnack},
    {100102, can_xnack},
    {100103, can_xnack | integrated},
    {100300},
    {100301},
    {100302},
    {100303, integrated},
    {100304},
    {100305, integrated},
    {100306, integrated},
    {110000},
    {110001},
    {110002},
    {110003, integrated},
    {110500, integrated},
    {110501, integrated},
    {110502, integrated},
    {110503, integrated},
    {120000},
    {120001},
};

const Chip& find_chip(std::string_view name) {
  for (const Chip& chip : chips)
    if (chip.name() == name) return chip;
  throw Fault{"cannot emulate '" + std::string(name) + "'. The targets are: " + Target::all_names()};
}

u32 vector_register_bytes(int version, DriverAge age) {
  switch (version) {
    case 90008:
    case 90010:
    case 90402:
    case 90500: return 0x80000;
    case 110000:
    case 110001:
    case 120000:
    case 120001: return 0x60000;
    case 110501: return age == DriverAge::new_kernel ? 0x60000 : 0x40000;
    default: return 0x40000;
  }
}

}  // namespace

Target Target::parse(std::string_view id) {
  size_t colon = id.find(':');
  const Chip& chip = find_chip(id.substr(0, colon));
  Target target{chip.name(), chip.version, bool(chip.traits & Trait::integrated), bool(chip.traits & can_sramecc)};
  while (colon != id.npos) {
    id.remove_prefix(colon + 1);
    colon = id.find(':');
    std::string feature(id.substr(0, colon));
    if ((feature == "xnack+" || feature == "xnack-") && chip.traits & can_xnack)
      target.xnack = feature.back() == '+';
    else if ((feature == "sramecc+" || feature == "sramecc-") && chip.traits & can_sramecc)
      target.sramecc = feature.back() == '+';
    else
      throw Fault{target.name + " has no feature '" + feature + "'"};
  }
  return target;
}

Target Target::from_version(int version) {
  // Some kernels give these two chips a number of their own.
  if (version == 100307) version = 100306;
  if (version == 110005) version = 110001;
  return parse(Chip{version}.name());
}

std::string Target::all_names() {
  std::string names;
  for (const Chip& chip : chips) names += chip.name() + " ";
  names.pop_back();
  return names;
}

SaveArea save_area(const Target& target, u32 compute_units, u32 shader_engines, DriverAge age) {
  constexpr u32 header = 48, scalar_registers = 0x4000, hardware_registers = 0x1000;
  bool rdna = target.generation() >= 10;
  u32 waves = rdna ? compute_units * 32 : std::min(compute_units * 40, shader_engines * 512);
  u32 stack = align_up(header + waves * (rdna ? 12 : 8), page_size);
  if (target.generation() == 10) stack = std::min(stack, 0x7000u);
  u32 each = vector_register_bytes(target.version, age) + scalar_registers + target.lds_size() + hardware_registers;
  return {stack, u32(stack + align_up(compute_units * each, page_size))};
}

}  // namespace emulator
