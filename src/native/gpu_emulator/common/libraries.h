// Finds a symbol in one of the runtime's libraries. The preloaded libraries use this too, so it needs only libc.
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <string.h>

namespace emulator {

constexpr char hsa_library[] = "libhsa-runtime64", hip_library[] = "libamdhip64";

// RTLD_NEXT alone would miss a library that was loaded privately, as under Python.
inline void* find_symbol(const char* library, const char* symbol) {
  if (void* next = dlsym(RTLD_NEXT, symbol)) return next;
  auto match = [](dl_phdr_info* loaded, size_t, void* data) -> int {
    const char *&name = *static_cast<const char**>(data), *slash = strrchr(loaded->dlpi_name, '/');
    if (!slash || strncmp(slash + 1, name, strlen(name))) return false;
    name = loaded->dlpi_name;
    return true;
  };
  void* handle = dl_iterate_phdr(match, &library) ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  return handle ? dlsym(handle, symbol) : nullptr;
}

}  // namespace emulator

// In a function that takes the place of a library's: the library's own.
#define ORIGINAL(library, function)                                \
  ([] {                                                            \
    static void* found;                                            \
    if (!found) found = emulator::find_symbol(library, #function); \
    return reinterpret_cast<decltype(&function)>(found);           \
  }())
