// What HIP programs lean on beyond a plain launch.
#include <hip/hip_fp16.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "expect.h"

constexpr int groups = 24, threads = 256, count = groups * threads;

__device__ int global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void multiply_add(int* x, int factor, int term) { x[global_index()] = x[global_index()] * factor + term; }

void streams() {
  hipStream_t first, second;
  hipEvent_t start, ready;
  int* pinned;
  CHECK(hipStreamCreate(&first));
  CHECK(hipStreamCreate(&second));
  CHECK(hipEventCreate(&start));
  CHECK(hipEventCreate(&ready));
  CHECK(hipHostMalloc(&pinned, count * 4));
  std::iota(pinned, pinned + count, 0);
  OnGpu<int> x(count);
  CHECK(hipEventRecord(start, first));
  CHECK(hipMemcpyAsync(x.data, pinned, count * 4, hipMemcpyHostToDevice, first));
  for (int i = 0; i < 20; i++) multiply_add<<<groups, threads, 0, first>>>(x.data, 1, 1);
  CHECK(hipEventRecord(ready, first));
  CHECK(hipStreamWaitEvent(second, ready));
  multiply_add<<<groups, threads, 0, second>>>(x.data, 3, 0);
  CHECK(hipMemcpyAsync(pinned, x.data, count * 4, hipMemcpyDeviceToHost, second));
  CHECK(hipLaunchHostFunc(second, [](void* values) { static_cast<int*>(values)[0] -= 60; }, pinned));
  CHECK(hipStreamSynchronize(second));
  float milliseconds;
  CHECK(hipEventElapsedTime(&milliseconds, start, ready));
  expect("streams", count, [&](int i) { return pinned[i] == (i ? 3 * (i + 20) : 0) && milliseconds > 0; });
}

void graphs() {
  hipStream_t stream;
  hipGraph_t graph;
  hipGraphExec_t runnable;
  OnGpu<int> x(generate<int>(count, [](int i) { return i; })), y(count);
  CHECK(hipStreamCreate(&stream));
  CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  multiply_add<<<groups, threads, 0, stream>>>(x.data, 2, -1);
  CHECK(hipMemcpyAsync(y.data, x.data, count * 4, hipMemcpyDeviceToDevice, stream));
  multiply_add<<<groups, threads, 0, stream>>>(y.data, -1, 0);
  CHECK(hipStreamEndCapture(stream, &graph));
  CHECK(hipGraphInstantiate(&runnable, graph, nullptr, nullptr, 0));
  for (int i = 0; i < 3; i++) CHECK(hipGraphLaunch(runnable, stream));
  CHECK(hipStreamSynchronize(stream));
  auto got = y.read();
  expect("graphs", count, [&](int i) { return got[i] == 7 - 8 * i; });
}

// Each thread reads what the thread at the other end of its group wrote, in every width.
__global__ void mirror(long* out) {
  __shared__ signed char bytes[threads];
  __shared__ short halves[threads];
  __shared__ int words[2 * threads];
  __shared__ long pairs[threads];
  extern __shared__ int4 quads[];
  int mine = threadIdx.x, other = threads - 1 - mine, i = global_index();
  bytes[mine] = i, halves[mine] = -i, words[mine] = 3 * i, words[mine + threads] = 5 * i;
  pairs[mine] = long(i) << 32, quads[mine] = {i, 1, 2, -7 * i};
  __syncthreads();
  int4 quad = quads[other];
  out[i] = bytes[other] + halves[other] + words[other] - words[other + threads] + pairs[other] + quad.x * quad.z +
           quad.y * quad.w;
}

void lds() {
  OnGpu<long> out(count);
  mirror<<<groups, threads, threads * sizeof(int4)>>>(out.data);
  auto got = out.read();
  expect("lds", count, [&](int index) {
    long i = index ^ (threads - 1);
    return got[index] == int8_t(i) - 8 * i + (i << 32);
  });
}

struct Totals {
  int sum, difference, least, greatest, by_swapping;
  unsigned all, any, odd, up, down, last;
  unsigned long long wide_sum, wide_greatest, tickets;
  float real_sum, real_least;
  double double_sum;
};
constexpr Totals no_totals = {.all = ~0u};

__device__ void contribute(Totals* totals, int i) {
  atomicAdd(&totals->difference, -i);
  atomicSub(&totals->difference, 2 * i);
  atomicMin(&totals->least, 100 - i);
  atomicMax(&totals->greatest, i - 100);
  atomicAnd(&totals->all, ~(1 << i % 20));
  atomicOr(&totals->any, 1 << i % 24);
  atomicXor(&totals->odd, i * i * 77);
  atomicInc(&totals->up, 99);
  atomicDec(&totals->down, 99);
  atomicExch(&totals->last, 5);
  atomicAdd(&totals->wide_sum, (1ull << 31) + i);
  atomicMax(&totals->wide_greatest, 1ull * i << 30);
  atomicAdd(&totals->tickets, 1ull * atomicAdd(&totals->sum, 1));
  unsafeAtomicAdd(&totals->real_sum, -0.5f);
  atomicMin(&totals->real_least, -0.25f * i);
  unsafeAtomicAdd(&totals->double_sum, 0.25 * i);
  for (int seen = 0, old; (old = atomicCAS(&totals->by_swapping, seen, seen + 3)) != seen;) seen = old;
}

