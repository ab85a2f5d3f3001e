// y = a * x + y, with one GPU thread for each element.
#include "common.h"
#include <hip/hip_runtime.h>
#include <vector>

__global__ void saxpy(int count, float a, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] += a * x[i];
}

int main() {
  hipDeviceProp_t gpu = first_gpu();
  constexpr int count = 1 << 20, threads = 256, bytes = count * sizeof(float);
  std::vector<float> x(count), y(count, 1);
  for (int i = 0; i < count; i++) x[i] = i;

  float *gpu_x, *gpu_y;
  CHECK(hipMalloc(&gpu_x, bytes));
  CHECK(hipMalloc(&gpu_y, bytes));
  CHECK(hipMemcpy(gpu_x, x.data(), bytes, hipMemcpyHostToDevice));
  CHECK(hipMemcpy(gpu_y, y.data(), bytes, hipMemcpyHostToDevice));
  saxpy<<<count / threads, threads>>>(count, 2, gpu_x, gpu_y);
  CHECK(hipGetLastError());
  CHECK(hipMemcpy(y.data(), gpu_y, bytes, hipMemcpyDeviceToHost));
  CHECK(hipFree(gpu_x));
  CHECK(hipFree(gpu_y));

  int wrong = 0;
  for (int i = 0; i < count; i++) wrong += y[i] != 2 * i + 1;
  return report("saxpy", gpu, wrong);
}
