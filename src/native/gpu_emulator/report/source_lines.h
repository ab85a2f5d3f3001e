// From the address of an instruction to its place in the source.
#pragma once

#include <string>
#include <vector>

#include "common/types.h"

namespace emulator {

// Finds the runtime's list of loaded code. Call it on one of the runtime's threads: another could wait forever for the
// dynamic loader, if a library's constructor waits for a kernel.
void find_loaded_code();

// Lines such as "sum.hip:12 in add", from the innermost inlined function outwards. None without debug information.
std::vector<std::string> source_lines(u64 address);

}  // namespace emulator
