// The files through which the kernel driver describes its GPUs.
#pragma once

#include <filesystem>

#include "launcher/options.h"

namespace emulator {

// Writes the driver's parts of /sys and /dev under `root`.
void write_topology(const std::filesystem::path& root, const Options& options);

}  // namespace emulator
