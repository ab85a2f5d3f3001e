#pragma once
#include <cstdio>
#include <cstdlib>
#include <hip/hip_runtime.h>

#define CHECK(call)                                                        \
  do {                                                                     \
    if (int status = (call)) {                                             \
      std::printf("%s failed with status %d\n", #call, status);            \
      std::exit(1);                                                        \
    }                                                                      \
  } while (0)

// Calls `launch` with the address of an int on the GPU, and prints what it left there.
template <class Launch> void print_result(Launch launch) {
  int *out, result;
  CHECK(hipMalloc(&out, sizeof result));
  CHECK(hipMemset(out, 0, sizeof result));
  launch(out);
  CHECK(hipGetLastError());
  CHECK(hipMemcpy(&result, out, sizeof result, hipMemcpyDeviceToHost));
  std::printf("%d\n", result);
}
