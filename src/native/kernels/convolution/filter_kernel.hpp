// Filters one image into another: the input into the output, or the output's gradient into the input's.
// The second has a phase for each remainder of a pixel's position by the stride. A phase is an ordinary convolution
// with some of the taps, so no product is spent on the zeros between.
#pragma once

#include "../core/launch.hpp"
#include "image.hpp"

namespace tiled {

// Along one axis, phase f has the target's pixels f, f + phases... Its taps lie `tap_step` apart in the filter.
struct FilterAxis {
  Walk walk;  // with all taps, before it is divided among the phases
  int phases, tap_step;

  struct Phase {
    Walk walk;
    int first_tap;
  };

  TILED_INLINE Phase phase(int index) const {
    if (phases == 1) return {walk, 0};
    int tap = 0, start = index + walk.start;
    for (; tap < tap_step && start % phases; tap++) start += walk.step;
    const int taps = tap < tap_step ? (walk.taps - tap + tap_step - 1) / tap_step : 0;
    return {{taps, 1, start / phases, walk.step * tap_step / phases}, tap};
  }
};

struct Filter {
  Image source, target;
  Pixels pixels;  // of one phase
  FilterAxis y, x;
  Divisor more_taps_x, fewer_taps_x;  // a phase has one of these two numbers, or none
  const void* weights;                // a line for each of the target's channels, with a patch for each phase
  int64_t line;
  int patch;  // the distance between those patches
  const void* bias;
};

// Puts weights into a Filter's order, 16 bytes for each thread. `weights` has the target's channels first.
template <class Element>
__global__ __launch_bounds__(kThreads) void reorder_kernel(const Filter filter, const Tensor weights,
                                                           const int64_t group_stride, const unsigned count) {
  constexpr int kRun = 16 / sizeof(Element);
  const unsigned first = (blockIdx.x * kThreads + threadIdx.x) * kRun;
  if (first >= count) return;
  const unsigned line = first / unsigned(filter.line), in_line = first % unsigned(filter.line),
                 phase = in_line / filter.patch;
  unsigned tap = in_line % filter.patch;
  const int channel = filter.source.padded_channels.take(tap);
  const auto y = filter.y.phase(phase / filter.x.phases), x = filter.x.phase(phase % filter.x.phases);
  if (tap >= y.walk.taps * x.walk.taps) return;  // this phase has fewer
  const Global<Element>* const from =
      (const Global<Element>*)weights.data + line / filter.target.channels * group_stride +
      line % filter.target.channels * weights.strides[0] + channel * weights.strides[1] +
      (y.first_tap + tap / x.walk.taps * filter.y.tap_step) * weights.strides[2] +
      (x.first_tap + tap % x.walk.taps * filter.x.tap_step) * weights.strides[3];
  ((Global<Raw<Element, kRun>>*)filter.weights)[first / kRun] =
      gather<Element, kRun>(from, weights.strides[1], filter.source.channels - channel);
}

// Where a phase's pixel lies in the target.
TILED_INLINE unsigned target_offset(const Filter& filter, unsigned pixel, int phase_y, int phase_x) {
  const bool exists = pixel < filter.pixels.count;
  const int x = filter.pixels.width.take(pixel) * filter.x.phases + phase_x;
  const int y = filter.pixels.height.take(pixel) * filter.y.phases + phase_y;
  const Image& target = filter.target;
  return exists && y < target.height && x < target.width ? pixel * target.batch + y * target.row + x * target.column
                                                         : kOutside;
}

// A tile's rows are whatever lies together in the target: channels with ChannelsLast, and otherwise pixels.
// A workgroup's x counts tiles of channels and then of pixels, its y the phases, and its z the groups.
template <class T, class Tile, bool ChannelsLast>
__global__ __launch_bounds__(kThreads,
                             kConvolutionWaves<ChannelsLast>) void filter_kernel(const Filter filter,
                                                                                 const Divisor channel_tiles) {
  constexpr int kSize = Tile::kRows;
  using Mine = Sums<T, kSize, kSize>;
  const Image& target = filter.target;
  unsigned tile = blockIdx.x;
  const int first_channel = channel_tiles.take(tile) * kSize, first_pixel = tile * kSize, group = blockIdx.z;
  const int channels = target.channels - first_channel, pixels = filter.pixels.count - first_pixel;
  const int group_channel = group * target.channels + first_channel;
  const int phase_y = blockIdx.y / filter.x.phases, phase_x = blockIdx.y % filter.x.phases;

  Mine sums;
  const Walk y = filter.y.phase(phase_y).walk, x = filter.x.phase(phase_x).walk;
  const Patches patches{
      filter.source, filter.pixels, y, x, x.taps == filter.more_taps_x.value ? filter.more_taps_x : filter.fewer_taps_x,
      group};
  const int size = __builtin_amdgcn_readfirstlane(patches.size());
  PatchLoader<T, Panel<T, kSize>, true, ChannelsLast> image(patches, first_pixel);
  MatrixLoader<T, Panel<T, kSize>, true> weights((const Global<T>*)filter.weights + blockIdx.y * filter.patch,
                                                 filter.line, group_channel, channels);
  if (size) {
    if constexpr (ChannelsLast)
      add_products<T, kSize, kSize>(sums, weights, image, size, 0, channels, pixels);
    else
      add_products<T, kSize, kSize>(sums, image, weights, size, 0, pixels, channels);
  }

  constexpr int kRun = Mine::kRowRun;
  const Global<T>* const bias = (const Global<T>*)filter.bias + group_channel;
  for_each_strip(sums, [&](int row, int column, const auto& strip) {
    if constexpr (ChannelsLast) {
      if (row >= channels) return;
      const auto biases = widen<T, kRun>(load<T, kRun>(bias + row, filter.bias ? channels - row : 0));
#pragma unroll
      for (int j = 0; j < Mine::kColumns; j++) {
        const unsigned offset = target_offset(filter, first_pixel + column + Mine::column_offset(j), phase_y, phase_x);
        if (offset != kOutside)
          store<T, kRun>(target.at<T>(offset) + group_channel + row, strip(j) + biases, channels - row);
      }
    } else {
      unsigned offsets[kRun];
      bool together = true;
#pragma unroll
      for (int i = 0; i < kRun; i++) {
        offsets[i] = target_offset(filter, first_pixel + row + i, phase_y, phase_x);
        together &= offsets[i] != kOutside && offsets[i] == offsets[0] + i * sizeof(T);
      }
#pragma unroll
      for (int j = 0; j < Mine::kColumns; j++) {
        const int channel = column + Mine::column_offset(j);
        if (channel >= channels) break;
        const unsigned offset = (group_channel + channel) * target.channel;
        const Vec<float, kRun> values = strip(j) + (filter.bias ? float(bias[channel]) : 0);
        if (together) {
          store<T, kRun>(target.at<T>(offset + offsets[0]), values);
        } else {
#pragma unroll
          for (int i = 0; i < kRun; i++)
            if (offsets[i] != kOutside) *target.at<T>(offset + offsets[i]) = T(values[i]);
        }
      }
    }
  });
}

}  // namespace tiled
