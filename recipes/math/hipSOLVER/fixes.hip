#include <dlfcn.h>
#include <hipsolver/hipsolver.h>
#include <unistd.h>

#include "fixes.h"
#include "matrix.h"

// The factor is [2 0; 1 3]. With one right-hand side, its leading dimension takes no memory.
void wide_leading_dimension() {
  hipsolverDnHandle_t handle;
  hipsolverDnParams_t parameters;
  CHECK(hipsolverDnCreate(&handle));
  CHECK(hipsolverDnCreateParams(&parameters));
  OnGpu<double> factor(std::vector<double>{2, 1, 0, 3}), x(std::vector<double>{8, 22});
  OnGpu<int> info(1);
  CHECK(hipsolverDnXpotrs(handle, parameters, HIPSOLVER_FILL_MODE_LOWER, 2, 1, HIP_R_64F, factor.data, 2, HIP_R_64F,
                          x.data, int64_t{1} << 31, info.data));
  expect_near("Xpotrs", x.read(), std::vector{1, 2}, 1e-12);
}

// The matrix and the right-hand side arrive late, on a stream that the default one does not wait for.
void sparse_solver_on_a_stream() {
  hipsolverSpHandle_t handle;
  auto status = hipsolverSpCreate(&handle);
  if (status == HIPSOLVER_STATUS_NOT_SUPPORTED) {
    std::puts("the sparse solvers are not tested, since they need rocSPARSE and the host's CHOLMOD");
    return;
  }
  CHECK(status);
  hipStream_t stream;
  CHECK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  CHECK(hipsolverSpSetStream(handle, stream));
  // hipSOLVER has loaded rocSPARSE, whose descriptors are hipSPARSE's.
  void* rocsparse = dlopen("librocsparse.so.1", RTLD_NOW);
  hipsparseMatDescr_t general;
  CHECK(reinterpret_cast<int (*)(hipsparseMatDescr_t*)>(dlsym(rocsparse, "rocsparse_create_mat_descr"))(&general));

  OnGpu<int> starts(std::vector{0, 2, 4}), columns(std::vector{0, 1, 0, 1});
  OnGpu<double> real(std::vector<double>{4, 2, 2, 10, 8, 22});  // the matrix, and then the right-hand side
  for (auto [name, solve] : {std::pair("csrlsvqr", &hipsolverSpDcsrlsvqr), {"csrlsvchol", hipsolverSpDcsrlsvchol}}) {
    OnGpu<double> late(std::vector<double>{1, 0, 0, 1, 0, 0}), x(2);
    CHECK(hipLaunchHostFunc(stream, [](void*) { usleep(300'000); }, nullptr));
    CHECK(hipMemcpyAsync(late.data, real.data, real.count * sizeof(double), hipMemcpyDeviceToDevice, stream));
    int singularity;
    CHECK(
        solve(handle, 2, 4, general, late.data, starts.data, columns.data, late.data + 4, 0, 0, x.data, &singularity));
    CHECK(hipStreamSynchronize(stream));
    expect_near(name, x.read(), std::vector{1, 2}, 1e-12);
  }
}

int main(int argc, char** argv) {
  return run_cases(argc, argv, {CASE(wide_leading_dimension), CASE(sparse_solver_on_a_stream)});
}
