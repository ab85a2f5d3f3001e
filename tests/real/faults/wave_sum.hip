// wave_sum DEVICE: prints the sum of a 1 from each lane of one wave.
#include "check.h"

__global__ void wave_sum(int *out) {
  int sum = 1;
  for (int distance = warpSize / 2; distance; distance /= 2) sum += __shfl_down(sum, distance);
  if (threadIdx.x == 0) *out = sum;
}

extern "C" void print_wave_sum(int device) {
  CHECK(hipSetDevice(device));
  print_result([](int *out) { wave_sum<<<1, 64>>>(out); });
}

int main(int, char **arguments) { print_wave_sum(std::atoi(arguments[1])); }
