// Reads one product on each line of standard input, runs it on the GPU, and compares it with the CPU's.
// Prints "ok" and a hash of the result, or what is wrong. The fields are those of Product in tests/gemm_programs.py.
#include "products.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iostream>
#include <random>
#include <sstream>
#include <string>
#include <vector>

namespace {

// A batch of matrices. Every element that belongs to none of them is a NaN, or -1.
struct Batch {
  Type type;
  int64_t rows, columns, count, ld, stride;
  std::vector<char> bytes;

  Batch(Type type, int64_t rows, int64_t columns, int64_t count, int64_t padding, int64_t gap)
      : type(type),
        rows(rows),
        columns(columns),
        count(count),
        ld(std::max<int64_t>(rows, 1) + padding),
        stride(ld * columns + gap) {
    if (rows && columns) bytes.assign(place(count - 1, rows - 1, columns - 1) + size_of(type), -1);
  }

  size_t place(int64_t batch, int64_t row, int64_t column) const {
    return (batch * stride + column * ld + row) * size_of(type);
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (int64_t batch = 0; batch < count; batch++)
      for (int64_t column = 0; column < columns; column++)
        for (int64_t row = 0; row < rows; row++) visit(batch, row, column);
  }

  double get(int64_t batch, int64_t row, int64_t column) const {
    return decode(type, &bytes[place(batch, row, column)]);
  }

  void fill(std::mt19937& random) {
    for_each([&](int64_t batch, int64_t row, int64_t column) {
      encode(type, random_value(type, random), &bytes[place(batch, row, column)]);
    });
  }

  // One matrix's rows, or columns, one after another.
  std::vector<double> lines(int64_t batch, bool of_columns) const {
    std::vector<double> values(rows * columns);
    for (int64_t column = 0; column < columns; column++)
      for (int64_t row = 0; row < rows; row++)
        values[of_columns ? column * rows + row : row * columns + column] = get(batch, row, column);
    return values;
  }
};

// A copy on the GPU. A pointer array lists the matrices backwards, and so differs from any stride.
struct DeviceBatch {
  Buffer elements, pointers;
  tiled::Matrix matrix;

  static std::vector<char*> addresses(const Batch& batch, char* first) {
    std::vector<char*> all;
    for (int64_t i = batch.count; i--;) all.push_back(first + batch.place(i, 0, 0));
    return all;
  }

  DeviceBatch(const Batch& batch, bool pointer_array)
      : elements(batch.bytes.data(), batch.bytes.size()),
        pointers(addresses(batch, elements.data).data(), pointer_array ? batch.count * sizeof(char*) : 0),
        matrix{pointer_array ? pointers.data : elements.data, pointer_array, 0, batch.ld, batch.stride} {}
};

// What is wrong with D, if anything. It may be off by the rounding of its sums, and by half a unit of its own type.
std::string compare(const tiled::Product& p, const Batch& a, const Batch& b, const Batch& c, const Batch& d) {
  const double of_sums = 2 * rounding(size_of(p.output) == 2 ? Type::f32 : p.output);
  const double subnormal = p.output == Type::f16 ? 0x1p-25 : 0;
  const int64_t k = p.alpha ? p.k : 0;
  std::vector<char> others = d.bytes;
  for (int64_t batch = 0; batch < p.batches; batch++) {
    const std::vector<double> rows = a.lines(batch, p.transpose_a), columns = b.lines(batch, !p.transpose_b);
    for (int64_t j = 0; j < p.n; j++)
      for (int64_t i = 0; i < p.m; i++) {
        double sum = 0, size = 0;
#pragma clang loop vectorize(enable)
        for (int64_t l = 0; l < k; l++) {
          const double term = rows[i * k + l] * columns[j * k + l];
          sum += term, size += std::abs(term);
        }
        const double old = p.beta ? p.beta * c.get(batch, i, j) : 0, wanted = p.alpha * sum + old;
        const double slack = of_sums * (4 + std::sqrt(k)) * (std::abs(p.alpha) * size + std::abs(old));
        const double got = d.get(batch, i, j);
        if (!(std::abs(got - wanted) <= slack + rounding(p.output) * std::abs(wanted) + subnormal))
          return (std::ostringstream() << "batch " << batch << ", row " << i << ", column " << j << " is " << got
                                       << ", not " << wanted)
              .str();
        std::memset(&others[d.place(batch, i, j)], -1, size_of(d.type));
      }
  }
  return std::all_of(others.begin(), others.end(), [](char byte) { return byte == -1; }) ? "" : "a write outside D";
}

std::string run(std::istream&& line) {
  Call call{};
  tiled::Product& p = call.product;
  std::string layout;
  int64_t padding[4], gap, overrun;
  bool pointer_arrays, d_apart;
  line >> p.input >> p.output >> layout >> p.m >> p.n >> p.k >> p.batches >> p.alpha >> p.beta >> padding[0] >>
      padding[1] >> padding[2] >> padding[3] >> gap >> pointer_arrays >> d_apart >> call.multiprocessors >>
      call.scalars_on_device >> call.half_scalars >> overrun >> call.most_scratch;
  if (!line) return "a line that cannot be read";
  p.transpose_a = layout[0] == 'T', p.transpose_b = layout[1] == 'T';

  Batch a(p.input, p.transpose_a ? p.k : p.m, p.transpose_a ? p.m : p.k, p.batches, padding[0], gap);
  Batch b(p.input, p.transpose_b ? p.n : p.k, p.transpose_b ? p.k : p.n, p.batches, padding[1], gap);
  Batch c(p.output, p.m, p.n, p.batches, padding[2], gap),
      d(p.output, p.m, p.n, p.batches, padding[d_apart ? 3 : 2], gap);
  // What must not be read stays NaN.
  std::mt19937 random(p.m + p.n + p.k);
  if (p.alpha) a.fill(random), b.fill(random);
  if (p.beta) c.fill(random);

  const DeviceBatch on_a(a, pointer_arrays), on_b(b, pointer_arrays), on_c(c, pointer_arrays);
  const DeviceBatch on_d(d_apart ? d : c, pointer_arrays);
  p.a = on_a.matrix, p.b = on_b.matrix, p.c = d_apart ? on_c.matrix : on_d.matrix, p.d = on_d.matrix;
  p.a.offset = overrun;
  multiply(call);
  CHECK(hipMemcpy(d.bytes.data(), on_d.elements.data, d.bytes.size(), hipMemcpyDeviceToHost));

  const std::string wrong = compare(p, a, b, c, d);
  if (!wrong.empty()) return wrong;
  return "ok " + std::to_string(std::hash<std::string_view>()({d.bytes.data(), d.bytes.size()}));
}

}  // namespace

int main() {
  CHECK(hipSetDeviceFlags(hipDeviceScheduleBlockingSync));
  for (std::string line; std::getline(std::cin, line);) std::cout << run(std::istringstream(line)) << std::endl;
}
