// What HIP 6.4's headers and runtime get wrong without our patches, graphs apart. The first argument names one case.
#define HIP_ENABLE_WARP_SYNC_BUILTINS
#include "expect.h"

// These need hip_runtime.h first.
#include <hip/hip_bf16.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>
#include <hip/hiprtc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>

#define PRINT_TABLE(print)                           \
  print("%12s|%d|%-12s|%d|\n", "ab", 1, "cd", 2);    \
  print("%.2s|%d|\n", "longer than eight", 3);       \
  print("%*s|%.*s|%d|\n", 20, "", 0, "abcdefgh", 4); \
  print("twice.\n");                                 \
  print("twice.\n")

__global__ void print_table() { PRINT_TABLE(printf); }

void formats() {
  char got[400] = "", right[400] = "";
  FILE* caught = std::tmpfile();
  int real_output = dup(1);
  dup2(fileno(caught), 1);
  print_table<<<1, 1>>>();
  hipError_t status = hipDeviceSynchronize();
  std::fflush(stdout);
  dup2(real_output, 1);
  CHECK(status);
  std::rewind(caught);
  std::fread(got, 1, sizeof got - 1, caught);
  char* end = right;
#define APPEND(...) end += std::sprintf(end, __VA_ARGS__)
  PRINT_TABLE(APPEND);
  expect("formats", sizeof got, [&](size_t i) { return got[i] == right[i]; });
}

// Only the first lane sets the value that it then hands to the others.
__global__ void take_tickets(int* taken, float* out) {
  namespace cg = cooperative_groups;
  auto tile = cg::tiled_partition<32>(cg::this_thread_block());
  auto active = cg::coalesced_threads();
  unsigned long long lanes = 0xffffffff;
#define SHARE(type, shuffle)                                         \
  {                                                                  \
    type ticket;                                                     \
    if (threadIdx.x == 0) ticket = type(float(atomicAdd(taken, 1))); \
    out[threadIdx.x] += float(shuffle);                              \
    taken++;                                                         \
  }
  SHARE(int, tile.shfl(ticket, 0))
  SHARE(int, tile.shfl_up(ticket, 1))
  SHARE(int, tile.shfl_down(ticket, 1))
  SHARE(float, tile.shfl_xor(ticket, 1))
  SHARE(int, active.shfl(ticket, 0))
  SHARE(int, __shfl_sync(lanes, ticket, 0))
  SHARE(double, __shfl_xor_sync(lanes, ticket, 1))
  SHARE(__half, __shfl(ticket, 0))
  SHARE(__hip_bfloat16, __shfl_sync(lanes, ticket, 0))
}

void shuffles() {
  OnGpu<int> taken(std::vector<int>(9));
  OnGpu<float> out(std::vector<float>(32));
  take_tickets<<<1, 32>>>(taken.data, out.data);
  expect("shuffles", taken.count, [got = taken.read()](size_t i) { return got[i] == 1; });
}

// Whether every comparison of the pairs (p, q) and (r, s) agrees with float's.
template <class One, class Two>
__host__ __device__ bool compares_rightly(float p, float q, float r, float s) {
  Two a{One(p), One(q)}, b{One(r), One(s)};
  bool right = (a.x != b.x) == (p != r) && (a.x <= b.x) == (p <= r) && (a.x >= b.x) == (p >= r);
#define COMPARE(name, holds)                                                     \
  {                                                                              \
    auto ordered = [](float x, float y) { return holds; };                       \
    auto unordered = [](float x, float y) { return holds || x != x || y != y; }; \
    Two each = __h##name##2(a, b);                                               \
    right &= __h##name(a.x, b.x) == ordered(p, r);                               \
    right &= __h##name##u(a.x, b.x) == unordered(p, r);                          \
    right &= float(each.x) == ordered(p, r) && float(each.y) == ordered(q, s);   \
    right &= __hb##name##2(a, b) == (ordered(p, r) && ordered(q, s));            \
    right &= __hb##name##u2(a, b) == (unordered(p, r) && unordered(q, s));       \
  }
  COMPARE(eq, x == y);
  COMPARE(ne, x < y || x > y);
  COMPARE(lt, x < y);
  COMPARE(le, x <= y);
  COMPARE(gt, x > y);
  COMPARE(ge, x >= y);
  right &= (a < b) == (p < r && q < s) && (a > b) == (p > r && q > s);
  right &= (a <= b) == (p <= r && q <= s) && (a >= b) == (p >= r && q >= s);
  right &= float(__hisnan2(a).y) == (q != q);
  return right && (r != r || float(__hmax(a.x, b.x)) == fmaxf(p, r) && float(__hmin(a.x, b.x)) == fminf(p, r));
}

