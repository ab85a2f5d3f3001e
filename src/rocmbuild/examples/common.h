// What the C++ examples share: every call is checked, and a missing GPU is said in words.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <hip/hip_runtime_api.h>

// For any call whose status is 0 on success; `describe` turns the status into text.
#define CHECK_WITH(describe, call)                                                          \
  do {                                                                                      \
    if (auto status = (call)) {                                                             \
      std::fprintf(stderr, "%s:%d: %s: %s\n", __FILE__, __LINE__, #call, describe(status)); \
      std::fputs("`babs doctor` looks for the cause.\n", stderr);                           \
      std::exit(1);                                                                         \
    }                                                                                       \
  } while (false)
#define CHECK(call) CHECK_WITH(hipGetErrorString, call)

inline hipDeviceProp_t first_gpu() {
  int count = 0;
  if (hipGetDeviceCount(&count) != hipSuccess || count == 0) {
    std::fputs("No usable GPU was found. `babs doctor` says why.\n", stderr);
    std::exit(1);
  }
  hipDeviceProp_t gpu;
  CHECK(hipGetDeviceProperties(&gpu, 0));
  return gpu;
}

// The exit status for main.
inline int report(const char *work, const hipDeviceProp_t &gpu, int wrong) {
  if (wrong) std::fprintf(stderr, "%s on %s gave %d wrong values. Run `babs doctor`.\n", work, gpu.name, wrong);
  else std::printf("%s on %s (%s) gave the right result.\n", work, gpu.name, gpu.gcnArchName);
  return wrong != 0;
}
