// One kernel for each atomic function and type. PCIe carries only integer addition, exchange and compare-and-swap, so
// any other atomic on the host's memory needs a loop. `run` checks that each loop_ kernel has one, and no fast_ kernel.
#include <hip/hip_runtime.h>

#define KERNEL(kind, function, type) \
  extern "C" __global__ void kind##_##function##_##type(type* p, type* v) { function(p + threadIdx.x, v[threadIdx.x]); }
using ulonglong = unsigned long long;
using longlong = long long;
#define INTEGERS(kind, function) \
  KERNEL(kind, function, int)    \
  KERNEL(kind, function, uint) KERNEL(kind, function, ulong) KERNEL(kind, function, ulonglong)
#define FLOATS(kind, function) KERNEL(kind, function, float) KERNEL(kind, function, double)

INTEGERS(loop, atomicMin_system)
INTEGERS(loop, atomicMax_system)
INTEGERS(loop, atomicAnd_system)
INTEGERS(loop, atomicOr_system)
INTEGERS(loop, atomicXor_system)
KERNEL(loop, atomicMin_system, longlong)
KERNEL(loop, atomicMax_system, longlong)
FLOATS(loop, atomicAdd_system)
FLOATS(loop, atomicSub_system)
FLOATS(loop, atomicMin_system)
FLOATS(loop, atomicMax_system)
FLOATS(loop, safeAtomicAdd)
FLOATS(loop, safeAtomicMin)
FLOATS(loop, safeAtomicMax)

INTEGERS(fast, atomicAdd)
INTEGERS(fast, atomicMin)
INTEGERS(fast, atomicMax)
INTEGERS(fast, atomicAnd)
INTEGERS(fast, atomicOr)
INTEGERS(fast, atomicXor)
INTEGERS(fast, atomicAdd_system)
INTEGERS(fast, atomicSub_system)
INTEGERS(fast, atomicExch_system)
KERNEL(fast, atomicInc, uint)
KERNEL(fast, unsafeAtomicAdd, float)

#ifdef __AMDGCN_UNSAFE_FP_ATOMICS__
KERNEL(fast, atomicAdd, float)
KERNEL(fast, atomicSub, float)
#else
FLOATS(loop, atomicAdd)
FLOATS(loop, atomicSub)
#endif
