// Small kernels in pairs: one with a mistake, and its right twin. The arguments are a pair's name, and "wrong" if that
// twin is to run. With no arguments, every right kernel runs. A line that a report must name ends in `// at NAME`.
#include <sys/wait.h>
#include <unistd.h>

#include <functional>
#include <map>

#include "expect.h"

__global__ void overrun(int* x, int count) {
  if (threadIdx.x < count) x[threadIdx.x] = 1;  // at overrun, freed
}

__global__ void overrun_by_a_byte(char* x, int at) {
  x[at] = 1;  // at byte, pinned, page, registered, before_registered, unregistered, pool_freed, pool_overrun
}

__global__ void overread(const int* x, int* y, int count) {
  int value = 0;
  if (threadIdx.x < count) value = x[threadIdx.x];  // at overread, unwritten, pool_unwritten
  y[threadIdx.x] = value;
}

__global__ void read_one(const int* __restrict__ x, int* __restrict__ y, int at) {
  y[threadIdx.x] = x[at];  // at scalar_overread
}

__global__ void count_threads(int* x) {
  atomicAdd(x, threadIdx.x);  // at unwritten_counter
}

template <class T, bool wrong>
__global__ void reverse(int* x) {
  __shared__ T shared[128];
  shared[threadIdx.x] = threadIdx.x;  // at race, byte_race
  if (!wrong) __syncthreads();
  x[threadIdx.x] = shared[127 - threadIdx.x];  // at race, byte_race
}

// The result is right whenever the waves run in order, as they do with no seed.
template <bool wrong>
__global__ void reuse(int* x) {
  __shared__ volatile int shared;
  if (threadIdx.x == 0) shared = 1;
  __syncthreads();
  x[threadIdx.x] = shared;  // at reuse
  if (!wrong) __syncthreads();
  if (threadIdx.x == 127) shared = 2;  // at reuse
}

template <bool wrong>
__global__ void two_writers(int* x) {
  __shared__ int shared;
  shared = wrong ? threadIdx.x : blockIdx.x;  // at two_writers
  __syncthreads();
  x[threadIdx.x] = shared;
}

template <bool wrong>
__global__ void histogram(int* x) {
  __shared__ int bins[128];
  bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[threadIdx.x * 3 % 128], 1);  // at histogram
  if (!wrong) __syncthreads();
  x[threadIdx.x] = bins[threadIdx.x];  // at histogram
}

__global__ void skip_barrier(int* x, int count) {
  __shared__ int shared[128];
  shared[threadIdx.x] = threadIdx.x;  // at skip_barrier
  if (threadIdx.x < count) __syncthreads();
  x[threadIdx.x] = shared[threadIdx.x % 64];  // at skip_barrier
}

__global__ void skip_first_barrier(int* x, int count) {
  if (threadIdx.x < count) __syncthreads();  // at waves_skip_barrier, lanes_skip_barrier
  x[threadIdx.x] = 1;
  __syncthreads();  // at waves_skip_barrier, lanes_skip_barrier
}

__global__ void barrier_in_loop(int* x, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) __syncthreads();  // at barrier_in_loop
  x[threadIdx.x] = 1;
  __syncthreads();  // at barrier_in_loop
}

__global__ void set_bit(int* x) {
  __hip_atomic_fetch_or(x, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);  // at pinned_atomic, managed_atomic
}

struct Node {
  int key, children[7];
};

__global__ void set_key(Node* nodes) { nodes[threadIdx.x].key = 1; }

__global__ void add_member(const int* __restrict__ x, int* __restrict__ y, int at) {
  y[threadIdx.x] = x[at + threadIdx.x] + 1;  // at unwritten_member
}

// These are right, although each looks like one of the mistakes.

__global__ void return_early(int* x, int count) {
  __shared__ int shared[128];
  if (threadIdx.x >= count) return;
  shared[threadIdx.x] = 1;
  for (int half = count / 2; half; half /= 2) {
    __syncthreads();
    if (threadIdx.x >= half) return;
    shared[threadIdx.x] += shared[threadIdx.x + half];
  }
  x[0] = shared[0];
}

// The compiler merges the two stores into one, which follows the barrier.
__global__ void write_and_return(int* x, int count) {
  __shared__ int shared[128];
  if (threadIdx.x >= count) {
    x[threadIdx.x] = 0;
    return;
  }
  shared[threadIdx.x] = threadIdx.x;
  __syncthreads();
  x[threadIdx.x] = shared[threadIdx.x ^ 1];
}

__global__ void copy_node(const Node* __restrict__ from, Node* __restrict__ to, Node* __restrict__ first) {
  to[threadIdx.x] = from[threadIdx.x];
  *first = *from;
}

// The load is widened to a word, which begins before the memory.
__global__ void read_letter(const char* __restrict__ text, int* __restrict__ x) { x[threadIdx.x] = *text; }

