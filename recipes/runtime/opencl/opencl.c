// Compiles the kernels of the file that is named, runs them on AMD's GPU, and compares with the CPU.
#define CL_TARGET_OPENCL_VERSION 220
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <math.h>
#include <string.h>

#include "compare.h"

enum { COUNT = 1024, GROUP = 256, BINS = 61 };

static cl_device_id gpu;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_int error;
static cl_uint in[COUNT];
static union {
  cl_uint words[COUNT], pairs[COUNT][2];
  float floats[COUNT];
  double doubles[COUNT];
} out;

static void build(const char* source, const char* standard) {
  static char options[100], log[1 << 16];
  snprintf(options, sizeof options, "-cl-std=%s -DGROUP=%d -DBINS=%d", standard, GROUP, BINS);
  program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
  CHECK(error);
  error = clBuildProgram(program, 1, &gpu, options, NULL, NULL);
  CHECK(clGetProgramBuildInfo(program, gpu, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
  printf("%s\n%s", standard, log);
  CHECK(error);
}

// Programs keep binaries, so as not to compile at each start.
static void reload_as_binary(void) {
  size_t size;
  CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  const unsigned char* binary = malloc(size);
  CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
  program = clCreateProgramWithBinary(context, 1, &gpu, &size, &binary, NULL, &error);
  CHECK(error);
  CHECK(clBuildProgram(program, 1, &gpu, "", NULL, NULL));
}

static void run(const char* name) {
  cl_kernel kernel = clCreateKernel(program, name, &error);
  CHECK(error);
  cl_mem input = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof in, in, &error);
  CHECK(error);
  cl_mem output = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof out, NULL, &error);
  CHECK(error);
  CHECK(clEnqueueFillBuffer(queue, output, &(int){0}, sizeof(int), 0, sizeof out, 0, NULL, NULL));
  CHECK(clSetKernelArg(kernel, 0, sizeof input, &input));
  CHECK(clSetKernelArg(kernel, 1, sizeof output, &output));
  CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){COUNT}, &(size_t){GROUP}, 0, NULL, NULL));
  CHECK(clEnqueueReadBuffer(queue, output, CL_TRUE, 0, sizeof out, &out, 0, NULL, NULL));
  CHECK(clReleaseMemObject(input) || clReleaseMemObject(output) || clReleaseKernel(kernel));
}

static cl_uint sum(int first, int count) { return count ? in[first] + sum(first + 1, count - 1) : 0; }

static cl_uint in_bin(cl_uint bin) {
  cl_uint count = 0;
  for (int i = 0; i < COUNT; i++) count += in[i] % BINS == bin;
  return count;
}

static cl_uint bits(cl_uint x) {
  cl_uint zeros = x >> 9 ? __builtin_clz(x >> 9) : 32;
  return ((x << 7 | x >> 25) ^ (cl_ulong)x * x >> 32) + __builtin_popcount(x) + zeros + __builtin_bswap32(x);
}

static double maths(float x) { return sin(x) + exp(-x) + pow(x, 1.5) + hypot(x, 2); }

static void expect_opencl_1(void) {
  run("group_sums");
  EXPECT("local memory and barriers", COUNT / GROUP, out.words[i] == sum(i * GROUP, GROUP));
  run("histogram");
  EXPECT("atomics", BINS, out.words[i] == in_bin(i));
  run("bits");
  EXPECT("integer functions", COUNT, out.words[i] == bits(in[i]));
  run("maths");
  EXPECT("float functions", COUNT, fabs(out.floats[i] / maths(in[i] * 0x1p-29f) - 1) < 1e-5);
  run("doubles");
  EXPECT("double functions", COUNT, fabs(out.doubles[i] - log(in[i] + 1.0) / sqrt(in[i] + 2.0)) < 1e-14);
  run("private_array");
  EXPECT("private memory", COUNT, out.words[i] == in[in[i] % BINS] + i);
}

static void expect_opencl_2(void) {
  cl_uint wave;
  CHECK(clGetDeviceInfo(gpu, CL_DEVICE_WAVEFRONT_WIDTH_AMD, sizeof wave, &wave, NULL));
  run("sub_groups");
  EXPECT("sub-groups", COUNT, out.pairs[i][0] == wave && out.pairs[i][1] == sum(i - i % wave, wave));
  run("group_scan");
  EXPECT("work-group functions", COUNT, out.words[i] == sum(i - i % GROUP, i % GROUP + 1));
}

int main(int argc, char** argv) {
  static char source[1 << 16];
  FILE* file = argc == 2 ? fopen(argv[1], "r") : NULL;
  CHECK(!file || !fread(source, 1, sizeof source - 1, file));
  for (int i = 0; i < COUNT; i++) in[i] = mrand48();

  // The SDK's platform is the first.
  CHECK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_GPU, 1, &gpu, NULL));
  context = clCreateContext(NULL, 1, &gpu, NULL, NULL, &error);
  CHECK(error);
  queue = clCreateCommandQueueWithProperties(context, gpu, NULL, &error);
  CHECK(error);

  build(source, "CL1.2");
  expect_opencl_1();
  build(source, "CL2.0");
  reload_as_binary();
  expect_opencl_1();
  expect_opencl_2();
  return failures;
}
