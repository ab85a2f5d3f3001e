// Attention's gradients. Each of the three has a pass of its own that computes the weights again, so every element has
// one writer, and the bits are the same each time.
#pragma once

#include "pass.hpp"

namespace tiled {

// What the passes need to know of a query. Each head has a whole number of tiles of these.
struct alignas(16) QueryTerms {
  float shift, factor;  // its statistics
  float mean;           // of its weights' gradients, which is the dot product of its result and that one's gradient
};

constexpr int64_t padded_queries(int queries) { return divide_up(queries, kPassRows) * kPassRows; }

constexpr int kLanesPerQuery = 8;

template <class T>
__global__ __launch_bounds__(kThreads) void query_terms_kernel(const Attention attention, const Tensor gradient,
                                                               QueryTerms* const terms) {
  const unsigned each = blockIdx.x * (kThreads / kLanesPerQuery) + threadIdx.x / kLanesPerQuery;
  const unsigned padded = padded_queries(attention.queries), of_heads = each / padded;
  const int query = min(int(each % padded), attention.queries - 1);
  const int batch = of_heads / attention.heads, head = of_heads % attention.heads;
  const Global<T>* const out = head_of<T>(attention.out, batch, head) + query * attention.out.strides[2];
  const Global<T>* const of_out = head_of<T>(gradient, batch, head) + query * gradient.strides[2];
  float mean = 0;
  for (int i = threadIdx.x % kLanesPerQuery; i < attention.value_width; i += kLanesPerQuery)
    mean += float(out[i]) * float(of_out[i]);
  mean = across_row<float>(mean, [](float a, float b) { return a + b; });
  const float* const statistics = attention.statistics + 2 * (size_t(of_heads) * attention.queries + query);
  if (threadIdx.x % kLanesPerQuery == 0) terms[each] = {statistics[0], statistics[1], mean};
}

// Calls visit(i, j, terms of its query) for each of a thread's scores.
template <class T, class Visit>
TILED_INLINE void for_each_score(const Scores<T>& scores, const Pass& pass, const QueryTerms* terms, int first_row,
                                 int first_column, Visit visit) {
  using S = Scores<T>;
  const unsigned thread = opaque<unsigned>(threadIdx.x);
  if (pass.keys_are_rows) {
    terms += first_column + S::first_column(thread);
    for_each_sum(scores, [&](int i, int j) { visit(i, j, terms[S::column_offset(j)]); });
  } else {
    terms += first_row + S::first_row(thread);
    for_each_sum(scores, [&](int i, int j) { visit(i, j, terms[S::row_offset(i)]); });
  }
}

// `slopes` gives the weights' gradients. V's gradient needs none, and there its width is 0.
template <class T, int Width>
__global__ __launch_bounds__(kThreads, kFewestWaves) void attention_gradient_kernel(const Pass pass, const Pair slopes,
                                                                                    const QueryTerms* const all_terms) {
  __shared__ PassPanels<T, Width> panels;
  const Place<Width> place(pass);
  const int rows = pass.rows - place.first_row;
  const int query_heads = pass.keys_are_rows ? pass.heads * pass.group : pass.heads;
  const int first_head =
      __builtin_amdgcn_readfirstlane(pass.keys_are_rows ? place.head * pass.group : place.head / pass.group);

  Result<T, Width> result;
  for (int head = first_head; head < first_head + (pass.keys_are_rows ? pass.group : 1); head++) {
    const int query_head = pass.keys_are_rows ? head : place.head;
    const QueryTerms* const terms = all_terms + (int64_t(place.batch) * query_heads + query_head) *
                                                    padded_queries(pass.keys_are_rows ? pass.columns : pass.rows);
    const Tokens<T> score_rows(pass.scores.rows, place.batch, place.head, pass.rows, pass.scores.width);
    const Tokens<T> score_columns(pass.scores.columns, place.batch, head, place.end, pass.scores.width);
    const Tokens<T> slope_rows(slopes.rows, place.batch, place.head, pass.rows, slopes.width);
    const Tokens<T> slope_columns(slopes.columns, place.batch, head, place.end, slopes.width);
    const Tokens<T> vectors(pass.vectors, place.batch, head, place.end, pass.result_width);

    DotOperands<T> operands;
    operands.fetch(score_rows, place.first_row, score_columns, place.begin);
    for (int first = place.begin; first < place.end; first += kPassColumns) {
      Scores<T> weights = multiply_tokens(panels, operands, score_rows, place.first_row, score_columns, first, [] {});
      const float factor =
          apply_masks<T>(weights, pass, head_of<T>(pass.mask, place.batch, query_head), place.first_row, first);
      for_each_score<T>(weights, pass, terms, place.first_row, first, [&](int i, int j, const QueryTerms& query) {
        const float score = opaque(weights.get(i, j) * factor);  // rounded, as the score was that became the shift
        weights.set(i, j, query.factor * __builtin_amdgcn_exp2f(score - query.shift));
      });
      if (slopes.width) {
        operands.fetch(slope_rows, place.first_row, slope_columns, first);
        const Scores<T> of_weights =
            multiply_tokens(panels, operands, slope_rows, place.first_row, slope_columns, first, [] {});
        for_each_score<T>(weights, pass, terms, place.first_row, first, [&](int i, int j, const QueryTerms& query) {
          weights.set(i, j, weights.get(i, j) * (of_weights.get(i, j) - query.mean));
        });
      }

      VectorShare<T, Width> share;
      vectors.fetch(share, first, place.slice);
      Weights<T> words;
      for_each_sum(weights, [&](int i, int j) {
        if (j % kPerWord<T> == 0) words.set(i, j, [&](int column) { return weights.get(i, column); });
      });
      add_weighted<T>(result, panels, words, share, vectors, first, place.slice, rows,
                      [&] { operands.fetch(score_rows, place.first_row, score_columns, first + kPassColumns); });
    }
  }
  write_result<T>(result, pass, place, [&](int) { return slopes.width ? pass.scale : 1; });
}

}  // namespace tiled