struct Fields {
  unsigned low : 3, high : 29;
};
__global__ void set_field(Fields* x) { x[threadIdx.x].low = threadIdx.x; }

// The compiler cannot know that all threads take the outer branch, and it ends both branches after the barrier.
__global__ void barrier_after_branch(int* x, const int* counts) {
  __shared__ int shared;
  if (!counts[threadIdx.x]) {
    if (threadIdx.x == 0) shared = 1;
    __syncthreads();
  }
  x[threadIdx.x] = shared;
}

__global__ void share_a_word(int* x) {
  __shared__ char shared[128];
  shared[threadIdx.x % 32 * 4 + threadIdx.x / 32] = 1;
  __syncthreads();
  x[threadIdx.x] = shared[threadIdx.x];
}

__global__ void peek_before_atomic(int* x) {
  __shared__ int most;
  most = 0;
  __syncthreads();
  if (int(threadIdx.x) > most) atomicMax(&most, threadIdx.x);
  __syncthreads();
  x[threadIdx.x] = most;
}

struct alignas(16) Padded {
  char letter;
};
__global__ void copy_padding(Padded* x, bool writes) {
  if (writes)
    x[0].letter = 1;
  else
    x[1] = x[0];
}

__global__ void add_to_last_short(short* x) {
  __hip_atomic_fetch_add(x + 2, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

__global__ void wait_for_the_grid(int* arrived) {
  for (int round = 1; round <= 8; round++) {
    atomicAdd(arrived, 1);
    while (*static_cast<volatile int*>(arrived) < round * gridDim.x) continue;
  }
}

template <class T = int>
T* fresh(size_t count) {
  T* x;
  CHECK(hipMalloc(&x, count * sizeof(T)));
  return x;
}

template <class T = int>
T* zeros(size_t count) {
  T* x = fresh<T>(count);
  CHECK(hipMemset(x, 0, count * sizeof(T)));
  return x;
}

template <class T = int>
T* pinned(size_t count, unsigned flags = 0) {
  T* x;
  CHECK(hipHostMalloc(&x, count * sizeof(T), flags));
  return x;
}

void use_freed(bool wrong) {
  int *old = fresh(64), *newest;
  CHECK(hipFree(old));
  for (int i = 0; i < 8; i++) newest = fresh(64);
  overrun<<<1, 64>>>(wrong ? old : newest, 64);
}

char* registered(bool stays) {
  char *on_host = static_cast<char*>(std::aligned_alloc(4096, 4096)) + 101, *on_device;
  CHECK(hipHostRegister(on_host, 40, 0));
  CHECK(hipHostGetDevicePointer(reinterpret_cast<void**>(&on_device), on_host, 0));
  if (!stays) CHECK(hipHostUnregister(on_host));
  return on_device;
}

// A block that has been written and freed, and is then taken again with a smaller size.
template <class T = char>
T* pooled(bool is_taken_again) {
  T *old, *again;
  CHECK(hipMallocAsync(&old, 4400, 0));
  CHECK(hipMemsetAsync(old, 0, 4400, 0));
  CHECK(hipFreeAsync(old, 0));
  if (!is_taken_again) return old;
  CHECK(hipMallocAsync(&again, 4000, 0));
  CHECK(again != old);
  return again;
}

void read_pooled(bool wrong) {
  int *y = fresh(1), *x = pooled<int>(true);
  if (!wrong) CHECK(hipMemsetAsync(x, 0, 4, 0));
  overread<<<1, 1>>>(x, y, 1);
}

void use_member(bool wrong) {
  Node* nodes = fresh<Node>(2);
  set_key<<<1, 2>>>(nodes);
  add_member<<<1, 1>>>(&nodes->key, fresh(1), wrong ? 7 : 8);
}

void use_managed(bool wrong) {
  int* x;
  CHECK(hipMallocManaged(&x, sizeof(int)));
  set_bit<<<1, 1>>>(wrong ? x : pinned(1, hipHostMallocNonCoherent));
}

void run_lookalikes(bool) {
  return_early<<<1, 128>>>(fresh(1), 64);
  return_early<<<1, 128>>>(fresh(1), 128);
  for (int count : {50, 64}) write_and_return<<<1, 128>>>(fresh(128), count);
  Node* nodes = fresh<Node>(2);
  set_key<<<1, 2>>>(nodes);
  copy_node<<<1, 2>>>(nodes, fresh<Node>(2), fresh<Node>(1));
  read_letter<<<1, 1>>>(registered(true), fresh(1));
  set_field<<<1, 4>>>(fresh<Fields>(4));
  barrier_after_branch<<<1, 128>>>(fresh(128), zeros(128));
  share_a_word<<<1, 128>>>(fresh(128));
  peek_before_atomic<<<1, 128>>>(fresh(128));
  Padded* padded = fresh<Padded>(2);
  for (bool writes : {true, false}) copy_padding<<<1, 1>>>(padded, writes);
  add_to_last_short<<<1, 1>>>(zeros<short>(3));
  CHECK(hipMemcpy(fresh(100), fresh(100), 400, hipMemcpyDeviceToDevice));
  count_threads<<<1, 64>>>(pinned(1));
}

void run_grid_barrier(bool) {
  int groups;
  CHECK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&groups, wait_for_the_grid, 1, 0));
  wait_for_the_grid<<<groups * gpu_properties().multiProcessorCount, 1>>>(zeros(1));
}

