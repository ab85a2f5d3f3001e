// What the test programs share. Each prints "ok NAME" or an error for each of its checks.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define CHECK(call)                                     \
  do {                                                  \
    if (int error = (call)) {                           \
      std::printf("error: %s gave %d\n", #call, error); \
      std::exit(1);                                     \
    }                                                   \
  } while (0)

inline int failures = 0;

// `is_right(i)` must hold for each i below `count`.
template <class Test>
void expect(const std::string& name, size_t count, Test is_right) {
  size_t i = 0;
  while (i < count && is_right(i)) i++;
  if (i == count)
    std::printf("ok %s\n", name.c_str());
  else
    std::printf("error: %s is wrong at %zu\n", name.c_str(), i), failures++;
}

struct Case {
  std::string name;
  void (*run)();
};
#define CASE(function) \
  Case { #function, function }

// Runs every case, or only the named one. Returns the program's exit status.
inline int run_cases(const char* only, const std::vector<Case>& cases) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // so that a crash shows how far the program came
  int ran = 0;
  for (const Case& each : cases)
    if (!only || each.name == only) each.run(), ran++;
  if (!ran) std::printf("error: no case is named %s\n", only);
  return failures || !ran;
}

inline uint32_t random_word() {
  static uint64_t state = 1;
  return (state = state * 6364136223846793005 + 1442695040888963407) >> 32;
}

template <class T, class Make>
std::vector<T> generate(size_t count, Make make) {
  std::vector<T> values(count);
  for (size_t i = 0; i < count; i++) values[i] = make(i);
  return values;
}

// An array in video memory.
template <class T>
struct OnGpu {
  T* data;
  size_t count;

  explicit OnGpu(size_t size) : count(size) { CHECK(hipMalloc(&data, count * sizeof(T))); }
  OnGpu(const std::vector<T>& values) : OnGpu(values.size()) {
    CHECK(hipMemcpy(data, values.data(), count * sizeof(T), hipMemcpyHostToDevice));
  }
  OnGpu(const OnGpu&) = delete;
  ~OnGpu() { CHECK(hipFree(data)); }

  std::vector<T> read() const {
    std::vector<T> values(count);
    CHECK(hipGetLastError());
    CHECK(hipMemcpy(values.data(), data, count * sizeof(T), hipMemcpyDeviceToHost));
    return values;
  }
};

inline hipDeviceProp_t gpu_properties() {
  int device;
  hipDeviceProp_t properties;
  CHECK(hipGetDevice(&device));
  CHECK(hipGetDeviceProperties(&properties, device));
  return properties;
}
