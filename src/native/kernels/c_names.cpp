// The library's functions under C names, for Python's ctypes. A launch returns its error's message, or null.
#include "attention/attention.hpp"
#include "convolution/convolution.hpp"
#include "gemm/gemm.hpp"

using namespace tiled;

static const char* message(hipError_t error) { return error ? hipGetErrorString(error) : nullptr; }

extern "C" {

size_t tiled_multiply_scratch(const Product* p, int multiprocessors) { return scratch_bytes(*p, multiprocessors); }
const char* tiled_multiply(const Product* p, const Queue* queue) { return message(multiply(*p, *queue)); }

size_t tiled_attend_scratch(const Attention*, int) { return 0; }
const char* tiled_attend(const Attention* a, const Queue* queue) { return message(attend(*a, *queue)); }

size_t tiled_attend_backward_scratch(const Attention* a, const AttentionGradients*, int) { return scratch_bytes(*a); }
const char* tiled_attend_backward(const Attention* a, const AttentionGradients* of, const Queue* queue) {
  return message(attend_backward(*a, *of, *queue));
}

int tiled_is_supported(const Convolution* c) { return is_supported(*c); }
size_t tiled_convolve_scratch(const Convolution* c, Wanted wanted, int multiprocessors) {
  return scratch_bytes(*c, wanted, multiprocessors);
}
const char* tiled_convolve(const Convolution* c, Wanted wanted, const Queue* queue) {
  return message(convolve(*c, wanted, *queue));
}
}
