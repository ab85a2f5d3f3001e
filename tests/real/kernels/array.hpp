// Four-dimensional arrays for the tests of attention and convolutions.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <sstream>
#include <vector>

#include "values.hpp"

using Index = std::array<int, 4>;

// Exact values on the CPU, and where they lie in a buffer on the GPU. All else in the buffer is NaN.
class Array {
  Type type;
  Index sizes;
  int64_t strides[4];
  std::vector<char> bytes;
  std::vector<double> values;
  std::optional<Buffer> buffer;

  char* place(std::vector<char>& in, const Index& i) const {
    return &in[(i[0] * strides[0] + i[1] * strides[1] + i[2] * strides[2] + i[3] * strides[3]) * size_of(type)];
  }

 public:
  // `order` lists the dimensions from the outermost in, and `padding` elements follow each line of the innermost.
  Array(Type type, Index sizes, std::string_view order = "0123", int padding = 0)
      : type(type), sizes(sizes), values(size_t(sizes[0]) * sizes[1] * sizes[2] * sizes[3]) {
    int64_t stride = 1, span = 1;
    for (int i = 3; i >= 0; i--) {
      const int dimension = order[i] - '0';
      strides[dimension] = stride, span += (sizes[dimension] - 1) * stride;
      stride = stride * sizes[dimension] + (i == 3 ? padding : 0);
    }
    if (!values.empty()) bytes.assign(span * size_of(type), -1);
  }

  double& operator[](const Index& i) {
    return values[((size_t(i[0]) * sizes[1] + i[1]) * sizes[2] + i[2]) * sizes[3] + i[3]];
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (int a = 0; a < sizes[0]; a++)
      for (int b = 0; b < sizes[1]; b++)
        for (int c = 0; c < sizes[2]; c++)
          for (int d = 0; d < sizes[3]; d++) visit(Index{a, b, c, d});
  }

  template <class Value>
  void fill(Value value) {
    for_each([&](const Index& i) {
      encode(type, value(i), place(bytes, i));
      (*this)[i] = decode(type, place(bytes, i));
    });
  }

  tiled::Tensor on_gpu() {
    if (!buffer) buffer.emplace(bytes.data(), bytes.size());
    return {buffer->data, {strides[0], strides[1], strides[2], strides[3]}};
  }

  double largest() const {
    double most = 0;
    for (const double value : values) most = std::max(most, std::abs(value));
    return most;
  }

  // Throws unless the GPU's values are within `slack(index)` of these. Returns a hash of them.
  template <class Slack>
  size_t compare(const char* name, Slack slack) {
    std::vector<char> got = bytes;
    if (!got.empty()) CHECK(hipMemcpy(got.data(), buffer->data, got.size(), hipMemcpyDeviceToHost));
    const size_t hash = std::hash<std::string_view>()({got.data(), got.size()});
    for_each([&](const Index& i) {
      const double value = decode(type, place(got, i));
      if (!(std::abs(value - (*this)[i]) <= slack(i)))
        throw(std::ostringstream() << name << "[" << i[0] << ", " << i[1] << ", " << i[2] << ", " << i[3] << "] is "
                                   << value << ", not " << (*this)[i])
            .str();
      std::memset(place(got, i), -1, size_of(type));
    });
    if (got != bytes) throw std::string("a write outside ") + name;
    return hash;
  }
};

// Scratch memory of exactly that size, which nothing has written.
struct Scratch {
  tiled::Queue queue;

  Scratch(size_t bytes, int multiprocessors) : queue{nullptr, multiprocessors, nullptr, bytes} {
    CHECK(hipMalloc(&queue.scratch, bytes));
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() { CHECK(hipFree(queue.scratch)); }
};
