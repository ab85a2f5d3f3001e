// Kernels with mistakes, and some whose work is known. The argument names what to run.
#include <cassert>
#include <cstring>
#include <map>

#include "expect.h"

__global__ void read_past_the_end(int* x) { x[0] = x[1024 + threadIdx.x]; }
__global__ void write_through_null(int* x) { *(int*)(x[0] + 8l) = 1; }
__global__ void write_first(int* x) { x[0] = 1; }

__global__ void overrun_lds(int* x) {
  __shared__ int shared[64];
  shared[threadIdx.x + x[0] + 1] = 1;
  __syncthreads();
  x[1] = shared[x[1]];
}

__global__ void overrun_scratch(int* x) {
  volatile int own[100];
  own[x[0] + 5000] = 1;
}

__global__ void fail_assertion(int* x) { assert(x[0] == 42); }
__global__ void use_unknown_instruction(int*) { asm volatile("v_cubeid_f32 v0, v0, v0, v0" ::: "v0"); }
__global__ void run_garbage(int*) { asm volatile(".long 0xffffffff"); }

__global__ void misalign_atomic(int* x) { atomicAdd((int*)((char*)x + x[0] + 2), 1); }

// With no barrier this is right only if the first wave runs before the others.
template <bool has_barrier>
__global__ void broadcast(int* x) {
  __shared__ volatile int shared;
  if (threadIdx.x == 0) shared = 7;
  if (has_barrier) __syncthreads();
  x[threadIdx.x] = shared;
}

// Right only if the workgroups start in order.
__global__ void take_tickets(int* x) { x[1 + blockIdx.x] = atomicAdd(x, 1); }

__global__ void read_fresh_lds(int* x) {
  __shared__ volatile int shared[64];
  x[threadIdx.x] = shared[threadIdx.x];
}

void races() {
  OnGpu<int> with(256), without(256), tickets(std::vector<int>(257, 0));
  broadcast<true><<<1, 256>>>(with.data);
  broadcast<false><<<1, 256>>>(without.data);
  take_tickets<<<256, 1>>>(tickets.data);
  expect("with the barrier", 256, [got = with.read()](int i) { return got[i] == 7; });
  expect("without the barrier", 256, [got = without.read()](int i) { return got[i] == 7; });
  expect("groups in order", 256, [got = tickets.read()](int i) { return got[1 + i] == i; });
}

void fresh_memory() {
  OnGpu<int> small(64), large(1 << 22), from_lds(std::vector<int>(128, 0));
  read_fresh_lds<<<1, 128>>>(from_lds.data);  // the second half reads past the end
  std::printf("%x %x %x %x\n", small.read()[0], large.read().back(), from_lds.read()[63], from_lds.read()[100]);
}

// Two waves read 128 bytes each, pass them through one bank of LDS, and write twice as much.
__global__ void counted(const int* in, long* out) {
  __shared__ int shared[64 * 32];
  shared[threadIdx.x * 32] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = shared[threadIdx.x / 32 * 32];
}

void count() {
  OnGpu<int> in(64);
  OnGpu<long> out(64);
  counted<<<3, 64>>>(in.data, out.data);
}

// Hardware gives zero for both: a read of LDS where Tensile aims to miss it, and a denormal when those are flushed.
__global__ void give_zeros(float* x) {
  asm("ds_load_b32 %0, %1\n s_waitcnt lgkmcnt(0)" : "=v"(x[0]) : "v"(0xf00000));
  x[1] *= x[1];
}

void zeros() {
  OnGpu<float> x(std::vector<float>{1, 1e-20});
  give_zeros<<<1, 1>>>(x.data);
  expect("zeros", 2, [got = x.read()](int i) { return got[i] == 0; });
}

// Kernels start in IEEE mode, which is bit 9 of MODE.
__global__ void add_and_double(float* x) {
  asm volatile("v_add_f32 %0, 1.0, 2.0 mul:2" : "=v"(x[0]));
  asm volatile("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 9, 1), 0\n v_add_f32 %0, 1.0, 2.0 mul:2" : "=v"(x[1]));
}

void output_modifier() {
  OnGpu<float> x(2);
  add_and_double<<<1, 1>>>(x.data);
  std::printf("%g %g\n", x.read()[0], x.read()[1]);
}

int main(int, char** arguments) {
  std::string name = arguments[1];
  if (name == "zeros") return zeros(), 0;
  if (name == "output_modifier") return output_modifier(), 0;
  if (name == "count") return count(), 0;
  if (name == "races") return races(), 0;
  if (name == "fresh_memory") return fresh_memory(), 0;

  OnGpu<int> x(std::vector<int>(1024, 0)), neighbour(1024);
  int* pointer = x.data;
  if (name == "host_pointer") pointer = new int;
  if (name == "freed_pointer") pointer = OnGpu<int>(1).data;
  if (name == "other_gpu") CHECK(hipSetDevice(1));
#define KERNEL(kernel) {#kernel, kernel}
  std::map<std::string, void (*)(int*)> kernels = {
      KERNEL(read_past_the_end), KERNEL(write_through_null),      KERNEL(overrun_lds), KERNEL(overrun_scratch),
      KERNEL(fail_assertion),    KERNEL(use_unknown_instruction), KERNEL(run_garbage), KERNEL(misalign_atomic)};
  auto kernel = kernels.contains(name) ? kernels[name] : write_first;
  kernel<<<1, 64>>>(pointer);
  CHECK(hipDeviceSynchronize());
}
