// Describes a convolution or one of its gradients as a product, chooses its tiles, and launches it.
#include "convolution.hpp"

#include <numeric>

#include "filter_kernel.hpp"
#include "weights_kernel.hpp"

namespace tiled {
namespace {

constexpr int64_t kMostElements = 1 << 30;  // of anything that a kernel counts in an int

int padded(const Convolution& c, int channels) {
  const int vector = 16 / size_of(c.type);
  return divide_up(channels / c.groups, vector) * vector;
}

Image image_of(const Convolution& c, const Tensor& tensor, int channels, int height, int width) {
  const auto bytes = [&](int dimension) { return unsigned(tensor.strides[dimension] * size_of(c.type)); };
  return {tensor.data, bytes(0), bytes(1),
          bytes(2),    bytes(3), channels / c.groups,
          height,      width,    Divisor(padded(c, channels))};
}

Image input_of(const Convolution& c) { return image_of(c, c.input, c.inputs, c.y.input, c.x.input); }
Image output_of(const Convolution& c) { return image_of(c, c.output, c.outputs, c.y.output(), c.x.output()); }
Pixels pixels_of(const Convolution& c, int height, int width) {
  return {c.batches * height * width, Divisor(height), Divisor(width)};
}
Walk walk_of(const Axis& axis) { return {axis.taps, axis.stride, -axis.padding, axis.dilation}; }
bool is_channels_last(const Convolution& c) { return c.input.strides[1] == 1 && c.output.strides[1] == 1; }

// Whether each output's weights already are a patch.
bool is_in_order(const Convolution& c) {
  const int channels = c.inputs / c.groups;
  const int64_t* const strides = c.weights.strides;
  return channels == padded(c, c.inputs) && strides[1] == 1 && (c.x.taps == 1 || strides[3] == channels) &&
         (c.y.taps == 1 || strides[2] == channels * c.x.taps);
}

Filter filter_of(const Convolution& c, Wanted wanted) {
  if (wanted == Wanted::output) {
    const int patch = c.y.taps * c.x.taps * padded(c, c.inputs);
    return {input_of(c),
            output_of(c),
            pixels_of(c, c.y.output(), c.x.output()),
            {walk_of(c.y), 1, 1},
            {walk_of(c.x), 1, 1},
            Divisor(c.x.taps),
            Divisor(c.x.taps),
            nullptr,
            patch,
            patch,
            c.bias};
  }
  const auto reversed = [](const Axis& a) {
    return FilterAxis{{a.taps, 1, a.padding, -a.dilation}, a.stride, a.stride / std::gcd(a.stride, a.dilation)};
  };
  const FilterAxis y = reversed(c.y), x = reversed(c.x);
  const int taps_x = divide_up(c.x.taps, x.tap_step),
            patch = divide_up(c.y.taps, y.tap_step) * taps_x * padded(c, c.outputs);
  return {output_of(c),
          input_of(c),
          pixels_of(c, divide_up(c.y.input, y.phases), divide_up(c.x.input, x.phases)),
          y,
          x,
          Divisor(taps_x),
          Divisor(std::max(taps_x - 1, 1)),
          nullptr,
          int64_t(patch) * y.phases * x.phases,
          patch,
          nullptr};
}

struct Plan {
  bool is_large;
  Cut cut;
};

Plan plan(const Work& work, const Queue& queue) {
  const Estimate large = estimate<LargeTile>(work, queue), small = estimate<SmallTile>(work, queue);
  const bool is_large = std::min(work.m, work.n) > 96 && large.time <= small.time;
  return {is_large, is_large ? large.cut : small.cut};
}

Work weights_work(const Convolution& c) {
  return {c.type, int64_t(c.y.taps) * c.x.taps * padded(c, c.inputs), c.outputs / c.groups,
          int64_t(c.batches) * c.y.output() * c.x.output(), c.groups};
}

Plan weights_plan(const Convolution& c, int multiprocessors) {
  return plan(weights_work(c), {nullptr, multiprocessors, nullptr, SIZE_MAX});
}

template <class T>
hipError_t filter(const Convolution& c, Wanted wanted, const Queue& queue) {
  if (!c.batches) return hipSuccess;
  Filter job = filter_of(c, wanted);
  if (wanted == Wanted::output && is_in_order(c)) {
    job.weights = c.weights.data, job.line = c.weights.strides[0];
  } else {
    job.weights = queue.scratch;
    Tensor weights = c.weights;
    if (wanted == Wanted::input) std::swap(weights.strides[0], weights.strides[1]);
    const unsigned count = job.line * job.target.channels * c.groups;
    if (const hipError_t error =
            start_in_a_row(reorder_kernel<Bits<T>>, divide_up(count * sizeof(T) / 16, kThreads), queue, job, weights,
                           c.outputs / c.groups * c.weights.strides[0], count))
      return error;
  }

  const int phases = job.y.phases * job.x.phases;
  const Work work{c.type, job.pixels.count, job.target.channels, job.patch, int64_t(phases) * c.groups};
  const bool is_large = plan(work, {nullptr, queue.multiprocessors}).is_large;
  const auto kernel = is_channels_last(c)
                          ? (is_large ? filter_kernel<T, LargeTile, true> : filter_kernel<T, SmallTile, true>)
                          : (is_large ? filter_kernel<T, LargeTile, false> : filter_kernel<T, SmallTile, false>);
  const int size = is_large ? LargeTile::kRows : SmallTile::kRows;
  const Divisor channel_tiles(divide_up(work.n, size));
  return start(kernel, dim3(channel_tiles.value * divide_up(work.m, size), phases, c.groups), queue, job,
               channel_tiles);
}

template <class T>
hipError_t correlate(const Convolution& c, const Queue& queue) {
  const Work work = weights_work(c);
  const auto [is_large, cut] = weights_plan(c, queue.multiprocessors);
  const Correlation job{input_of(c),  output_of(c), pixels_of(c, c.y.output(), c.x.output()),
                        walk_of(c.y), walk_of(c.x), Divisor(c.x.taps),
                        c.groups,     cut,          static_cast<float*>(queue.scratch)};
  const auto kernel = is_channels_last(c)
                          ? (is_large ? weights_kernel<T, LargeTile, true> : weights_kernel<T, SmallTile, true>)
                          : (is_large ? weights_kernel<T, LargeTile, false> : weights_kernel<T, SmallTile, false>);
  const int size = is_large ? LargeTile::kRows : SmallTile::kRows;
  const Divisor row_tiles(divide_up(work.m, size));
  if (const hipError_t error =
          start(kernel, dim3(row_tiles.value * divide_up(work.n, size), cut.parts, c.groups), queue, job, row_tiles))
    return error;
  const unsigned count = work.m * work.n * c.groups;
  return start_in_a_row(add_weights_kernel<T>, divide_up(count / 4, kThreads), queue, job, c.weights, count);
}

bool is_valid(const Axis& a) {
  return std::min({a.input, a.taps, a.stride, a.dilation}) > 0 && a.padding >= 0 &&
         a.input + 2.0 * a.padding + 1.0 * a.stride * a.dilation < kMostElements / 2 &&
         int64_t(a.dilation) * (a.taps - 1) < a.input + 2 * a.padding;
}

// Whether an image fits in a window, and its tiles in a grid. Doubles cannot overflow here.
bool fits(const Convolution& c, const Tensor& image, double channels, double height, double width) {
  const double sizes[] = {double(c.batches), channels, height, width};
  double span = 1;
  for (int i = 0; i < 4; i++) {
    if (image.strides[i] < 0) return false;
    span += (sizes[i] - 1) * image.strides[i];
  }
  const double pixels = c.batches * height * width;
  return span * size_of(c.type) <= kOutside && pixels < kMostElements &&
         (pixels / SmallTile::kRows + 1) * divide_up(channels / c.groups, SmallTile::kRows) < kMostGridX;
}

}  // namespace

bool is_supported(const Convolution& c) {
  if (c.type != Type::f32 && size_of(c.type) != 2) return false;
  if (c.batches < 0 || std::min({c.inputs, c.outputs, c.groups}) < 1 || c.inputs % c.groups || c.outputs % c.groups ||
      !is_valid(c.y) || !is_valid(c.x) || std::max<int64_t>(c.groups, int64_t(c.y.stride) * c.x.stride) > kMostGridYZ)
    return false;
  const auto most_taps = [](const Axis& a) { return (a.taps + a.stride - 1.0) * std::gcd(a.stride, a.dilation); };
  const double reordered =
      most_taps(c.y) * most_taps(c.x) * (c.inputs / c.groups + 7.0) * (c.outputs / c.groups + 7.0) * c.groups;
  return reordered < kMostElements && fits(c, c.input, c.inputs, c.y.input, c.x.input) &&
         fits(c, c.output, c.outputs, c.y.output(), c.x.output());
}

size_t scratch_bytes(const Convolution& c, Wanted wanted, int multiprocessors) {
  if (!is_supported(c) || (wanted == Wanted::output && is_in_order(c))) return 0;
  if (wanted == Wanted::weights) return weights_plan(c, multiprocessors).cut.parts * weights_work(c).part_bytes();
  const Filter job = filter_of(c, wanted);
  return job.line * job.target.channels * c.groups * size_of(c.type);
}

hipError_t convolve(const Convolution& c, Wanted wanted, const Queue& queue) {
  if (!is_supported(c) || queue.scratch_bytes < scratch_bytes(c, wanted, queue.multiprocessors))
    return hipErrorInvalidValue;
  return with_float_type(c.type, [&](auto zero) {
    return wanted == Wanted::weights ? correlate<decltype(zero)>(c, queue) : filter<decltype(zero)>(c, wanted, queue);
  });
}

}  // namespace tiled