__global__ void add_up(Totals* in_memory, Totals* from_lds) {
  __shared__ Totals shared;
  if (threadIdx.x == 0) shared = no_totals;
  __syncthreads();
  contribute(in_memory, global_index());
  if (blockIdx.x) return;
  contribute(&shared, threadIdx.x);
  __syncthreads();
  if (threadIdx.x == 0) *from_lds = shared;
}

void atomics() {
  OnGpu<Totals> totals(std::vector<Totals>(2, no_totals));
  add_up<<<groups, threads>>>(totals.data, totals.data + 1);
  auto got = totals.read();
  expect("atomics", 2, [&](int in_lds) {
    const Totals& t = got[in_lds];
    long n = in_lds ? threads : count, sum = n * (n - 1) / 2;
    unsigned odd = 0;
    for (int i = 0; i < n; i++) odd ^= i * i * 77u;
    return t.sum == n && t.difference == -3 * sum && t.least == 101 - n && t.greatest == n - 101 &&
           t.all == 0xfff00000 && t.any == 0xffffff && t.odd == odd && t.up == n % 100 && t.down == 100 - n % 100 &&
           t.last == 5 && t.wide_sum == (n << 31) + sum && t.wide_greatest == (n - 1) << 30 && t.tickets == sum &&
           t.real_sum == -0.5 * n && t.real_least == -0.25 * (n - 1) && t.double_sum == 0.25 * sum &&
           t.by_swapping == 3 * n;
  });
}

// Not inlined, so that it reaches scratch, LDS and global memory through flat pointers.
__device__ __noinline__ int alternating_sum(const int* values, int size) {
  int sum = 0;
  while (size--) sum = values[size] - sum;
  return sum;
}

__global__ void use_scratch(const int* ones, int* out) {
  __shared__ int shared[threads];
  int own[300], i = global_index();
  for (int j = 0; j < 300; j++) own[j * 7 % 300] = i * (j * 7 % 300);
  shared[threadIdx.x] = 1000;
  out[i] = own[i % 300] + alternating_sum(own + i % 200, 4) + alternating_sum(shared + threadIdx.x, 1) +
           alternating_sum(ones, 3);
}

void scratch() {
  OnGpu<int> ones(std::vector<int>(3, 1)), out(threads * 2);
  use_scratch<<<2, threads>>>(ones.data, out.data);
  auto got = out.read();
  expect("scratch", got.size(), [&](int i) { return got[i] == i * (i % 300) - 2 * i + 1001; });
}

__host__ __device__ double formula(float x) {
  return sinf(x) * expf(-x / 50) + logf(x + 1) / sqrtf(x + 2) + erf(x / 40.0) * cos(1e6 * x);
}

__global__ void use_maths(double* out) { out[threadIdx.x] = formula(threadIdx.x * 0.37f); }

void maths() {
  OnGpu<double> out(threads);
  use_maths<<<1, threads>>>(out.data);
  auto got = out.read();
  expect("maths", threads, [&](int i) { return std::abs(got[i] - formula(i * 0.37f)) < 1e-6; });
}

__global__ void use_halves(const __half* in, float* out) {
  int i = threadIdx.x;
  __half2 pair = __halves2half2(in[i], in[threads - 1 - i]);
  pair = __hfma2(pair, __floats2half2_rn(0.5, -2), __lowhigh2highlow(pair));
  out[i] = __half2float(__hsub(pair.x, pair.y));
}

void halves() {
  OnGpu<__half> in(generate<__half>(threads, [](int i) { return __float2half(i); }));
  OnGpu<float> out(threads);
  use_halves<<<1, threads>>>(in.data, out.data);
  auto got = out.read();
  expect("half", threads, [&](int i) { return got[i] == 3 * (threads - 1 - i) - 0.5 * i; });
}

