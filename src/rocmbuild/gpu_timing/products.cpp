// products GPU [TYPE LAYOUT M N K BATCHES]...: times rocBLAS's matrix products with fp32 sums, and prints them as JSON.
#include <hip/hip_runtime_api.h>
#include <rocblas/rocblas.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

static void require(bool is_fine, const char* message) {
  if (is_fine) return;
  std::fprintf(stderr, "%s\n", message);
  std::exit(1);
}

static void check(hipError_t error) { require(error == hipSuccess, hipGetErrorString(error)); }
static void check(rocblas_status status) {
  require(status == rocblas_status_success, rocblas_status_to_string(status));
}

// Random bits, because zeros draw less power and so give a higher clock. As any of the types they are small numbers.
static void* random_matrix(size_t bytes) {
  std::vector<uint16_t> halves(bytes / 2);
  std::minstd_rand random;
  for (uint16_t& half : halves) half = (random() & 0x83ff) | 0x3800;
  void* matrix;
  check(hipMalloc(&matrix, bytes));
  check(hipMemcpy(matrix, halves.data(), bytes, hipMemcpyHostToDevice));
  return matrix;
}

// The median of five rounds, each of which repeats the work for at least 50 ms.
template <class Work>
static float milliseconds(Work work) {
  hipEvent_t start, end;
  check(hipEventCreate(&start));
  check(hipEventCreate(&end));
  work();
  std::vector<float> rounds;
  for (int repeats = 1; rounds.size() < 5;) {
    check(hipEventRecord(start));
    for (int i = 0; i < repeats; i++) work();
    check(hipEventRecord(end));
    check(hipEventSynchronize(end));
    float taken;
    check(hipEventElapsedTime(&taken, start, end));
    if (taken < 50)
      repeats *= 2;
    else
      rounds.push_back(taken / repeats);
  }
  std::sort(rounds.begin(), rounds.end());
  return rounds[2];
}

static float time_product(rocblas_handle handle, char** words) {
  const std::string name = words[0];
  const auto type = name == "f32"   ? rocblas_datatype_f32_r
                    : name == "f16" ? rocblas_datatype_f16_r
                                    : rocblas_datatype_bf16_r;
  const auto operation = [](char letter) {
    return letter == 'T' ? rocblas_operation_transpose : rocblas_operation_none;
  };
  const char op_a = words[1][0], op_b = words[1][1];
  const int64_t m = std::atoi(words[2]), n = std::atoi(words[3]), k = std::atoi(words[4]),
                batches = std::atoi(words[5]);
  const size_t size = (name == "f32" ? 4 : 2) * batches;
  void *a = random_matrix(m * k * size), *b = random_matrix(k * n * size), *d = random_matrix(m * n * size);
  const float one = 1, zero = 0;
  const float taken = milliseconds([&] {
    check(rocblas_gemm_strided_batched_ex(handle, operation(op_a), operation(op_b), m, n, k, &one, a, type,
                                          op_a == 'T' ? k : m, m * k, b, type, op_b == 'T' ? n : k, k * n, &zero, d,
                                          type, m, m * n, d, type, m, m * n, batches, rocblas_datatype_f32_r,
                                          rocblas_gemm_algo_standard, 0, 0));
  });
  for (void* matrix : {a, b, d}) check(hipFree(matrix));
  return taken;
}

int main(int count, char** words) {
  const int index = std::atoi(words[1]);
  hipDeviceProp_t gpu;
  check(hipGetDeviceProperties(&gpu, index));
  check(hipSetDevice(index));
  rocblas_handle handle;
  check(rocblas_create_handle(&handle));
  // The name has a line of its own, and so needs no quoting.
  std::printf("%s\n{\"target\": \"%s\", \"multiprocessors\": %d, \"kilohertz\": %d, \"milliseconds\": [", gpu.name,
              gpu.gcnArchName, gpu.multiProcessorCount, gpu.clockRate);
  for (int i = 2; i + 6 <= count; i += 6) std::printf("%s%g", i > 2 ? ", " : "", time_product(handle, words + i));
  std::puts("]}");
}
