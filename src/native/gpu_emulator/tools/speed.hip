// Prints the CPU time that the emulator takes for some kernels. --stats gives their instruction counts.
//
//   hipcc -O2 --offload-arch=gfx1100 speed.hip -o speed && gpu-emulator gfx1100 -- ./speed
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdio>
#include <ctime>

using half2v = _Float16 __attribute__((ext_vector_type(2)));
using half16 = _Float16 __attribute__((ext_vector_type(16)));
using float8 = float __attribute__((ext_vector_type(8)));

__device__ int global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void empty(float*) {}
__global__ void saxpy(float* x) { x[global_index()] += 2 * x[global_index() + (1 << 22)]; }

__global__ void multiply_adds(float* x) {
  float8 sums = reinterpret_cast<float8*>(x)[global_index()];
  for (int i = 0; i < 1000; i++) sums = sums * x[0] + sums.s12345670;
  reinterpret_cast<float8*>(x)[global_index()] = sums;
}

__global__ void hashes(float* x) {
  unsigned long state = global_index();
  for (int i = 0; i < 500; i++) state = state & 4 ? state * 0x9e3779b97f4a7c15 + i : (state ^ state >> 29) + 77;
  x[global_index()] = state;
}

// 256 x 256 x 256, in tiles of 16 x 16.
__global__ void matrix_product(float* x) {
  __shared__ float a[16][16], b[16][16];
  int i = threadIdx.x / 16, j = threadIdx.x % 16, row = blockIdx.x / 16 * 16 + i, column = blockIdx.x % 16 * 16 + j;
  float sum = 0;
  for (int start = 0; start < 256; start += 16) {
    a[i][j] = x[row * 256 + start + j];
    b[i][j] = x[(256 + start + i) * 256 + column];
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += a[i][k] * b[k][j];
    __syncthreads();
  }
  x[(512 + row) * 256 + column] = sum;
}

// The worst case for --check: little else than LDS, in single words, with reads next to writes.
__global__ void scans(float* x) {
  __shared__ float sums[256];
  sums[threadIdx.x] = x[global_index()];
  for (int i = 0; i < 64; i++) {
    __syncthreads();
    float other = sums[(threadIdx.x - (1 << i % 8)) % 256];
    __syncthreads();
    sums[threadIdx.x] += other;
  }
  x[global_index()] = sums[threadIdx.x];
}

__global__ void packed_halves(float* x) {
  half2v sum = reinterpret_cast<half2v*>(x)[global_index()], factor = sum;
  for (int i = 0; i < 1000; i++) sum = sum * factor + factor;
  reinterpret_cast<half2v*>(x)[global_index()] = sum;
}

__global__ void dot2(float* x) {
  half2v halves = reinterpret_cast<half2v*>(x)[global_index()];
  float sum = 0;
  for (int i = 0; i < 1000; i++) sum = __builtin_amdgcn_fdot2(halves, halves, sum, false);
  x[global_index()] = sum;
}

__global__ void wmma(float* x) {
  half16 halves = reinterpret_cast<half16*>(x)[threadIdx.x % 16];
  float8 sums = 0;
  for (int i = 0; i < 50; i++) sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(halves, halves, sums);
  reinterpret_cast<float8*>(x)[global_index()] = sums;
}

void measure(const char* name, void (*kernel)(float*), int groups, int launches = 1) {
  float* x;
  double best = INFINITY;
  if (hipMalloc(&x, 32 << 20)) std::exit(1);
  for (int repeat = 0; repeat < 3; repeat++) {
    if (hipMemset(x, 0, 32 << 20) || hipDeviceSynchronize()) std::exit(1);
    std::clock_t start = std::clock();
    for (int i = 0; i < launches; i++) kernel<<<groups, 256>>>(x);
    if (hipDeviceSynchronize()) std::exit(1);
    best = std::min<double>(best, std::clock() - start);
  }
  std::printf("%-16s %8.1f ms of CPU\n", name, best / CLOCKS_PER_SEC * 1000);
  if (hipFree(x)) std::exit(1);
}

int main() {
  if (hipSetDeviceFlags(hipDeviceScheduleBlockingSync)) return 1;
  measure("1000 launches", empty, 1, 1000);
  measure("saxpy", saxpy, 1 << 14);
  measure("multiply_adds", multiply_adds, 64);
  measure("hashes", hashes, 64);
  measure("matrix_product", matrix_product, 256);
  measure("scans", scans, 256);
  measure("packed_halves", packed_halves, 64);
  measure("dot2", dot2, 64);
  measure("wmma", wmma, 64);
}
