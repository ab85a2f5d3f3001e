// Times the tiled kernels without rocBLAS or PyTorch. work.py has the fields of each kind of work.
#include <string>
#include <tiled/attention/attention.hpp>
#include <tiled/convolution/convolution.hpp>
#include <tiled/gemm/gemm.hpp>
#include <vector>

#include "timing.hpp"

namespace {

using tiled::Type;

// Frees what it has handed out.
class Memory {
  std::vector<void*> blocks;

 public:
  void* take(size_t bytes) { return blocks.emplace_back(random_memory(bytes)); }
  tiled::Queue queue(int multiprocessors, size_t bytes) {
    return {nullptr, multiprocessors, bytes ? take(bytes) : nullptr, bytes};
  }
  tiled::Tensor tensor(Type type, int64_t a, int64_t b, int64_t c, int64_t d, bool channels_last = false) {
    void* const data = take(a * b * c * d * size_of(type));
    if (channels_last) return {data, {b * c * d, 1, d * b, b}};
    return {data, {b * c * d, c * d, d, 1}};
  }
  ~Memory() {
    for (void* block : blocks) check(hipFree(block));
  }
};

float product(std::istream& words, Type type, int multiprocessors, Memory& memory) {
  tiled::Product p{type, type == Type::i8 ? Type::i32 : type};
  char op_a, op_b;
  words >> op_a >> op_b >> p.m >> p.n >> p.k >> p.batches;
  p.transpose_a = op_a == 'T', p.transpose_b = op_b == 'T', p.alpha = 1;
  const auto matrix = [&](Type of, int64_t rows, int64_t columns, bool transpose) {
    return tiled::Matrix{memory.tensor(of, 1, p.batches, columns, rows).data, false, 0, transpose ? columns : rows,
                         rows * columns};
  };
  p.a = matrix(type, p.m, p.k, p.transpose_a), p.b = matrix(type, p.k, p.n, p.transpose_b),
  p.d = matrix(p.output, p.m, p.n, false);
  const tiled::Queue queue = memory.queue(multiprocessors, scratch_bytes(p, multiprocessors));
  return milliseconds([&] { check(multiply(p, queue)); });
}

float attention(std::istream& words, Type type, int multiprocessors, Memory& memory) {
  tiled::Attention a{type};
  std::string mask;
  words >> a.batches >> a.heads >> a.queries >> a.width >> mask;
  a.key_heads = a.heads, a.keys = a.queries, a.value_width = a.width, a.scale = 0.125, a.causal = mask == "causal";
  for (tiled::Tensor* each : {&a.q, &a.k, &a.v, &a.out})
    *each = memory.tensor(type, a.batches, a.heads, a.queries, a.width);
  return milliseconds([&] { check(attend(a, {nullptr, multiprocessors})); });
}

float convolution(std::istream& words, Type type, int multiprocessors, Memory& memory) {
  tiled::Convolution c{type};
  std::string format, name;
  words >> c.batches >> c.inputs >> c.outputs >> c.x.input >> c.x.taps >> c.x.stride >> format >> name;
  c.x.padding = c.x.taps / 2, c.y = c.x, c.groups = 1;
  const auto square = [&](int a, int b, int side) { return memory.tensor(type, a, b, side, side, format == "NHWC"); };
  c.input = square(c.batches, c.inputs, c.x.input), c.output = square(c.batches, c.outputs, c.x.output());
  c.weights = square(c.outputs, c.inputs, c.x.taps);
  const auto wanted = name == "output"  ? tiled::Wanted::output
                      : name == "input" ? tiled::Wanted::input
                                        : tiled::Wanted::weights;
  const tiled::Queue queue = memory.queue(multiprocessors, scratch_bytes(c, wanted, multiprocessors));
  return milliseconds([&] { check(convolve(c, wanted, queue)); });
}

}  // namespace

float time_work(std::istream& words, int multiprocessors) {
  std::string kind, name;
  words >> kind >> name;
  const Type type = name == "f16"    ? Type::f16
                    : name == "bf16" ? Type::bf16
                    : name == "f64"  ? Type::f64
                    : name == "i8"   ? Type::i8
                                     : Type::f32;
  Memory memory;
  return (kind == "product"     ? product
          : kind == "attention" ? attention
                                : convolution)(words, type, multiprocessors, memory);
}
