// The file that --stats asks for.
#pragma once

#include "dispatch/launch.h"
#include "isa/counters.h"

namespace emulator {

// Appends a line of JSON.
void write_statistics(int file, const Launch& launch, const Counters& counters);

}  // namespace emulator
