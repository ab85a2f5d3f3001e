// Preloaded, this delays each thread's first asynchronous memset, which shows work on another stream that does not wait for it.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <unistd.h>

hipError_t hipMemsetAsync(void* memory, int value, size_t bytes, hipStream_t stream) {
  static auto real = reinterpret_cast<decltype(&hipMemsetAsync)>(dlsym(RTLD_NEXT, "hipMemsetAsync"));
  thread_local int calls = 0;
  hipError_t error = calls++ ? hipSuccess : hipLaunchHostFunc(stream, [](void*) { sleep(2); }, nullptr);
  return error ? error : real(memory, value, bytes, stream);
}
