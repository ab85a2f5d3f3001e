// The GPUs that can be emulated, and how they differ.
#pragma once

#include <string>
#include <string_view>

#include "common/types.h"

namespace emulator {

struct Target {
  std::string name;  // without features: gfx90a
  int version = 0;   // as the driver writes it: 90010
  bool integrated = false;
  bool sramecc = false;
  bool xnack = false;

  // Reads a target id such as gfx90a:xnack-. Throws a Fault that says what is wrong with it.
  static Target parse(std::string_view id);
  static Target from_version(int version);
  static std::string all_names();

  int generation() const { return version / 10000; }
  bool is_cdna3_or_later() const { return version >= 90400 && generation() == 9; }
  bool has_unified_registers() const { return version == 90010 || is_cdna3_or_later(); }
  bool has_packed_work_item_ids() const { return has_unified_registers() || generation() >= 11; }
  bool has_architected_scratch() const { return is_cdna3_or_later() || generation() >= 11; }
  bool has_fnuz_fp8() const { return version == 90402; }
  u32 lds_size() const { return version == 90500 ? 160 << 10 : 64 << 10; }
};

// Linux checks the size of the area in which a queue's waves are saved, and changed its rule in 6.18.4.
enum class DriverAge { old_kernel, new_kernel };

struct SaveArea {
  u32 control_stack_size;
  u32 size;  // with the control stack
};

SaveArea save_area(const Target& target, u32 compute_units, u32 shader_engines, DriverAge age);

}  // namespace emulator
