// On each GPU: the runtime's copy and fill kernels, a compiled kernel and a hipRTC kernel. Then copies between GPUs.
#include <hip/hip_runtime.h>

__global__ void saxpy(int size, float a, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) y[i] = a * x[i] - y[i];
}

// Parsing the rest once for each target would double the time.
#ifndef __HIP_DEVICE_COMPILE__
#include <hip/hiprtc.h>

#include "expect.h"

constexpr int count = 5000;

void fill() {
  OnGpu<uint8_t> bytes(count);
  CHECK(hipMemset(bytes.data, 1, count));
  CHECK(hipMemset(bytes.data + 3, 2, 1001));
  CHECK(hipMemsetD16(bytes.data + 2000, 0x0303, 101));
  CHECK(hipMemsetD32(bytes.data + 3000, 0x04040404, 250));
  auto got = bytes.read();
  expect("fill", count, [&](size_t i) {
    return got[i] == (i - 3 < 1001 ? 2 : i - 2000 < 202 ? 3 : i - 3000 < 1000 ? 4 : 1);
  });
}

void copy() {
  constexpr size_t size = 300000, width = 37, height = 11;
  auto values = generate<uint8_t>(size, [](size_t) { return random_word(); });
  OnGpu<uint8_t> from(values), to(std::vector<uint8_t>(size, 0));
  CHECK(hipMemcpy(to.data + 5, from.data + 2, 1003, hipMemcpyDeviceToDevice));
  CHECK(hipMemcpy(to.data + 4096, from.data + 4096, size - 4096, hipMemcpyDeviceToDevice));
  CHECK(hipMemcpy2D(to.data + 2000, 50, from.data + 1, 64, width, height, hipMemcpyDeviceToDevice));
  auto got = to.read();
  expect("copy", size, [&](size_t i) {
    size_t row = (i - 2000) / 50, column = (i - 2000) % 50;
    if (row < height && column < width) return got[i] == values[1 + 64 * row + column];
    return got[i] == (i >= 4096 ? values[i] : i - 5 < 1003 ? values[i - 3] : 0);
  });
}

void compiled() {
  OnGpu<float> x(generate<float>(count, [](size_t i) { return i; })), y(std::vector<float>(count, 7));
  saxpy<<<count / 256 + 1, 256>>>(count, 3, x.data, y.data);
  auto got = y.read();
  expect("compiled", count, [&](int i) { return got[i] == 3 * i - 7; });
}

void compiled_at_run_time() {
  const char* source = R"(extern "C" __global__ void square(int* x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    x[i] = x[i] * x[i] - __shfl_xor(i, 1);
  })";
  hiprtcProgram program;
  size_t size;
  CHECK(hiprtcCreateProgram(&program, source, "square.hip", 0, nullptr, nullptr));
  CHECK(hiprtcCompileProgram(program, 0, nullptr));
  CHECK(hiprtcGetCodeSize(program, &size));
  std::vector<char> code(size);
  CHECK(hiprtcGetCode(program, code.data()));
  hipModule_t module;
  hipFunction_t square;
  CHECK(hipModuleLoadData(&module, code.data()));
  CHECK(hipModuleGetFunction(&square, module, "square"));

  OnGpu<int> x(generate<int>(count, [](int i) { return i - 9; }));
  void* arguments[] = {&x.data};
  CHECK(hipModuleLaunchKernel(square, count / 100, 1, 1, 100, 1, 1, 0, nullptr, arguments, nullptr));
  auto got = x.read();
  expect("hiprtc", count, [&](int i) { return got[i] == (i - 9) * (i - 9) - (i ^ 1); });
  CHECK(hipModuleUnload(module));
}

void copy_from_previous(int device) {
  auto values = generate<uint32_t>(count, [](size_t) { return random_word(); });
  CHECK(hipSetDevice(device - 1));
  OnGpu<uint32_t> from(values);
  CHECK(hipSetDevice(device));
  OnGpu<uint32_t> to(count);
  CHECK(hipMemcpyPeer(to.data, device, from.data, device - 1, count * 4));
  auto got = to.read();
  expect("peer", count, [&](size_t i) { return got[i] == values[i]; });
}

int main() {
  int devices;
  CHECK(hipGetDeviceCount(&devices));
  for (int device = 0; device < devices; device++) {
    CHECK(hipSetDevice(device));
    std::printf("device %s: %s\n", gpu_properties().gcnArchName, gpu_properties().name);
    fill();
    copy();
    compiled();
    compiled_at_run_time();
    if (device) copy_from_previous(device);
  }
  return failures != 0;
}
#endif
