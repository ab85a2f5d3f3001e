// Fused attention: out = softmax(scale * Q K^T + mask) V, with no matrix of scores in memory.
#pragma once

#include "../core/queue.hpp"

namespace tiled {

// Tensors are batches x heads x tokens x width, with a last stride of 1, and at most 2^21 between tokens.
// Sums are in f32.
struct Attention {
  Type type;  // f32, f16 or bf16
  int batches, heads;
  int key_heads;  // of K and V, each of which serves heads / key_heads neighbouring heads of Q
  int queries, keys;
  int width, value_width;  // of Q and K, and of V and the result; multiples of 8
  float scale;
  bool causal;  // query i sees the keys up to i
  Tensor q, k, v, out;
  Tensor mask;  // batches x heads x queries x keys with any strides, or null. A query that sees no key gives zeros.
  float* statistics;  // two for each query of each head, or null. The gradients need them.
};

struct AttentionGradients {
  Tensor out;      // given
  Tensor q, k, v;  // written, unless null
};

hipError_t attend(const Attention& attention, const Queue& queue);

// The scratch memory that the gradients need.
size_t scratch_bytes(const Attention& attention);

// `attention` is as it was for `attend`, with its result and statistics.
hipError_t attend_backward(const Attention& attention, const AttentionGradients& gradients, const Queue& queue);

}  // namespace tiled
