// Errors that end the run.
#pragma once

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "common/interface.h"

namespace emulator {

// Thrown where a GPU would fault, or where the emulator lacks something. Whoever catches it says where it happened.
struct Fault {
  std::string message;
  int lane = -1;  // the one at fault, if it is not the whole wave
};

[[gnu::format(printf, 1, 2)]] inline std::string format(const char* pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  char* text = nullptr;
  if (vasprintf(&text, pattern, arguments) < 0) std::abort();
  va_end(arguments);
  std::string result = text;
  std::free(text);
  return result;
}

inline bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value && *value;
}

// A file in the launcher's folder. Empty if there is no launcher.
inline std::string launcher_file(const char* name) {
  return is_set(root_variable) ? format("%s/%s", std::getenv(root_variable), name) : "";
}

// Ends the process. Exit handlers are skipped, since the runtime's would wait for the GPU.
[[noreturn]] inline void stop(int status, const std::string& message) {
  std::fflush(stdout);
  flockfile(stderr);  // never released: of several threads that fault, one reports
  std::fprintf(stderr, "gpu-emulator: %s\n", message.c_str());
  std::fflush(stderr);
  std::_Exit(status);
}

}  // namespace emulator
