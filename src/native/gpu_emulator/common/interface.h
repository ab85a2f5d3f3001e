// What the launcher, the preloaded library and the device library agree on.
#pragma once

#include "common/types.h"

namespace emulator {

constexpr int status_kernel_stopped = 123;
constexpr int status_cannot_run = 125;

// The launcher's variables.
constexpr char root_variable[] = "GPU_EMULATOR_ROOT";  // a folder that stands in for parts of /sys and /dev
constexpr char targets_variable[] = "GPU_EMULATOR_TARGETS";
constexpr char seed_variable[] = "GPU_EMULATOR_SEED";
constexpr char statistics_variable[] = "GPU_EMULATOR_STATS";
constexpr char check_variable[] = "GPU_EMULATOR_CHECK";
constexpr char device_variable[] = "GPU_EMULATOR_DEVICE";  // the path of the device library that suits this CPU

// Files in that folder.
constexpr char findings_file[] = "findings";  // a line for each report: its kind and its kernel
constexpr char suppressions_file[] = "suppressions";
constexpr char symbolizer_file[] = "llvm-symbolizer";

constexpr char topology_path[] = "/sys/devices/virtual/kfd/kfd/topology";

// What libdrm would say of a GPU.
struct DrmDevice {
  char name[64];
  unsigned family;
  bool integrated;
};

// The device library's entry points. It is large, so a process loads it only when it opens a GPU.
struct DeviceLibrary {
  void (*check_host)();  // exits with a message if the emulator cannot run here
  int (*open)();         // a new descriptor, which serves for /dev/kfd and for every render node
  int (*ioctl)(unsigned long request, void* argument);  // zero or an errno
  const DrmDevice* (*drm_device)(int render_minor);

  // What the program has asked of the runtime, which the driver is not told.
  void (*allocated)(const void* start, u64 size);
  void (*freed)(const void* start);
  void (*taken_from_pool)(const void* start, u64 size);
  void (*returned_to_pool)(const void* start);
  void (*set_fine_grained)(const void* inside, bool is_fine_grained);
  void (*stored_signal)(u64 signal, u64 value);
};
constexpr char device_library_file[] = "libgpu_emulator_device.so";
constexpr char device_library_symbol[] = "gpu_emulator_device";

}  // namespace emulator
