#include <rocblas/rocblas.h>

#include "products.hpp"

using tiled_gemm::Type;

static rocblas_datatype datatype(Type type) {
  return type == Type::f32   ? rocblas_datatype_f32_r
         : type == Type::f16 ? rocblas_datatype_f16_r
                             : rocblas_datatype_bf16_r;
}

static rocblas_operation operation(bool transpose) {
  return transpose ? rocblas_operation_transpose : rocblas_operation_none;
}

void multiply(const Call& call) {
  static rocblas_handle handle;
  static void* on_device;
  if (!handle) {
    CHECK(rocblas_create_handle(&handle));
    CHECK(hipMalloc(&on_device, 8));
  }
  const tiled_gemm::Problem& p = call.problem;

  union {
    float f32;
    _Float16 f16;
  } scalars[2] = {{p.alpha}, {p.beta}};
  if (call.half_scalars) scalars[0].f16 = p.alpha, scalars[1].f16 = p.beta;
  if (call.scalars_on_device) CHECK(hipMemcpy(on_device, scalars, 8, hipMemcpyHostToDevice));
  CHECK(rocblas_set_pointer_mode(handle,
                                 call.scalars_on_device ? rocblas_pointer_mode_device : rocblas_pointer_mode_host));
  const char* const alpha = static_cast<char*>(call.scalars_on_device ? on_device : scalars);
  const char* const beta = alpha + 4;

  const auto op_a = operation(p.transpose_a), op_b = operation(p.transpose_b);
  const auto in = datatype(p.input), out = datatype(p.output),
             sums = datatype(call.half_scalars ? Type::f16 : Type::f32);
  void* const d = const_cast<void*>(p.d.data);
  if (p.pointer_arrays)
    CHECK(rocblas_gemm_batched_ex(handle, op_a, op_b, p.m, p.n, p.k, alpha, p.a.data, in, p.a.ld, p.b.data, in, p.b.ld,
                                  beta, p.c.data, out, p.c.ld, d, out, p.d.ld, p.batches, sums,
                                  rocblas_gemm_algo_standard, 0, 0));
  else
    CHECK(rocblas_gemm_strided_batched_ex(handle, op_a, op_b, p.m, p.n, p.k, alpha, p.a.data, in, p.a.ld, p.a.stride,
                                          p.b.data, in, p.b.ld, p.b.stride, beta, p.c.data, out, p.c.ld, p.c.stride, d,
                                          out, p.d.ld, p.d.stride, p.batches, sums, rocblas_gemm_algo_standard, 0, 0));
}
