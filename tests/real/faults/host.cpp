// The ways to start a kernel that need no kernel of the program's own:
//   host late LIBRARY DEVICE     calls wave_sum.hip as a library that is loaded after HIP has started
//   host compile SOURCE FLAG...  runs the kernel `k` through hipRTC
//   host link SOURCE             the same, through hipRTC's linker
//   host load FILE...            prints hipModuleLoad's status for each file
//   host batch                   writes a value with a batch of stream operations
#include <dlfcn.h>
#include <hip/hiprtc.h>

#include <string>
#include <vector>

#include "check.h"

static hiprtcProgram compile(const char *source, std::vector<const char *> flags) {
  hiprtcProgram program;
  CHECK(hiprtcCreateProgram(&program, source, "k.hip", 0, nullptr, nullptr));
  if (hiprtcCompileProgram(program, flags.size(), flags.data())) {
    size_t size;
    CHECK(hiprtcGetProgramLogSize(program, &size));
    std::string log(size, 0);
    CHECK(hiprtcGetProgramLog(program, log.data()));
    std::puts(log.c_str());
    std::exit(1);
  }
  return program;
}

static void launch(const void *code) {
  hipModule_t module;
  hipFunction_t kernel;
  CHECK(hipModuleLoadData(&module, code));
  CHECK(hipModuleGetFunction(&kernel, module, "k"));
  print_result([&](int *out) {
    void *arguments[] = {&out};
    CHECK(hipModuleLaunchKernel(kernel, 1, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr));
  });
}

int main(int count, const char **arguments) {
  std::string way = arguments[1];
  size_t size;
  CHECK(hipInit(0));
  if (way == "late") {
    void *library = dlopen(arguments[2], RTLD_NOW);
    CHECK(!library);
    reinterpret_cast<void (*)(int)>(dlsym(library, "print_wave_sum"))(std::atoi(arguments[3]));
  } else if (way == "compile") {
    hiprtcProgram program = compile(arguments[2], {arguments + 3, arguments + count});
    CHECK(hiprtcGetCodeSize(program, &size));
    std::vector<char> code(size);
    CHECK(hiprtcGetCode(program, code.data()));
    launch(code.data());
  } else if (way == "load") {
    hipModule_t module;
    for (int i = 2; i < count; i++) std::puts(hipGetErrorName(hipModuleLoad(&module, arguments[i])));
  } else if (way == "link") {
    hiprtcProgram program = compile(arguments[2], {"-fgpu-rdc"});
    CHECK(hiprtcGetBitcodeSize(program, &size));
    std::vector<char> bitcode(size);
    CHECK(hiprtcGetBitcode(program, bitcode.data()));
    hiprtcLinkState linker;
    void *code;
    CHECK(hiprtcLinkCreate(0, nullptr, nullptr, &linker));
    CHECK(hiprtcLinkAddData(linker, HIPRTC_JIT_INPUT_LLVM_BITCODE, bitcode.data(), size, "k", 0, nullptr, nullptr));
    CHECK(hiprtcLinkComplete(linker, &code, &size));
    launch(code);
  } else {
    print_result([](int *out) {
      hipStream_t stream;
      CHECK(hipStreamCreate(&stream));
      hipStreamBatchMemOpParams operations[2] = {};
      for (int i = 0; i < 2; i++) {
        operations[i].writeValue.operation = hipStreamMemOpWriteValue32;
        operations[i].writeValue.address = out;
        operations[i].writeValue.value = 42;
      }
      CHECK(hipStreamBatchMemOp(stream, 2, operations, 0));
      CHECK(hipStreamSynchronize(stream));
    });
  }
}
