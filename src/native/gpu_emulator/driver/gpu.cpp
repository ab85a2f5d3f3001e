#include "driver/gpu.h"

#include <algorithm>

#include "common/fault.h"
#include "isa/program.h"

namespace emulator {
namespace {

void read_properties(const std::string& path, Gpu::Properties& properties) {
  FILE* file = std::fopen(path.c_str(), "r");
  if (!file) return;
  char name[64];
  u64 value;
  while (std::fscanf(file, "%63s %lu", name, &value) == 2) properties[name] = value;
  std::fclose(file);
}

u32 drm_family(const Target& target) {
  constexpr u32 by_generation[] = {130, 141, 143, 145, 152};
  return by_generation[target.generation() - 8];
}

}  // namespace

Gpu::Gpu(Memory& memory, u32 position, Properties properties)
    : index(position),
      id(properties["gpu_id"]),
      render_minor(properties["drm_render_minor"]),
      target(Target::from_version(properties["gfx_target_version"])),
      drm_device{"", drm_family(target), target.integrated},
      memory_size(properties["size_in_bytes"]),
      pages(memory, position),
      driver_age_(properties.contains("cwsr_size") ? DriverAge::new_kernel : DriverAge::old_kernel) {
  target.sramecc = bit_field(properties["capability"], 26, 1);
  std::snprintf(drm_device.name, sizeof drm_device.name, "emulated %s", target.name.c_str());
  auto ratio = [&](const char* whole, const char* part) { return properties[whole] / std::max(properties[part], 1ul); };
  save_area_ = save_area(target, ratio("simd_count", "simd_per_cu"), ratio("array_count", "simd_arrays_per_engine"),
                         driver_age_);
}

bool Gpu::accepts(SaveArea area) const {
  if (area.control_stack_size != save_area_.control_stack_size) return false;
  return driver_age_ == DriverAge::new_kernel ? area.size >= save_area_.size : area.size == save_area_.size;
}

std::shared_ptr<Program> Gpu::program(u32 lanes) {
  std::lock_guard lock(mutex_);
  std::shared_ptr<Program>& found = programs_[lanes];
  if (!found) found = std::make_shared<Program>(target, lanes, pages);
  return found;
}

void Gpu::forget_code() {
  std::lock_guard lock(mutex_);
  programs_.clear();
}

std::vector<std::unique_ptr<Gpu>> read_topology(Memory& memory) {
  std::vector<std::unique_ptr<Gpu>> gpus;
  for (int node = 0;; node++) {
    std::string folder = format("%s/nodes/%d/", topology_path, node);
    FILE* file = std::fopen((folder + "gpu_id").c_str(), "r");
    if (!file && errno == ENOENT) return gpus;
    if (!file) continue;  // a container was not granted it
    Gpu::Properties properties;
    bool is_gpu = std::fscanf(file, "%lu", &properties["gpu_id"]) == 1 && properties["gpu_id"];
    std::fclose(file);
    read_properties(folder + "properties", properties);
    read_properties(folder + "mem_banks/0/properties", properties);
    if (is_gpu && properties["simd_count"]) gpus.push_back(std::make_unique<Gpu>(memory, gpus.size(), properties));
  }
}

}  // namespace emulator
