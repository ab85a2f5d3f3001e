// Tells the loads whose value matters from those that compilers make to copy a structure or to set a bit-field.
#pragma once

#include "common/target.h"
#include "isa/instruction.h"

namespace emulator {

// What becomes of the value of the load at which the wave is, judged by the straight code that follows.
Fate fate_of_load(const Wave& wave, const Target& target);

}  // namespace emulator
