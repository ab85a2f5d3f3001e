// Two-dimensional convolutions as implicit matrix products: nothing is unfolded, and nothing is searched for.
#pragma once

#include "../core/queue.hpp"

namespace tiled {

// One of an image's two directions. A convolution in one dimension has a height of 1.
struct Axis {
  int input, taps;  // the sizes of the image and of the filter
  int stride = 1, padding = 0, dilation = 1;

  constexpr int output() const { return (input + 2 * padding - dilation * (taps - 1) - 1) / stride + 1; }
};

// Images are batches x channels x height x width, and weights outputs x (inputs / groups) x height x width. Their
// strides are free, and each may span up to 2 GiB. Sums are in f32.
struct Convolution {
  Type type;  // f32, f16 or bf16
  int batches, inputs, outputs, groups;
  Axis y, x;
  Tensor input, weights, output;
  const void* bias;  // one for each of the outputs, or null
};

// What is computed. For a gradient, `output` holds the output's gradient, and the named tensor receives its own.
enum class Wanted { output, input, weights };

// Whether the kernels take this convolution. They refuse the others with hipErrorInvalidValue.
bool is_supported(const Convolution& convolution);

// The scratch memory that the call needs, for reordered weights or for parts of their gradient.
size_t scratch_bytes(const Convolution& convolution, Wanted wanted, int multiprocessors);

hipError_t convolve(const Convolution& convolution, Wanted wanted, const Queue& queue);

}  // namespace tiled
