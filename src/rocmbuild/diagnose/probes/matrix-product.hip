#include "check.h"
#include <rocblas/rocblas.h>

int main(int, char **arguments) {
  float matrix[4] = {1, 2, 3, 4}, square[4], one = 1, zero = 0, *in, *out;
  rocblas_handle handle;
  check(hipSetDevice(std::atoi(arguments[1])));
  check(hipMalloc(&in, sizeof matrix));
  check(hipMalloc(&out, sizeof square));
  check(hipMemcpy(in, matrix, sizeof matrix, hipMemcpyHostToDevice));
  rocblas_status status = rocblas_create_handle(&handle);
  if (!status)
    status = rocblas_sgemm(handle, rocblas_operation_none, rocblas_operation_none, 2, 2, 2, &one, in, 2, in, 2, &zero, out, 2);
  require(!status, rocblas_status_to_string(status));
  check(hipMemcpy(square, out, sizeof square, hipMemcpyDeviceToHost));
  require(square[0] == 7 && square[1] == 10 && square[2] == 15 && square[3] == 22, "wrong result");
}
