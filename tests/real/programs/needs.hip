// Kernels whose occupancy has a known limit, for `babs profile`.
#include "expect.h"

__global__ __launch_bounds__(256) void plain(int* x) { x[threadIdx.x] = 1; }

__global__ __launch_bounds__(256) void many_registers(int* x) { asm volatile("" ::: "v150"); }

// All lanes of a wave use one bank.
__global__ __launch_bounds__(256) void much_lds(int* x) {
  __shared__ int shared[256 * 32];
  shared[threadIdx.x * 32] = 1;
  __syncthreads();
  x[threadIdx.x] = shared[x[0]];
}

__global__ __launch_bounds__(256) void dynamic_lds(int* x) {}

// Its values do not fit in the registers that so large a workgroup leaves it.
__global__ __launch_bounds__(1024) void spilling(volatile int* x) {
  int values[210];
#pragma unroll
  for (int& value : values) value = x[threadIdx.x];
#pragma unroll
  for (int value : values) x[threadIdx.x] = value;
}

int main(int count, char**) {
  OnGpu<int> x(256);
  for (int i = 0; i < 3; i++) plain<<<2, 256>>>(x.data);
  many_registers<<<1, 256>>>(x.data);
  much_lds<<<1, 256>>>(x.data);
  for (int size : {100, 32768, 200}) dynamic_lds<<<1, 256, size>>>(x.data);
  spilling<<<1, 1>>>(x.data);
  CHECK(hipDeviceSynchronize());
  std::puts("done");
  return count - 1;
}
