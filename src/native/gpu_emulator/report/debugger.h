// Under gdb, a mistake stops the program in the call that launched the kernel. So there a launch waits for its kernel.
#pragma once

#include "common/types.h"

namespace emulator {

// The program's thread calls this after it has stored `value` in a signal, which may be a queue's doorbell.
void wait_under_debugger(u64 signal, u64 value);

// The emulator's thread calls this after a report. It returns when the user continues.
void break_at_launch(u64 queue_address);

}  // namespace emulator