template <class One, class Two>
__host__ __device__ bool compares_rightly(unsigned i) {
  const float values[] = {1, 2, -3, NAN};
  return compares_rightly<One, Two>(values[i & 3], values[i >> 2 & 3], values[i >> 4 & 3], values[i >> 6]);
}

template <class One, class Two>
__global__ void compare(char* right) {
  right[threadIdx.x] = compares_rightly<One, Two>(threadIdx.x);
}

void comparisons() {
  OnGpu<char> right(256);
  compare<__half, __half2><<<1, 256>>>(right.data);
  expect("half comparisons", 256, [got = right.read()](size_t i) { return got[i]; });
  compare<__hip_bfloat16, __hip_bfloat162><<<1, 256>>>(right.data);
  expect("bfloat16 comparisons", 256, [got = right.read()](size_t i) { return got[i]; });
  expect("bfloat16 comparisons on the host", 256,
         [](size_t i) { return compares_rightly<__hip_bfloat16, __hip_bfloat162>(i); });
}

// Each value is just above a tie, by less than a float can hold.
void rounding() {
  __hip_bfloat16 got[3] = {1 + 0x1p-8 + 0x1p-40};
  got[1] = 1 + 0x1p-8 + 0x1p-40;
  got[2] = (1 << 30) + (1 << 22) + 1;
  const float right[] = {1 + 0x1p-7, 1 + 0x1p-7, 0x1p30 + 0x1p23};
  expect("rounding", 3, [&](size_t i) { return float(got[i]) == right[i]; });
}

__global__ void convert(float* out, float x, int odd) {
  const __half up = x, down = -x, nan = NAN * x;
  const float got[] = {float(__half2int_rn(up)),    float(__half2int_rz(down)),  float(__half2ll_rd(down)),
                       float(__half2ushort_ru(up)), float(__half2uint_rn(down)), float(__half2short_rn(x * 32768)),
                       __int2half_rz(odd),          __short2half_rd(-odd + 2),   __ull2half_ru(odd - 2),
                       __hadd_sat(nan, up)};
  for (int i = 0; i < 10; i++) out[i] = got[i];
}

void half_conversions() {
  OnGpu<float> out(10);
  convert<<<1, 1>>>(out.data, 1.75, 2051);
  const float right[] = {2, -1, -2, 2, 0, 32767, 2050, -2050, 2050, 0};
  expect("half conversions", 10, [&, got = out.read()](size_t i) { return got[i] == right[i]; });
  const float on_host[] = {__float2half_rz(2051), __float2half_rz(-2051), __float2half_rd(-2049),
                           __float2half_ru(2049), __float2half_rd(1e6),   __float2half_ru(1e-9)};
  const float right_on_host[] = {2050, -2050, -2050, 2050, 65504, 0x1p-24};
  expect("half conversions on the host", 6, [&](size_t i) { return on_host[i] == right_on_host[i]; });
}