// Each pair is a way to read another lane's value, and the lane that it reads. -1 leaves the lane's old value, 1000.
#define LANE_EXCHANGES(X)                                                                       \
  X(__shfl(x, 5), 5)                                                                            \
  X(__shfl_xor(x, 17), lane ^ 17)                                                               \
  X(__shfl_down(x, 3, 16), lane % 16 < 13 ? lane + 3 : lane)                                    \
  X(__builtin_amdgcn_readlane(x, 9), 9)                                                         \
  X(__builtin_amdgcn_ds_permute(4 * (x + 1 & 31 | x & 32), x), lane - 1 & 31 | lane & 32)       \
  X(__builtin_amdgcn_ds_swizzle(x, 0x0c1f), lane ^ 3)                                           \
  X(__builtin_amdgcn_ds_swizzle(x, 0x801b), lane ^ 3)                                           \
  X(__builtin_amdgcn_update_dpp(1000, x, 0x1b, 15, 15, false), lane ^ 3)                        \
  X(__builtin_amdgcn_update_dpp(1000, x, 0x102, 15, 15, false), lane % 16 < 14 ? lane + 2 : -1) \
  X(__builtin_amdgcn_update_dpp(1000, x, 0x112, 15, 15, true), lane % 16 >= 2 ? lane - 2 : 0)   \
  X(__builtin_amdgcn_update_dpp(1000, x, 0x123, 15, 15, false), lane & ~15 | lane - 3 & 15)     \
  X(__builtin_amdgcn_update_dpp(1000, x, 0x140, 5, 15, false), lane & 16 ? -1 : lane ^ 15)      \
  X(__builtin_amdgcn_update_dpp(1000, x, 0x141, 15, 3, false), lane & 8 ? -1 : lane ^ 7)        \
  X(int(__lane_id()), lane)                                                                     \
  X(__popcll(__ballot(x % 4 == 1)), size / 4)

__global__ void exchange(int* out) {
  int x = threadIdx.x;
#define ON_GPU(way, lane) out[x] = way, out += blockDim.x;
  LANE_EXCHANGES(ON_GPU)
}

void lanes() {
  int size = gpu_properties().warpSize;
  std::vector<int> wanted;
#define ON_CPU(way, source) \
  for (int lane = 0; lane < size; lane++) wanted.push_back((source) < 0 ? 1000 : (source));
  LANE_EXCHANGES(ON_CPU)
  OnGpu<int> out(wanted.size());
  exchange<<<1, size>>>(out.data);
  auto got = out.read();
  expect("lanes", got.size(), [&](int i) { return got[i] == wanted[i]; });
}

__global__ void find_places(int* out) {
  int x = blockIdx.x * 5 + threadIdx.x, y = blockIdx.y * 3 + threadIdx.y, z = blockIdx.z * 6 + threadIdx.z;
  out[(z * 9 + y) * 10 + x] = (z * 9 + y) * 10 + x;
}

void grids() {
  int* managed;
  CHECK(hipMallocManaged(&managed, 10 * 9 * 24 * 4));
  find_places<<<dim3(2, 3, 4), dim3(5, 3, 6)>>>(managed);
  CHECK(hipDeviceSynchronize());
  expect("grids", 10 * 9 * 24, [&](int i) { return managed[i] == i; });
}

// Moves 16, 12 and 8 bytes at a time between odd addresses, some across the end of a page.
__global__ void move_unaligned(const char* from, char* to) {
  int start = 37 * global_index();
  __builtin_memcpy(to + start, from + start + 1, 16);
  __builtin_memcpy(to + start + 17, from + start + 18, 12);
  __builtin_memcpy(to + start + 29, from + start + 30, 8);
}

void unaligned() {
  auto values = generate<char>(37 * threads + 1, [](size_t) { return random_word(); });
  OnGpu<char> from(values), to(std::vector<char>(37 * threads, 0));
  move_unaligned<<<1, threads>>>(from.data, to.data);
  expect("unaligned", to.count, [&, got = to.read()](int i) { return got[i] == (i % 37 == 16 ? 0 : values[i + 1]); });
}

// Through a buffer descriptor, which ends after 98 words: beyond that, loads give zero and stores are dropped.
__global__ void use_buffers(int* in, int* out) {
  using quad = unsigned __attribute__((ext_vector_type(4)));
#if defined(__GFX8__) || defined(__GFX9__)
  constexpr int flags = 0x00020000;
#else
  constexpr int flags = 0x31004000;
#endif
  auto source = __builtin_amdgcn_make_buffer_rsrc(in, 0, 98 * 4, flags),
       target = __builtin_amdgcn_make_buffer_rsrc(out, 0, 202 * 4, flags);
  quad values = __builtin_amdgcn_raw_buffer_load_b128(source, 16 * threadIdx.x, 0, 0);
  __builtin_amdgcn_raw_buffer_store_b128(values + 1, target, 16 * threadIdx.x, 0, 0);
}

void buffers() {
  OnGpu<int> in(generate<int>(256, [](int i) { return i; })), out(std::vector<int>(256, -1));
  use_buffers<<<1, 64>>>(in.data, out.data);
  expect("buffers", 256, [got = out.read()](int i) { return got[i] == (i < 98 ? i + 1 : i < 202 ? 1 : -1); });
}

__global__ void say() {
  if (global_index() == 300) printf("printf from thread %d: %.2f %s\n", global_index(), 2.5 * threadIdx.x, "text");
}

int main() {
  streams();
  graphs();
  lds();
  atomics();
  scratch();
  maths();
  halves();
  lanes();
  grids();
  unaligned();
  buffers();
  say<<<2, threads>>>();
  CHECK(hipDeviceSynchronize());
  return failures != 0;
}
