// Attention's result, with a softmax that is built up as the keys pass.
#pragma once

#include <cfloat>

#include "pass.hpp"

namespace tiled {

// A weight is exp2(score - shift). A row's shift moves to its highest score only once its weights grow too large, so
// most tiles need no maximum, no exchange between lanes, and no rescaling of the result.
template <class T>
class RunningSoftmax {
  using S = Scores<T>;
  static constexpr float kMostTotal = 1024;  // of a thread's weights in one row of a tile
  // The gradients round a score before they subtract the shift. Up to this shift, it makes no difference to skip that.
  static constexpr float kMostFusedShift = 1024;

  float most_total = kMostTotal;  // or below zero, to send each tile the slow way

  TILED_INLINE void try_weights(const S& scores, float factor, Weights<T>& weights, float (&sums)[S::kRows]) const {
    const uint32_t ones = opaque(0x3c003c00u);  // two halves, in a register
#pragma unroll
    for (int i = 0; i < S::kRows; i++) {
      const auto weight = [&](int j) {
        return __builtin_amdgcn_exp2f(__builtin_fmaf(scores.get(i, j), factor, -shifts[i]));
      };
      sums[i] = 0;
#pragma unroll
      for (int j = 0; j < S::kColumns; j += kPerWord<T>)
        if constexpr (kHasDot<T>) {
          // One instruction rounds two weights towards zero. Their sum has the same bias, which so cancels.
          weights.words[i][j / 2] = __builtin_bit_cast(uint32_t, __builtin_amdgcn_cvt_pkrtz(weight(j), weight(j + 1)));
          sums[i] = dot(weights.words[i][j / 2], ones, sums[i]);
        } else {
          weights.set(i, j, weight);
          sums[i] += kPerWord<T> == 2 ? weight(j) + weight(j + 1) : weight(j);
        }
    }
  }

  template <class Result>
  TILED_INLINE void move_shifts(const S& scores, Result& result) {
    most_total = kMostTotal;
    const auto higher = [](float a, float b) { return __builtin_fmaxf(a, b); };
#pragma unroll
    for (int i = 0; i < S::kRows; i++) {
      float highest = scores.get(i, 0);
#pragma unroll
      for (int j = 1; j < S::kColumns; j++) highest = higher(highest, scores.get(i, j));
      const float shift = higher(shifts[i], across_row<T>(highest, higher));
      const float decay = __builtin_amdgcn_exp2f(shifts[i] - shift);
      shifts[i] = shift, totals[i] *= decay;
      if (__builtin_fabsf(shift) > kMostFusedShift) most_total = -1;
#pragma unroll
      for (int j = 0; j < Result::kColumns; j++) result.set(i, j, result.get(i, j) * decay);
    }
  }

 public:
  float shifts[S::kRows], totals[S::kRows] = {};  // a total has only this thread's columns

  TILED_INLINE RunningSoftmax() {
#pragma unroll
    for (float& shift : shifts) shift = -FLT_MAX;
  }

  // The weights of scores that lack a positive `factor`.
  template <class Result>
  TILED_INLINE Weights<T> weigh(S& scores, float factor, Result& result) {
    Weights<T> weights;
    float sums[S::kRows];
    try_weights(scores, factor, weights, sums);
    bool is_too_large = false;
#pragma unroll
    for (const float sum : sums) is_too_large |= sum > most_total;
    if (__builtin_amdgcn_ballot_w64(is_too_large)) {
      for_each_sum(scores, [&](int i, int j) { scores.set(i, j, opaque(scores.get(i, j) * factor)); });
      move_shifts(scores, result);
      try_weights(scores, 1, weights, sums);
    }
#pragma unroll
    for (int i = 0; i < S::kRows; i++) totals[i] += sums[i];
    return weights;
  }
};

// With Holds, Q is no wider than Width and stays in registers; otherwise it is read again for each tile.
// A query's statistics are its shift, and the factor that makes its weights add up to 1.
template <class T, int Width, bool Holds>
__global__ __launch_bounds__(kThreads, kFewestWaves) void attention_kernel(const Pass pass, float* const statistics) {
  constexpr int kDepth = kPassDepth<T>;
  __shared__ PassPanels<T, Width> panels;
  const Place<Width> place(pass);
  const int rows = pass.rows - place.first_row, key_head = __builtin_amdgcn_readfirstlane(place.head / pass.group);
  const Tokens<T> q(pass.scores.rows, place.batch, place.head, pass.rows, pass.scores.width);
  const Tokens<T> k(pass.scores.columns, place.batch, key_head, place.end, pass.scores.width);
  const Tokens<T> v(pass.vectors, place.batch, key_head, place.end, pass.result_width);

  TokenShare<T, kPassRows> held[Width / kDepth];
  if constexpr (Holds) {
#pragma unroll
    for (int at = 0; at < Width; at += kDepth) q.fetch(held[at / kDepth], place.first_row, at);
  }
  DotOperands<T> operands;
  const auto fetch_tile = [&](int first) {
    if (!Holds) q.fetch(operands.rows, place.first_row, 0);
    k.fetch(operands.columns, first, 0);
  };

  Result<T, Width> result;
  RunningSoftmax<T> softmax;
  fetch_tile(0);
  for (int first = 0; first < place.end; first += kPassColumns) {
    VectorShare<T, Width> values;
    const auto fetch_values = [&] { v.fetch(values, first, place.slice); };
    Scores<T> scores;
    if constexpr (Holds) {
#pragma unroll
      for (int at = 0; at < Width; at += kDepth) {
        barrier();
        held[at / kDepth].store(panels.rows), operands.columns.store(panels.columns);
        barrier();
        if (at + kDepth < Width)
          k.fetch(operands.columns, first, at + kDepth);
        else
          fetch_values();
        // Only the second half of the width is often short.
        scores.multiply(panels.rows, panels.columns, 2 * (at + kDepth) <= Width ? kDepth : min(q.width - at, kDepth),
                        rows, kPassColumns);
      }
    } else {
      scores = multiply_tokens(panels, operands, q, place.first_row, k, first, fetch_values);
    }
    const float factor =
        apply_masks<T>(scores, pass, head_of<T>(pass.mask, place.batch, place.head), place.first_row, first);
    add_weighted<T>(result, panels, softmax.weigh(scores, factor, result), values, v, first, place.slice, rows,
                    [&] { fetch_tile(first + kPassColumns); });
  }

  using S = Scores<T>;
  float factors[S::kRows];
#pragma unroll
  for (int i = 0; i < S::kRows; i++) {
    const float total = across_row<T>(softmax.totals[i], [](float a, float b) { return a + b; });
    factors[i] = total == 0 ? 0 : 1 / total;
    const int row = place.first_row + S::first_row(threadIdx.x) + S::row_offset(i);
    if (statistics && row < pass.rows && place.slice == 0 && S::first_column(threadIdx.x) == 0)
      store<float, 2>(
          (Global<float>*)statistics + 2 * ((int64_t(place.batch) * pass.heads + place.head) * pass.rows + row),
          Vec<float, 2>{softmax.shifts[i], factors[i]});
  }
  write_result<T>(result, pass, place, [&](int i) { return factors[i]; });
}

}  // namespace tiled
