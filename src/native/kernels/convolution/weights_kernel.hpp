// The weights' gradient: a product of the input's patches and the output's gradient, in which k runs over all pixels.
#pragma once

#include "../core/launch.hpp"
#include "image.hpp"

namespace tiled {

struct Correlation {
  Image input, output;
  Pixels pixels;  // of the output
  Walk y, x;
  Divisor taps_x;
  int groups;
  Cut cut;
  float* sums;  // for each part, and each of the output's channels, a patch
};

// A tile's rows are patch elements. A workgroup's x counts the tiles, its y the parts, and its z the groups.
template <class T, class Tile, bool ChannelsLast>
__global__ __launch_bounds__(kThreads, kConvolutionWaves<false>) void weights_kernel(const Correlation job,
                                                                                     const Divisor row_tiles) {
  constexpr int kSize = Tile::kRows;
  using Mine = Sums<T, kSize, kSize>;
  using Loader = PatchLoader<T, Panel<T, kSize>, false, ChannelsLast>;
  const int group = blockIdx.z;
  const Walk in_place{1, 1, 0, 0};
  const Patches input{job.input, job.pixels, job.y, job.x, job.taps_x, group};
  const Patches output{job.output, job.pixels, in_place, in_place, Divisor(1), group};
  unsigned tile = blockIdx.x;
  const int first_row = row_tiles.take(tile) * kSize, first_column = tile * kSize;
  const int rows = input.size() - first_row, columns = job.output.channels - first_column;
  const int begin = blockIdx.y * job.cut.depth, depth = min(job.pixels.count - begin, int(job.cut.depth));

  Mine sums;
  Loader a(input, first_row, begin), b(output, first_column, begin);
  if (depth) add_products<T, kSize, kSize>(sums, a, b, depth, 0, rows, columns);

  const size_t first_line = (size_t(blockIdx.y) * job.groups + group) * job.output.channels + first_column;
  Global<float>* const to = (Global<float>*)job.sums + first_line * input.size() + first_row;
  for_each_strip(sums, [&](int row, int column, const auto& strip) {
    if (row >= rows) return;  // a patch has whole runs
#pragma unroll
    for (int j = 0; j < Mine::kColumns; j++)
      if (const int line = column + Mine::column_offset(j); line < columns)
        store<float, Mine::kRowRun>(to + size_t(line) * input.size() + row, strip(j));
  });
}

// Adds the parts in order. A thread has four of their `count` elements.
template <class T>
__global__ __launch_bounds__(kThreads) void add_weights_kernel(const Correlation job, const Tensor weights,
                                                               const unsigned count) {
  const unsigned first = (blockIdx.x * kThreads + threadIdx.x) * 4, taps = job.y.taps * job.x.taps;
  if (first >= count) return;
  Vec<float, 4> sums = 0;
#pragma unroll 4
  for (int part = 0; part < job.cut.parts; part++)
    sums += widen<float, 4>(load<float, 4>((const Global<float>*)job.sums + size_t(part) * count + first));
  unsigned rest = first;
  const int channel = job.input.padded_channels.take(rest);
  const unsigned tap = rest % taps;
  T* const to = static_cast<T*>(weights.data) + rest / taps * weights.strides[0] + channel * weights.strides[1] +
                tap / job.x.taps * weights.strides[2] + tap % job.x.taps * weights.strides[3];
#pragma unroll
  for (int i = 0; i < 4; i++)
    if (channel + i < job.input.channels) to[i * weights.strides[1]] = T(sums[i]);
}

}  // namespace tiled
