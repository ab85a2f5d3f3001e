#include <rocblas/rocblas.h>

#include "products.hpp"

static rocblas_datatype datatype(Type type) {
  const rocblas_datatype in_order[] = {rocblas_datatype_f32_r, rocblas_datatype_f16_r, rocblas_datatype_bf16_r,
                                       rocblas_datatype_f64_r, rocblas_datatype_i8_r,  rocblas_datatype_i32_r};
  return in_order[int(type)];
}

static rocblas_operation operation(bool transpose) {
  return transpose ? rocblas_operation_transpose : rocblas_operation_none;
}

void multiply(const Call& call) {
  static rocblas_handle handle;
  static void* on_device;
  if (!handle) {
    CHECK(rocblas_create_handle(&handle));
    CHECK(hipMalloc(&on_device, 16));
  }
  const tiled::Product& p = call.product;

  union {
    double f64;
    float f32;
    _Float16 f16;
    int32_t i32;
  } scalars[2] = {{p.alpha}, {p.beta}};
  const Type sum = call.half_scalars ? Type::f16 : tiled::size_of(p.input) == 2 ? Type::f32 : p.output;
  if (sum == Type::f32) scalars[0].f32 = p.alpha, scalars[1].f32 = p.beta;
  if (sum == Type::f16) scalars[0].f16 = p.alpha, scalars[1].f16 = p.beta;
  if (sum == Type::i32) scalars[0].i32 = p.alpha, scalars[1].i32 = p.beta;
  if (call.scalars_on_device) CHECK(hipMemcpy(on_device, scalars, 16, hipMemcpyHostToDevice));
  CHECK(rocblas_set_pointer_mode(handle,
                                 call.scalars_on_device ? rocblas_pointer_mode_device : rocblas_pointer_mode_host));
  const char* const alpha = static_cast<char*>(call.scalars_on_device ? on_device : scalars);
  const char* const beta = alpha + 8;

  if (call.most_scratch >= 0) {
    void* workspace;  // lives as long as the program
    CHECK(hipMalloc(&workspace, call.most_scratch));
    CHECK(rocblas_set_workspace(handle, workspace, call.most_scratch));
  }

  const auto op_a = operation(p.transpose_a), op_b = operation(p.transpose_b);
  const auto in = datatype(p.input), out = datatype(p.output), sums = datatype(sum);
  void* const d = const_cast<void*>(p.d.data);
  if (p.a.pointer_array)
    CHECK(rocblas_gemm_batched_ex(handle, op_a, op_b, p.m, p.n, p.k, alpha, p.a.data, in, p.a.ld, p.b.data, in, p.b.ld,
                                  beta, p.c.data, out, p.c.ld, d, out, p.d.ld, p.batches, sums,
                                  rocblas_gemm_algo_standard, 0, 0));
  else
    CHECK(rocblas_gemm_strided_batched_ex(handle, op_a, op_b, p.m, p.n, p.k, alpha, p.a.data, in, p.a.ld, p.a.stride,
                                          p.b.data, in, p.b.ld, p.b.stride, beta, p.c.data, out, p.c.ld, p.c.stride, d,
                                          out, p.d.ld, p.d.stride, p.batches, sums, rocblas_gemm_algo_standard, 0, 0));
}
