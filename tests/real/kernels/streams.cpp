// Runs a product with a long k on a handle's first stream, on a second one, and in a graph. All use rocBLAS's
// workspace.
#include <rocblas/rocblas.h>

#include <vector>

#include "values.hpp"

int main() {
  constexpr int kSize = 10, kDepth = 8000;
  const std::vector<float> ones(kSize * kDepth, 1);
  const Buffer a(ones.data(), 4 * ones.size()), d(ones.data(), 4 * kSize * kSize);
  rocblas_handle handle;
  CHECK(rocblas_create_handle(&handle));
  const auto add_product = [&](hipStream_t stream) {
    CHECK(rocblas_set_stream(handle, stream));
    CHECK(rocblas_sgemm(handle, rocblas_operation_transpose, rocblas_operation_none, kSize, kSize, kDepth, ones.data(),
                        (float*)a.data, kDepth, (float*)a.data, kDepth, ones.data(), (float*)d.data, kSize));
  };
  hipStream_t streams[2];
  for (hipStream_t& stream : streams) {
    CHECK(hipStreamCreate(&stream));
    add_product(stream);
    CHECK(hipStreamSynchronize(stream));
  }
  hipGraph_t graph;
  hipGraphExec_t runnable;
  CHECK(hipStreamBeginCapture(streams[0], hipStreamCaptureModeGlobal));
  add_product(streams[0]);
  CHECK(hipStreamEndCapture(streams[0], &graph));
  CHECK(hipGraphInstantiate(&runnable, graph, nullptr, nullptr, 0));
  CHECK(hipGraphLaunch(runnable, streams[0]));
  CHECK(hipStreamSynchronize(streams[0]));
  float first;
  CHECK(hipMemcpy(&first, d.data, 4, hipMemcpyDeviceToHost));
  std::printf("%g\n", first);
}
