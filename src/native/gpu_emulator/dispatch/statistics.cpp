#include "dispatch/statistics.h"

#include <unistd.h>

#include <cstring>
#include <numeric>

#include "common/fault.h"
#include "driver/gpu.h"

namespace emulator {
namespace {

std::string quoted(const std::string& text) {
  std::string result = "\"";
  for (char letter : text)
    result += letter == '"' || letter == '\\' || u8(letter) < ' ' ? format("\\u%04x", letter) : std::string(1, letter);
  return result + '"';
}

std::string triple(const std::array<u32, 3>& sizes) { return format("[%u, %u, %u]", sizes[0], sizes[1], sizes[2]); }

}  // namespace

void write_statistics(int file, const Launch& launch, const Counters& counters) {
  std::string line, symbol = kernel_symbol(launch.gpu.pages, launch.descriptor_address);
  auto add = [&](const char* key, const std::string& value) {
    line += format("%s\"%s\": %s", line.empty() ? "{" : ", ", key, value.c_str());
  };
  auto add_number = [&](const char* key, u64 value) { add(key, std::to_string(value)); };
  auto instructions = [&](Unit unit) { return counters.instructions[int(unit)]; };

  add("kernel", quoted(demangle(symbol)));
  add("symbol", quoted(symbol));
  add_number("gpu", launch.gpu.index);
  add("target", quoted(launch.gpu.target.name));
  add("grid", triple(launch.grid));
  add("workgroup", triple(launch.group_size));
  add_number("wave_size", launch.lanes);
  add_number("vgprs", launch.descriptor.vector_registers(launch.gpu.target));
  add_number("lds_size", launch.lds_size);
  add_number("scratch_size", launch.scratch_size);
  add_number("wave_instructions", std::accumulate(counters.instructions, std::end(counters.instructions), u64{0}));
  add_number("lane_instructions", counters.lane_instructions);
  add_number("scalar_instructions", instructions(Unit::scalar));
  add_number("vector_instructions", instructions(Unit::vector));
  add_number("matrix_instructions", instructions(Unit::matrix));
  add_number("lds_instructions", instructions(Unit::lds));
  add_number("memory_instructions", instructions(Unit::memory));
  add_number("lds_bytes", counters.lds_bytes);
  add_number("lds_bank_conflicts", counters.lds_bank_conflicts);
  add_number("global_bytes", counters.global_bytes_read + counters.global_bytes_written);
  add_number("global_bytes_read", counters.global_bytes_read);
  add_number("global_bytes_written", counters.global_bytes_written);
  add_number("scratch_bytes", counters.scratch_bytes);
  add_number("scalar_bytes", counters.scalar_bytes);
  line += "}\n";
  // One write keeps the lines of several queues and processes apart.
  if (write(file, line.data(), line.size()) != ssize_t(line.size()))
    stop(status_cannot_run, format("cannot write the statistics: %s", std::strerror(errno)));
}

}  // namespace emulator
