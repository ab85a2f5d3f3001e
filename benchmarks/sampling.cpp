// Takes the place of gpu_timing's timing.cpp on the emulator. PROGRAM MULTIPROCESSORS WORK runs the work once.
// Except for attention, each launch runs only its first few workgroups, and prints how many it has and ran.
#include <algorithm>
#include <cstdint>
#include <random>
#include <sstream>
#include <string_view>
#include <vector>

#include "../src/rocmbuild/gpu_timing/timing.hpp"

static bool is_attention;  // whose instructions depend on the values, and on a workgroup's place

extern "C" hipError_t __real_hipLaunchKernel(const void*, dim3, dim3, void**, size_t, hipStream_t);
extern "C" hipError_t __wrap_hipLaunchKernel(const void* kernel, dim3 grid, dim3 threads, void** arguments, size_t lds,
                                             hipStream_t stream) {
  const dim3 sample = is_attention ? grid : dim3(1, std::min(grid.y, 4u), 1);
  std::printf("%u %u\n", grid.x * grid.y * grid.z, sample.x * sample.y * sample.z);
  return __real_hipLaunchKernel(kernel, sample, threads, arguments, lds, stream);
}

void* random_memory(size_t bytes) {
  void* memory;
  check(hipMalloc(&memory, bytes));
  if (is_attention) {
    static std::minstd_rand random;
    std::vector<uint16_t> halves(bytes / 2);
    for (uint16_t& half : halves) half = (random() & 0x83ff) | 0x3c00;
    check(hipMemcpy(memory, halves.data(), bytes, hipMemcpyHostToDevice));
  }
  return memory;
}

float milliseconds(const std::function<void()>& work) {
  work();
  check(hipDeviceSynchronize());
  return 0;
}

int main(int, char** words) {
  check(hipSetDeviceFlags(hipDeviceScheduleBlockingSync));
  is_attention = std::string_view(words[2]).find("attention") == 0;
  std::istringstream work(words[2]);
  time_work(work, std::atoi(words[1]));
}
