// An image seen as a matrix of pixels by patch elements. A patch lists its taps one after another, and each tap's
// channels, padded with zeros to whole vectors.
#pragma once

#include <climits>

#include "../core/loader.hpp"
#include "../core/sums.hpp"
#include "../core/window.hpp"

namespace tiled {

// Divides numbers below 2^31 with one multiplication.
struct Divisor {
  unsigned value, multiplier = 0, shift = 0;

  constexpr explicit Divisor(unsigned value) : value(value) {
    while (1u << shift < value) shift++;
    multiplier = (((uint64_t(1) << shift) - value) << 32) / value + 1;
  }
  // Leaves the quotient in `number`, and returns the remainder.
  TILED_INLINE unsigned take(unsigned& number) const {
    const unsigned whole = number;
    number = (__umulhi(whole, multiplier) + whole) >> shift;
    return whole - number * value;
  }
};

// Distances are in bytes. A sum of them may wrap around on its way.
struct Image {
  void* data;
  unsigned batch, channel, row, column;  // strides
  int channels, height, width;           // the channels are one group's
  Divisor padded_channels;

  template <class T>
  TILED_INLINE Global<T>* at(unsigned offset) const {
    return (Global<T>*)((Global<char>*)data + offset);
  }
};

// The pixels of a whole batch, numbered row by row.
struct Pixels {
  int count;
  Divisor height, width;
};

// Along one axis, tap t of pixel p lies at p * scale + start + t * step.
struct Walk {
  int taps, scale, start, step;
};

// A pixel or a patch element. The sum of one of each is a place in the image.
struct Spot {
  unsigned offset;
  int y, x;
  int channels;  // that a patch element's tap has from it on
};

constexpr int kNowhere = INT_MIN / 2;  // as a y, which no other brings into the image

struct Patches {
  const Image& image;
  const Pixels& pixels;
  Walk y, x;
  Divisor taps_x;
  int group;

  TILED_INLINE int size() const { return y.taps * x.taps * image.padded_channels.value; }

  TILED_INLINE Spot pixel(unsigned index) const {
    const bool exists = index < pixels.count;
    const int column = pixels.width.take(index) * x.scale, row = pixels.height.take(index) * y.scale;
    return {index * image.batch + row * image.row + column * image.column, exists ? row : kNowhere, column, 0};
  }

  TILED_INLINE Spot element(unsigned index) const {
    const int channel = image.padded_channels.take(index), column = x.start + taps_x.take(index) * x.step;
    const int row = y.start + index * y.step;
    return {(group * image.channels + channel) * image.channel + row * image.row + column * image.column,
            index < y.taps ? row : kNowhere, column, image.channels - channel};
  }

  TILED_INLINE unsigned offset(const Spot& a, const Spot& b) const {
    return unsigned(a.y + b.y) < image.height && unsigned(a.x + b.x) < image.width ? a.offset + b.offset : kOutside;
  }
};

// Loads panels whose rows are pixels and whose k runs along the patch, or with PixelsAreRows false the reverse.
// A vector is a pixel's neighbouring channels, which lie together only with ChannelsLast.
template <class T, class Panel, bool PixelsAreRows, bool ChannelsLast>
class PatchLoader {
  using Share = PanelShare<T, Panel, PixelsAreRows, !ChannelsLast>;
  static constexpr int kWidth = Share::kWidth;

  const Patches patches;
  const int first_k;
  Spot rows[Share::kRowPasses];
  Share share;
  // Gathered elements stay apart until they are stored, since packing them would wait for their loads.
  Bits<T> gathered[Share::kRowPasses][Share::kVectors][kWidth];

  TILED_INLINE void pack(int r, int v) {
    Vec<Bits<T>, kWidth> elements;
#pragma unroll
    for (int i = 0; i < kWidth; i++) elements[i] = gathered[r][v][i];
    share.vectors[r][v] = __builtin_bit_cast(typename Share::Vector, elements);
  }

  template <bool IsPadded>
  TILED_INLINE void fetch_all(int k) {
    const Window window((const Global<void>*)patches.image.data, kOutside);
#pragma unroll
    for (int v = 0; v < Share::kVectors; v++) {
      const Spot along = PixelsAreRows ? patches.element(k + Share::k(v)) : patches.pixel(k + Share::k(v));
#pragma unroll
      for (int r = 0; r < Share::kRowPasses; r++) {
        const unsigned offset = patches.offset(rows[r], along);
        if constexpr (ChannelsLast && !IsPadded) {
          share.vectors[r][v] = window.read<typename Share::Vector>(offset);
        } else {
          const int channels = PixelsAreRows ? along.channels : opaque(rows[r].channels);
#pragma unroll
          for (int i = 0; i < kWidth; i++)
            gathered[r][v][i] =
                window.read<Bits<T>>(IsPadded && i >= channels ? kOutside : offset, i * patches.image.channel);
          if (ChannelsLast) pack(r, v);
        }
      }
    }
  }

 public:
  TILED_INLINE PatchLoader(const Patches& patches, int first_row, int first_k = 0)
      : patches(patches), first_k(first_k) {
#pragma unroll
    for (int r = 0; r < Share::kRowPasses; r++) {
      const int row = first_row + Share::row(r);
      rows[r] = PixelsAreRows ? patches.pixel(row) : patches.element(row);
    }
  }

  TILED_INLINE void fetch_unchecked(int k) {
    if (patches.image.channels == patches.image.padded_channels.value)
      fetch_all<false>(first_k + k);
    else
      fetch_all<true>(first_k + k);
  }

  // A panel can end early only where the patch or the pixels do, and all beyond them reads as zeros.
  TILED_INLINE void fetch(int k, int /*depth*/) { fetch_unchecked(k); }

  TILED_INLINE void store(Panel& panel) {
    if constexpr (!ChannelsLast) {
#pragma unroll
      for (int r = 0; r < Share::kRowPasses; r++)
#pragma unroll
        for (int v = 0; v < Share::kVectors; v++) pack(r, v);
    }
    share.store(panel);
  }
};

// An RDNA processor has registers for three workgroups only if they gather nothing and have one PatchLoader.
template <bool IsFrugal>
constexpr int kConvolutionWaves = IsFrugal || kGcn || kNvidia ? kLeastWaves : kFewestWaves;

}  // namespace tiled
