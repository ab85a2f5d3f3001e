// A program that unloads a library right after the library's first kernel.
#ifdef LIBRARY
#include <hip/hip_runtime.h>

__global__ void announce() { printf("%s", ""); }

extern "C" int run() {
  announce<<<1, 1>>>();
  return hipDeviceSynchronize();
}
#else
#include <dlfcn.h>

int main() {
  void* library = dlopen("./library.so", RTLD_NOW);
  return !library || reinterpret_cast<int (*)()>(dlsym(library, "run"))() || dlclose(library);
}
#endif
