// `babs profile` preloads this, on a card or on the emulator, to learn which kernels a program launches.
// It uses only the C library, since it is loaded into every process of the command.
//
// In the folder that BABS_PROFILE names, it saves each code object as PID-NUMBER.co, and appends these lines to `log`:
//   kernel PID ADDRESS NUMBER SYMBOL
//   launch PID ADDRESS WORKGROUP_SIZE LDS_SIZE
//   time PID GPU STREAM START END SYMBOL
#include <fcntl.h>
#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/libraries.h"
#include "common/types.h"

namespace {

using namespace emulator;

u32 code_objects;
thread_local u32 last_code_object;  // HIP asks about its kernels right after it has loaded one

void append(const char* name, const void* data, size_t size) {
  char* path;
  if (!getenv("BABS_PROFILE") || asprintf(&path, "%s/%s", getenv("BABS_PROFILE"), name) < 0) return;
  // One write keeps the lines of several threads and processes apart.
  int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (file < 0 || write(file, data, size) != ssize_t(size)) fprintf(stderr, "babs profile: cannot write %s\n", path);
  close(file);
  free(path);
}

[[gnu::format(printf, 1, 2)]] void log_line(const char* pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  char* line;
  int size = vasprintf(&line, pattern, arguments);
  va_end(arguments);
  if (size < 0) return;
  append("log", line, size);
  free(line);
}

// HIP reports the GPU's own timestamps to one tracer, which is how roctracer gets them too. It installs no header.
struct Activity {
  u32 domain, kind, operation;
  u64 correlation_id, start, end;
  int gpu;
  u64 stream;
  const char* symbol;
};

// A call with no data asks whether such activities are wanted, and zero means yes.
int trace(u32 domain, u32 operation, const Activity* activity) {
  constexpr u32 gpu_operations = 2, dispatch = 0;
  if (domain != gpu_operations || operation != dispatch) return -1;
  if (activity && activity->symbol)
    log_line("time %d %d %lu %lu %lu %s\n", getpid(), activity->gpu, activity->stream, activity->start, activity->end,
             activity->symbol);
  return 0;
}

void log_launch(const amd_signal_t& signal, u64 index) {
  if (signal.kind != AMD_SIGNAL_KIND_DOORBELL && signal.kind != AMD_SIGNAL_KIND_LEGACY_DOORBELL) return;
  const hsa_queue_t& queue = reinterpret_cast<const amd_queue_t*>(signal.queue_ptr)->hsa_queue;
  const auto& packet = static_cast<const hsa_kernel_dispatch_packet_t*>(queue.base_address)[index % queue.size];
  if (u8(packet.header) != HSA_PACKET_TYPE_KERNEL_DISPATCH) return;
  log_line("launch %d %lu %d %u\n", getpid(), packet.kernel_object,
           packet.workgroup_size_x * packet.workgroup_size_y * packet.workgroup_size_z, packet.group_segment_size);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

hsa_status_t hsa_code_object_reader_create_from_memory(const void* code, size_t size,
                                                       hsa_code_object_reader_t* reader) {
  char name[32];
  last_code_object = __atomic_add_fetch(&code_objects, 1, __ATOMIC_RELAXED);
  snprintf(name, sizeof name, "%d-%u.co", getpid(), last_code_object);
  append(name, code, size);
  if (void* set_tracer = find_symbol(hip_library, "hipRegisterTracerCallback"))
    reinterpret_cast<void (*)(decltype(&trace))>(set_tracer)(trace);
  return ORIGINAL(hsa_library, hsa_code_object_reader_create_from_memory)(code, size, reader);
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t symbol, hsa_executable_symbol_info_t what,
                                            void* answer) {
  auto ask = ORIGINAL(hsa_library, hsa_executable_symbol_get_info);
  hsa_status_t error = ask(symbol, what, answer);
  u32 length;
  if (error || what != HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT || !last_code_object ||
      ask(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH, &length))
    return error;
  void* name = calloc(length + 1, 1);
  if (name && !ask(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME, name))
    log_line("kernel %d %lu %u %s\n", getpid(), *static_cast<u64*>(answer), last_code_object, static_cast<char*>(name));
  free(name);
  return error;
}

void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value) {
  log_launch(*reinterpret_cast<const amd_signal_t*>(signal.handle), value);
  ORIGINAL(hsa_library, hsa_signal_store_screlease)(signal, value);
}

}  // extern "C"