void hiprtc_macros() {
  const char* source = R"(#include <hip/hip_runtime.h>
    static_assert(__HIP_ARCH_HAS_WARP_SHUFFLE__ && __HIP_ARCH_HAS_DOUBLES__, "");
    extern "C" __global__ void mark(int* out) {
      atomicOr_system(out + hipBlockIdx_x * hipBlockDim_x + hipThreadIdx_x, hipGridDim_x);
    })";
  hiprtcProgram program;
  size_t size;
  CHECK(hiprtcCreateProgram(&program, source, "mark.hip", 0, nullptr, nullptr));
  CHECK(hiprtcCompileProgram(program, 0, nullptr));
  CHECK(hiprtcGetCodeSize(program, &size));
  std::vector<char> code(size);
  CHECK(hiprtcGetCode(program, code.data()));
  hipModule_t module;
  hipFunction_t mark;
  CHECK(hipModuleLoadData(&module, code.data()));
  CHECK(hipModuleGetFunction(&mark, module, "mark"));
  OnGpu<int> out(std::vector<int>(15));
  void* arguments[] = {&out.data};
  CHECK(hipModuleLaunchKernel(mark, 3, 1, 1, 5, 1, 1, 0, nullptr, arguments, nullptr));
  expect("hiprtc macros", out.count, [got = out.read()](size_t i) { return got[i] == 3; });
}

void memory_queries() {
  OnGpu<char> bytes(100);
  size_t size;
  void* base;
  hipMemGenericAllocationHandle_t handle;
  CHECK(hipMemGetAddressRange(nullptr, &size, bytes.data + 5));
  CHECK(hipMemGetAddressRange(&base, nullptr, bytes.data + 5));
  CHECK(hipMemRetainAllocationHandle(&handle, bytes.data) != hipErrorInvalidValue);
  expect("address range", 1, [&](size_t) { return size == 100 && base == bytes.data; });
}

void pinned_rows() {
  char* bytes;
  CHECK(hipHostMalloc(&bytes, 24));
  std::fill_n(bytes, 24, 0);
  CHECK(hipMemset2D(bytes + 1, 8, 7, 5, 3));
  CHECK(hipDeviceSynchronize());
  expect("pinned rows", 24, [&](size_t i) { return bytes[i] == (i % 8 - 1 < 5 ? 7 : 0); });
}

__managed__ int managed;

__global__ void count_aloud() {
  printf("%s", "");
  delete new volatile int(managed++);
}

void resets() {
  for (int i = 0; i < 2; i++) {
    managed = 5;
    count_aloud<<<1, 1>>>();
    CHECK(hipDeviceSynchronize());
    expect(i ? "after a reset" : "before a reset", 1, [](size_t) { return managed == 6; });
    CHECK(hipDeviceReset());
  }
}

void forked_child() {
  count_aloud<<<1, 1>>>();
  CHECK(hipDeviceSynchronize());
  int status = -1;
  if (pid_t child = fork()) {
    waitpid(child, &status, 0);
  } else {
    alarm(60);
    std::exit(0);
  }
  expect("a forked child exits", 1, [&](size_t) { return status == 0; });
}

void shared_memory_size() {
  hipDeviceProp_t gpu = gpu_properties();
  expect("shared memory size", 1,
         [&](size_t) { return gpu.sharedMemPerMultiprocessor == gpu.maxSharedMemoryPerMultiProcessor; });
}

#ifndef __HIP_DEVICE_COMPILE__
__device__ int missing_variable;
__global__ void missing_kernel() {}
#endif

void missing_symbols() {
#ifndef __HIP_DEVICE_COMPILE__
  void* address;
  hipError_t got[] = {hipGetSymbolAddress(&address, missing_variable),
                      hipLaunchKernel((void*)missing_kernel, 1, 1, nullptr)};
  const hipError_t right[] = {hipErrorInvalidSymbol, hipErrorInvalidDeviceFunction};
  expect("missing symbols", 2, [&](size_t i) { return got[i] == right[i]; });
#endif
}

int main(int, char** arguments) {
  return run_cases(arguments[1], {CASE(formats), CASE(shuffles), CASE(comparisons), CASE(rounding),
                                  CASE(half_conversions), CASE(hiprtc_macros), CASE(memory_queries), CASE(pinned_rows),
                                  CASE(resets), CASE(forked_child), CASE(shared_memory_size), CASE(missing_symbols)});
}
