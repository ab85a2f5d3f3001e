#include "launcher/topology.h"

#include <unistd.h>

#include <cstring>

#include "common/fault.h"

namespace emulator {
namespace {

namespace fs = std::filesystem;
using Properties = std::vector<std::pair<const char*, u64>>;

// The runtime sizes its own grids and scratch by the compute units, so there are few.
constexpr u32 compute_units = 4;
constexpr u64 video_memory = u64{16} << 30;
constexpr u32 first_render_minor = 128;

void write_file(const fs::path& path, const std::string& text) {
  fs::create_directories(path.parent_path());
  FILE* file = std::fopen(path.c_str(), "w");
  if (!file || std::fputs(text.c_str(), file) < 0 || std::fclose(file))
    throw Fault{format("cannot write %s: %s", path.c_str(), std::strerror(errno))};
}

void write_properties(const fs::path& path, const Properties& properties) {
  std::string text;
  for (auto [name, value] : properties) text += format("%s %lu\n", name, value);
  write_file(path, text);
}

void write_memory_bank(const fs::path& node, u64 heap_type, u64 size) {
  write_properties(
      node / "mem_banks/0/properties",
      {{"heap_type", heap_type}, {"size_in_bytes", size}, {"flags", 0}, {"width", 256}, {"mem_clk_max", 1000}});
}

void write_cpu(const fs::path& node) {
  write_file(node / "gpu_id", "0\n");
  write_properties(node / "properties", {{"cpu_cores_count", sysconf(_SC_NPROCESSORS_ONLN)},
                                         {"simd_count", 0},
                                         {"mem_banks_count", 1},
                                         {"caches_count", 0},
                                         {"io_links_count", 0},
                                         {"gfx_target_version", 0}});
  write_memory_bank(node, 0, sysconf(_SC_PHYS_PAGES) * page_size);
  for (const char* links : {"io_links", "p2p_links"}) fs::create_directory(node / links);
}

u64 capability(const Target& target) {
  constexpr u64 doorbell_32_bit = 0x1000, doorbell_64_bit = 0x2000, sram_ecc = 0x4000000;
  return (target.generation() == 8 ? doorbell_32_bit : doorbell_64_bit) | (target.sramecc ? sram_ecc : 0);
}

void write_gpu(const fs::path& node, u32 index, const Target& target, DriverAge driver) {
  bool rdna = target.generation() >= 10;
  u32 simds = rdna ? 2 : 4;
  Properties properties = {
      {"cpu_cores_count", 0},
      {"simd_count", compute_units * simds},
      {"mem_banks_count", 1},
      {"caches_count", 2},
      {"io_links_count", 1},
      {"max_waves_per_simd", 32 / simds},
      {"lds_size_in_kb", target.lds_size() >> 10},
      {"wave_front_size", rdna ? 32 : 64},
      {"array_count", 2},
      {"simd_arrays_per_engine", 2},
      {"cu_per_simd_array", compute_units / 2},
      {"simd_per_cu", simds},
      {"max_slots_scratch_cu", 32},
      {"gfx_target_version", target.version},
      {"vendor_id", 0x1002},
      {"device_id", 0xffff},  // no product's
      {"domain", 0},
      {"hive_id", 0},
      {"location_id", (index + 1) << 8},
      {"drm_render_minor", first_render_minor + index},
      {"num_sdma_engines", 2},
      {"num_sdma_queues_per_engine", 6},
      {"num_cp_queues", 8},
      {"max_engine_clk_fcompute", 1000},
      {"fw_version", 2000},
      {"sdma_fw_version", 100},
      {"capability", capability(target)},
      {"unique_id", 0xe000 + index},
      {"num_xcc", 1},
  };
  if (driver == DriverAge::new_kernel) {
    SaveArea area = save_area(target, compute_units, 1, driver);
    properties.insert(properties.end(), {{"cwsr_size", area.size}, {"ctl_stack_size", area.control_stack_size}});
  }
  write_file(node / "gpu_id", format("%u\n", 1000 + index));
  write_properties(node / "properties", properties);
  fs::create_directory(node / "p2p_links");

  // Video memory is private and the CPU has no link to it, as with a small BAR: the host cannot use a device pointer.
  constexpr u64 private_heap = 2, pci_express = 2, gpu_data_cache = 9;
  write_memory_bank(node, private_heap, video_memory);
  write_properties(node / "io_links/0/properties",
                   {{"type", pci_express}, {"node_from", index + 1}, {"node_to", 0}, {"weight", 20}, {"flags", 1}});
  for (u32 level : {1, 2})
    write_properties(node / format("caches/%u/properties", level - 1), {{"processor_id_low", 0},
                                                                        {"level", level},
                                                                        {"size", level == 1 ? 32 : 2048},
                                                                        {"cache_line_size", 128},
                                                                        {"type", gpu_data_cache},
                                                                        {"sibling_map", 1}});
}

// What amd-smi needs to list a GPU. It has no sensors.
void write_card(const fs::path& drm, u32 index) {
  fs::path device = format("pci/0000:%02x:00.0", index + 1), card = format("card%u", index);
  write_file(drm / device / "vendor", "0x1002\n");
  write_file(drm / device / "device", "0xffff\n");
  write_file(drm / device / "unique_id", format("%x\n", 0xe000 + index));
  write_file(drm / device / "mem_info_vram_total", format("%lu\n", video_memory));
  fs::create_directories(drm / device / "drm" / card);
  fs::create_directory_symlink("../..", drm / device / "drm" / card / "device");
  fs::create_directory_symlink(device / "drm" / card, drm / card);
}

}  // namespace

void write_topology(const fs::path& root, const Options& options) {
  fs::path topology = root.string() + topology_path;
  write_file(topology / "generation_id", "1\n");
  write_properties(topology / "system_properties", {{"platform_oem", 0}, {"platform_id", 0}, {"platform_rev", 0}});
  write_cpu(topology / "nodes/0");
  for (u32 index = 0; index < options.targets.size(); index++) {
    write_gpu(topology / format("nodes/%u", index + 1), index, options.targets[index], options.driver);
    write_card(root / "sys/class/drm", index);
    write_file(root / format("dev/dri/renderD%u", first_render_minor + index), "");
  }
  write_file(root / "dev/kfd", "");
  write_file(root / "sys/module/amdgpu/initstate", "live\n");
  fs::create_directories(root / "sys/class/kfd");
  fs::create_directory_symlink("../../devices/virtual/kfd/kfd", root / "sys/class/kfd/kfd");
}

}  // namespace emulator
