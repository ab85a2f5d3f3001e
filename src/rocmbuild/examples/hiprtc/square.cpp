// Compiles a kernel while the program runs, for whichever GPU is there.
#include "../common.h"
#include <hip/hiprtc.h>
#include <string>
#include <vector>

#define CHECK_RTC(call) CHECK_WITH(hiprtcGetErrorString, call)

const char *source = R"(extern "C" __global__ void square(int *out) { out[threadIdx.x] = threadIdx.x * threadIdx.x; })";

std::vector<char> compile(const hipDeviceProp_t &gpu) {
  hiprtcProgram program;
  size_t size;
  std::string target = std::string("--offload-arch=") + gpu.gcnArchName;
  const char *options[] = {target.c_str()};
  CHECK_RTC(hiprtcCreateProgram(&program, source, "square.hip", 0, nullptr, nullptr));
  CHECK_RTC(hiprtcCompileProgram(program, 1, options));
  CHECK_RTC(hiprtcGetCodeSize(program, &size));
  std::vector<char> code(size);
  CHECK_RTC(hiprtcGetCode(program, code.data()));
  CHECK_RTC(hiprtcDestroyProgram(&program));
  return code;
}

int main() {
  hipDeviceProp_t gpu = first_gpu();
  std::vector<char> code = compile(gpu);
  hipModule_t module;
  hipFunction_t square;
  CHECK(hipModuleLoadData(&module, code.data()));
  CHECK(hipModuleGetFunction(&square, module, "square"));

  constexpr int count = 256;
  int *gpu_out, out[count];
  void *arguments[] = {&gpu_out};
  CHECK(hipMalloc(&gpu_out, sizeof out));
  CHECK(hipModuleLaunchKernel(square, 1, 1, 1, count, 1, 1, 0, nullptr, arguments, nullptr));
  CHECK(hipMemcpy(out, gpu_out, sizeof out, hipMemcpyDeviceToHost));
  CHECK(hipFree(gpu_out));
  CHECK(hipModuleUnload(module));

  int wrong = 0;
  for (int i = 0; i < count; i++) wrong += out[i] != i * i;
  return report("A kernel from hipRTC", gpu, wrong);
}
