// Prints the CPU seconds that each kernel takes on an emulated GPU.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <ctime>

using Half2 = _Float16 __attribute__((ext_vector_type(2)));
using Half16 = _Float16 __attribute__((ext_vector_type(16)));
using Float8 = float __attribute__((ext_vector_type(8)));

extern "C" {
__global__ void floats(float* x) {
  float a = x[threadIdx.x], b = a + 1;
  for (int i = 0; i < 8000; i++) a = a * 0.5f + b, b = b * 0.25f - a;
  x[threadIdx.x] = a + b;
}

__global__ void integers(float* x) {
  unsigned a = threadIdx.x;
  for (int i = 0; i < 4000; i++) a = (a ^ a >> 7) * 2654435761u + i;
  x[threadIdx.x] = a & 1;
}

__global__ void memory(float* x) {
  __shared__ float shared[256];
  for (int i = 0; i < 400; i++) {
    shared[threadIdx.x] = x[(threadIdx.x + i) % 256];
    __syncthreads();
    x[256 * (1 + blockIdx.x) + threadIdx.x] += shared[255 - threadIdx.x];
    __syncthreads();
  }
}

__global__ void dot2(float* x) {
  Half2 a = x[threadIdx.x];
  float sum = 0;
  for (int i = 0; i < 2000; i++) sum = __builtin_amdgcn_fdot2(a, a, sum, false);
  x[threadIdx.x] = sum;
}

__global__ void wmma(float* x) {
  Half16 a = x[threadIdx.x];
  Float8 sum = 0;
  for (int i = 0; i < 50; i++) sum = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, a, sum);
  x[threadIdx.x] = sum[0];
}
}

int main() {
  constexpr int groups = 64, bytes = 4 * 256 * (groups + 1);
  float* x;
  if (hipSetDeviceFlags(hipDeviceScheduleBlockingSync) || hipMalloc(&x, bytes)) return 1;
  std::pair<const char*, void (*)(float*)> kernels[] = {
      {"floats", floats}, {"integers", integers}, {"memory", memory}, {"dot2", dot2}, {"wmma", wmma}};
  for (auto [name, kernel] : kernels) {
    if (hipMemset(x, 0, bytes) || hipDeviceSynchronize()) return 1;
    auto start = std::clock();
    kernel<<<groups, 256>>>(x);
    if (hipDeviceSynchronize()) return 1;
    std::printf("%s %f\n", name, double(std::clock() - start) / CLOCKS_PER_SEC);
  }
}
