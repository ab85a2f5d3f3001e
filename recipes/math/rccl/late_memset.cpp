// Preloaded, this delays the first asynchronous memset of each thread.
// That shows work on another stream which does not wait for it.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <unistd.h>

hipError_t hipMemsetAsync(void* memory, int value, size_t bytes, hipStream_t stream) {
  static auto real = reinterpret_cast<decltype(&hipMemsetAsync)>(dlsym(RTLD_NEXT, "hipMemsetAsync"));
  thread_local int calls = 0;
  hipError_t error = calls++ ? hipSuccess : hipLaunchHostFunc(stream, [](void*) { sleep(2); }, nullptr);
  return error ? error : real(memory, value, bytes, stream);
}
