// PROGRAM GPU WORK...: times each work, and prints the times as JSON.
#include "timing.hpp"

#include <algorithm>
#include <cstdint>
#include <random>
#include <sstream>
#include <vector>

// Random bits, because zeros draw less power and so give a higher clock. As any of the types they are small numbers.
void* random_memory(size_t bytes) {
  std::vector<uint16_t> halves(bytes / 2);
  std::minstd_rand random;
  for (uint16_t& half : halves) half = (random() & 0x83ff) | 0x3800;
  void* memory;
  check(hipMalloc(&memory, bytes));
  check(hipMemcpy(memory, halves.data(), bytes, hipMemcpyHostToDevice));
  return memory;
}

// The median of five rounds, each of which repeats the work for at least 50 ms.
float milliseconds(const std::function<void()>& work) {
  hipEvent_t start, end;
  check(hipEventCreate(&start));
  check(hipEventCreate(&end));
  work();
  std::vector<float> rounds;
  for (int repeats = 1; rounds.size() < 5;) {
    check(hipEventRecord(start));
    for (int i = 0; i < repeats; i++) work();
    check(hipEventRecord(end));
    check(hipEventSynchronize(end));
    float taken;
    check(hipEventElapsedTime(&taken, start, end));
    if (taken < 50)
      repeats *= 2;
    else
      rounds.push_back(taken / repeats);
  }
  std::sort(rounds.begin(), rounds.end());
  return rounds[2];
}

int main(int count, char** words) {
  const int index = std::atoi(words[1]);
  hipDeviceProp_t gpu;
  check(hipGetDeviceProperties(&gpu, index));
  check(hipSetDevice(index));
  // The name has a line of its own, and so needs no quoting.
  std::printf("%s\n{\"target\": \"%s\", \"multiprocessors\": %d, \"kilohertz\": %d, \"milliseconds\": [", gpu.name,
              gpu.gcnArchName, gpu.multiProcessorCount, gpu.clockRate);
  for (int i = 2; i < count; i++) {
    std::istringstream work(words[i]);
    std::printf("%s%g", i > 2 ? ", " : "", time_work(work, gpu.multiProcessorCount));
  }
  std::puts("]}");
}
