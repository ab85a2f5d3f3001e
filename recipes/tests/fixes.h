// What the tests of the math libraries' patches share. Each case is a fault that a patch mends.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "expect.h"

#define CASE(function) {#function, function}

// Runs the cases that the arguments name, or all of them, and returns the exit status.
inline int run_cases(int argc, char** argv, std::initializer_list<std::pair<std::string, void (*)()>> cases) {
  setlinebuf(stdout);  // a case can crash
  for (auto& [name, run] : cases)
    if (argc == 1 || std::count(argv + 1, argv + argc, name)) run();
  return failures != 0;
}

// An array that ends where a page does, so that the emulator stops a kernel that reads past it.
template <class T>
struct AtPageEnd {
  OnGpu<char> pages;
  T* data;
  size_t count;

  AtPageEnd(const std::vector<T>& values)
      : pages((values.size() * sizeof(T) / 4096 + 1) * 4096),
        data(reinterpret_cast<T*>(pages.data + pages.count) - values.size()),
        count(values.size()) {
    CHECK(hipMemcpy(data, values.data(), count * sizeof(T), hipMemcpyHostToDevice));
  }

  std::vector<T> read() const {
    std::vector<T> values(count);
    CHECK(hipMemcpy(values.data(), data, count * sizeof(T), hipMemcpyDeviceToHost));
    return values;
  }
};

// gfx12 counts a grid's second and third dimensions in 16 bits. Passing that limit is slow on the emulator, so other
// GPUs get a small batch.
inline int long_batch() { return gpu_properties().major == 12 ? 65536 + 3 : 300; }
