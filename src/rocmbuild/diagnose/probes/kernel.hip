// Each lane reads its neighbour's number, so a wrong wavefront size shows as well as a dead GPU.
#include "check.h"

constexpr int count = 256;

__global__ void next_lane(int *out) { out[threadIdx.x] = __shfl(int(threadIdx.x), (threadIdx.x + 1) % warpSize); }

int main(int, char **arguments) {
  int device = std::atoi(arguments[1]), lanes, *out, result[count];
  check(hipSetDevice(device));
  check(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, device));
  check(hipMalloc(&out, sizeof result));
  next_lane<<<1, count>>>(out);
  check(hipGetLastError());
  check(hipMemcpy(result, out, sizeof result, hipMemcpyDeviceToHost));
  for (int i = 0; i < count; i++) require(result[i] == i / lanes * lanes + (i + 1) % lanes, "wrong result");
}
