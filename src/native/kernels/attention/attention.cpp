// Describes attention's passes, and launches them.
#include "attention.hpp"

#include "../core/launch.hpp"
#include "backward_kernel.hpp"
#include "forward_kernel.hpp"

namespace tiled {
namespace {

constexpr int kMostStride = 1 << 21;  // a tile of tokens then fits in a window

bool is_valid(const Attention& a, std::initializer_list<Tensor> tensors) {
  if (std::min({a.batches, a.queries, a.keys}) < 0 || std::min({a.heads, a.key_heads, a.width, a.value_width}) < 1 ||
      a.heads % a.key_heads || std::max(a.width, a.value_width) > kMostStride ||
      std::max(a.queries, a.keys) > 1 << 30 || a.width % 8 || a.value_width % 8)
    return false;
  return std::all_of(tensors.begin(), tensors.end(), [](const Tensor& each) {
    return !each.data || (each.strides[3] == 1 && each.strides[2] >= 0 && each.strides[2] <= kMostStride);
  });
}

int slice_width(int width) { return width <= 64 ? 64 : 128; }

int64_t workgroups(const Attention& a, const Pass& pass) {
  return divide_up(pass.rows, kPassRows) * divide_up(pass.result_width, slice_width(pass.result_width)) * pass.heads *
         a.batches;
}

Pass over_keys(const Attention& a, const Tensor& vectors, const Tensor& result, int width) {
  return {a.queries, a.keys, a.heads, a.heads / a.key_heads, false, a.causal, a.scale, {a.q, a.k, a.width}, a.mask,
          vectors,   result, width};
}

Pass over_queries(const Attention& a, const Tensor& vectors, const Tensor& result, int width) {
  Pass pass = over_keys(a, vectors, result, width);
  std::swap(pass.rows, pass.columns), std::swap(pass.scores.rows, pass.scores.columns);
  std::swap(pass.mask.strides[2], pass.mask.strides[3]);
  pass.heads = a.key_heads, pass.keys_are_rows = true;
  return pass;
}

template <class T>
hipError_t forward(const Attention& a, const Queue& queue) {
  constexpr bool kHolds = sizeof(T) == 2;
  const Pass pass = over_keys(a, a.v, a.out, a.value_width);
  const int widest = std::max(a.width, a.value_width);
  const auto kernel = widest <= 64    ? attention_kernel<T, 64, kHolds>
                      : widest <= 128 ? attention_kernel<T, 128, kHolds>
                                      : attention_kernel<T, 128, false>;
  return start_in_a_row(kernel, workgroups(a, pass), queue, pass, a.statistics);
}

template <class T>
hipError_t backward(const Attention& a, const AttentionGradients& of, const Queue& queue) {
  QueryTerms* const terms = static_cast<QueryTerms*>(queue.scratch);
  const int64_t queries = scratch_bytes(a) / sizeof(QueryTerms);
  if (const hipError_t error =
          start_in_a_row(query_terms_kernel<T>, queries * kLanesPerQuery / kThreads, queue, a, of.out, terms))
    return error;

  const std::pair<Pass, Pair> passes[] = {{over_keys(a, a.k, of.q, a.width), {of.out, a.v, a.value_width}},
                                          {over_queries(a, a.q, of.k, a.width), {a.v, of.out, a.value_width}},
                                          {over_queries(a, of.out, of.v, a.value_width), {}}};
  for (const auto& [pass, slopes] : passes) {
    if (!pass.result.data) continue;
    const auto kernel =
        slice_width(pass.result_width) == 64 ? attention_gradient_kernel<T, 64> : attention_gradient_kernel<T, 128>;
    if (const hipError_t error =
            start_in_a_row(kernel, workgroups(a, pass), queue, pass, slopes, static_cast<const QueryTerms*>(terms)))
      return error;
  }
  return hipSuccess;
}

}  // namespace

hipError_t attend(const Attention& a, const Queue& queue) {
  if (!is_valid(a, {a.q, a.k, a.v, a.out})) return hipErrorInvalidValue;
  return with_float_type(a.type, [&](auto zero) { return forward<decltype(zero)>(a, queue); });
}

size_t scratch_bytes(const Attention& a) {
  return sizeof(QueryTerms) * a.batches * a.heads * padded_queries(a.queries);
}

hipError_t attend_backward(const Attention& a, const AttentionGradients& of, const Queue& queue) {
  if (!is_valid(a, {a.q, a.k, a.v, a.out, of.out, of.q, of.k, of.v}) || queue.scratch_bytes < scratch_bytes(a) ||
      (!a.statistics && scratch_bytes(a)))
    return hipErrorInvalidValue;
  return with_float_type(a.type, [&](auto zero) { return backward<decltype(zero)>(a, of, queue); });
}

}  // namespace tiled