void fork_and_exit(bool) {
  overrun<<<1, 1>>>(fresh(1), 1);
  CHECK(hipDeviceSynchronize());
  std::fflush(stdout);
  if (!fork()) alarm(20), std::exit(0);
  int status;
  wait(&status);
  CHECK(status);
}

int main(int count, char** arguments) {
#define TWINS(kernel) [](bool wrong) { (wrong ? kernel<true> : kernel<false>)<<<1, 128>>>(fresh(128)); }
  std::map<std::string, std::function<void(bool)>> pairs = {
      {"overrun", [](bool wrong) { overrun<<<1, 1024>>>(fresh(1000), wrong ? 1024 : 1000); }},  // launches overrun
      {"byte", [](bool wrong) { overrun_by_a_byte<<<1, 1>>>(fresh<char>(3'000'001), 3'000'000 + wrong); }},
      {"pinned", [](bool wrong) { overrun_by_a_byte<<<1, 1>>>(pinned<char>(10), 9 + wrong); }},
      {"page", [](bool wrong) { overrun_by_a_byte<<<1, 1>>>(fresh<char>(4096), 4095 + wrong); }},
      {"registered", [](bool wrong) { overrun_by_a_byte<<<1, 1>>>(registered(true), 39 + wrong); }},
      {"before_registered", [](bool wrong) { overrun_by_a_byte<<<1, 1>>>(registered(true), -wrong); }},
      {"unregistered", [](bool wrong) { overrun_by_a_byte<<<1, 1>>>(registered(!wrong), 0); }},
      {"pool_freed", [](bool wrong) { overrun_by_a_byte<<<1, 1>>>(pooled(!wrong), 0); }},
      {"pool_overrun", [](bool wrong) { overrun_by_a_byte<<<1, 1>>>(pooled(true), 3999 + wrong); }},
      {"pool_unwritten", read_pooled},
      {"unwritten_member", use_member},
      {"freed", use_freed},
      {"overread", [](bool wrong) { overread<<<1, 128>>>(zeros(100), fresh(128), 100 + wrong); }},
      {"scalar_overread", [](bool wrong) { read_one<<<1, 1>>>(zeros(100), fresh(1), 99 + wrong); }},
      {"unwritten", [](bool wrong) { overread<<<1, 128>>>(wrong ? fresh(128) : zeros(128), fresh(128), 128); }},
      {"unwritten_counter", [](bool wrong) { count_threads<<<1, 64>>>(wrong ? fresh(1) : zeros(1)); }},
      {"race", [](bool wrong) { (wrong ? reverse<int, true> : reverse<int, false>)<<<1, 128>>>(fresh(128)); }},
      {"byte_race", [](bool wrong) { (wrong ? reverse<char, true> : reverse<char, false>)<<<1, 128>>>(fresh(128)); }},
      {"reuse", TWINS(reuse)},
      {"two_writers", TWINS(two_writers)},
      {"histogram", TWINS(histogram)},
      {"skip_barrier", [](bool wrong) { skip_barrier<<<1, 128>>>(fresh(128), wrong ? 64 : 128); }},
      {"waves_skip_barrier", [](bool wrong) { skip_first_barrier<<<1, 128>>>(fresh(128), wrong ? 64 : 128); }},
      {"lanes_skip_barrier", [](bool wrong) { skip_first_barrier<<<1, 32>>>(fresh(32), wrong ? 16 : 32); }},
      {"barrier_in_loop", [](bool wrong) { barrier_in_loop<<<1, 128>>>(fresh(128), wrong ? 192 : 256); }},
      {"pinned_atomic", [](bool wrong) { set_bit<<<1, 1>>>(wrong ? pinned(1) : zeros(1)); }},
      {"managed_atomic", use_managed},
      {"lookalikes", run_lookalikes},
      {"grid_barrier", run_grid_barrier},
      {"fork", fork_and_exit},
  };
  for (const auto& [name, launch] : pairs) {
    if (count > 1 && name != arguments[1]) continue;
    launch(count > 2);
    CHECK(hipGetLastError());
    CHECK(hipDeviceSynchronize());
    std::printf("ok %s\n", name.c_str());
  }
}
