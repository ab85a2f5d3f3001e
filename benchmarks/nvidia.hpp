// HIP's names and AMD's instructions for an NVIDIA GPU, so that the kernels can be timed there. clang reads this first:
//     clang++ -O3 -xcuda --cuda-gpu-arch=sm_90 -include benchmarks/nvidia.hpp -I SDK/include -lcudart
//         src/native/kernels/{gemm,attention,convolution}/*.cpp src/rocmbuild/gpu_timing/{timing,kernels}.cpp
// Every wide access must then be aligned, so sizes must be multiples of 8. It has been compiled, but never run.
#pragma once

#include <cuda_runtime.h>

#define hipError_t cudaError_t
#define hipStream_t cudaStream_t
#define hipSuccess cudaSuccess
#define hipErrorInvalidValue cudaErrorInvalidValue
#define hipLaunchKernel cudaLaunchKernel

// For the timing program.
#define hipEvent_t cudaEvent_t
#define hipEventCreate cudaEventCreate
#define hipEventElapsedTime cudaEventElapsedTime
#define hipEventRecord cudaEventRecord
#define hipEventSynchronize cudaEventSynchronize
#define hipFree cudaFree
#define hipGetDeviceProperties cudaGetDeviceProperties
#define hipGetErrorString cudaGetErrorString
#define hipMalloc cudaMalloc
#define hipMemcpy cudaMemcpy
#define hipMemcpyHostToDevice cudaMemcpyHostToDevice
#define hipSetDevice cudaSetDevice
#define hipDeviceProp_t cudaDeviceProp
#define gcnArchName name
#define clockRate major * 0  // CUDA no longer states it there

#define __shfl_xor(value, distance) __shfl_xor_sync(~0u, value, distance)
#define __builtin_amdgcn_ballot_w64(condition) __ballot_sync(~0u, condition)
#define __builtin_amdgcn_readfirstlane(value) (value)  // only ever of what all lanes share
#define __builtin_amdgcn_perm(high, low, bytes) \
  __byte_perm(low, high, ((bytes) & 7) | ((bytes) >> 4 & 0x70) | ((bytes) >> 8 & 0x700) | ((bytes) >> 12 & 0x7000))
#define __builtin_amdgcn_exp2f __nvvm_ex2_approx_ftz_f
#define __builtin_amdgcn_cvt_pkrtz(low, high) 0u  // only reached with dot2
#define __builtin_amdgcn_s_barrier __syncthreads
#define __builtin_amdgcn_fence(...)
#define __builtin_amdgcn_sched_barrier(mask)
