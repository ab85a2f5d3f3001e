// The kernels of opencl.c. Each reads `in` and writes `out`.

kernel void group_sums(global const uint* in, global uint* out) {
  local uint partial[GROUP];
  size_t item = get_local_id(0);
  partial[item] = in[get_global_id(0)];
  for (size_t step = GROUP / 2; step; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < step) partial[item] += partial[item + step];
  }
  if (!item) out[get_group_id(0)] = partial[0];
}

kernel void histogram(global const uint* in, global uint* out) { atomic_inc(out + in[get_global_id(0)] % BINS); }

kernel void bits(global const uint* in, global uint* out) {
  uint x = in[get_global_id(0)];
  out[get_global_id(0)] = (rotate(x, 7u) ^ mul_hi(x, x)) + popcount(x) + clz(x >> 9) + as_uint(as_uchar4(x).wzyx);
}

kernel void maths(global const uint* in, global float* out) {
  float x = in[get_global_id(0)] * 0x1p-29f;
  out[get_global_id(0)] = sin(x) + exp(-x) + pow(x, 1.5f) + length((float2)(x, 2));
}

kernel void doubles(global const uint* in, global double* out) {
  double x = in[get_global_id(0)];
  out[get_global_id(0)] = log(x + 1) / sqrt(x + 2);
}

kernel void private_array(global const uint* in, global uint* out) {
  uint table[BINS];
  for (int i = 0; i < BINS; i++) table[i] = in[i] + get_global_id(0);
  out[get_global_id(0)] = table[in[get_global_id(0)] % BINS];
}

#if __OPENCL_C_VERSION__ >= 200
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

kernel void sub_groups(global const uint* in, global uint2* out) {
  out[get_global_id(0)] = (uint2)(get_sub_group_size(), sub_group_reduce_add(in[get_global_id(0)]));
}

kernel void group_scan(global const uint* in, global uint* out) {
  out[get_global_id(0)] = work_group_scan_inclusive_add(in[get_global_id(0)]);
}
#endif

#ifdef __IMAGE_SUPPORT__
// Only compiled, since the emulator has no images.
kernel void images(read_only image2d_t in, write_only image2d_t out, sampler_t sampler) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float2 between = convert_float2(at) / convert_float2(get_image_dim(in));
  write_imagef(out, at, read_imagef(in, at) + read_imagef(in, sampler, between));
}
#endif
