// Reads an attention or a convolution on each line of standard input, runs it and its gradients on the GPU, and
// compares them with the CPU's. Prints "ok" and a hash of the results, or what is wrong. test_gemm_fused.py has the
// fields.
#include <cfloat>
#include <iostream>
#include <numeric>

#include "array.hpp"
#include "attention/attention.hpp"
#include "convolution/convolution.hpp"

namespace {

// "holes" hides a third of the keys, and all of them from every seventh query. "lowest" does so with a finite number.
double mask_value(const std::string& kind, Type type, int query, std::mt19937& random) {
  if (kind == "terms") return 3 * random_value(type, random);
  const double hidden = kind == "holes" ? -INFINITY : type == Type::f16 ? -65504 : -FLT_MAX;
  return query % 7 == 3 || random() % 3 == 0 ? hidden : 0;
}

size_t attention(std::istream& line) {
  tiled::Attention a{};
  std::string mask_kind, mask_order, order;
  int padding;
  bool shared_mask;
  line >> a.type >> a.batches >> a.heads >> a.key_heads >> a.queries >> a.keys >> a.width >> a.value_width >> a.scale >>
      a.causal >> mask_kind >> mask_order >> shared_mask >> order >> padding;
  if (!line) throw std::string("a line that cannot be read");
  const auto of_queries = [&](int width) {
    return Array(a.type, {a.batches, a.heads, a.queries, width}, order, padding);
  };
  const auto of_keys = [&](int width) {
    return Array(a.type, {a.batches, a.key_heads, a.keys, width}, order, padding);
  };
  Array q = of_queries(a.width), k = of_keys(a.width), v = of_keys(a.value_width), out = of_queries(a.value_width);
  Array dq = of_queries(a.width), dk = of_keys(a.width), dv = of_keys(a.value_width), dout = of_queries(a.value_width);
  Array mask(a.type, {a.batches, shared_mask ? 1 : a.heads, a.queries, a.keys}, mask_order, padding);
  Array statistics(Type::f32, {a.batches, a.heads, a.queries, 2});

  std::mt19937 random(a.queries + a.keys);
  for (Array* each : {&q, &k, &v, &dout}) each->fill([&](const Index&) { return random_value(a.type, random); });
  if (mask_kind != "none") {
    mask.fill([&](const Index& i) { return mask_value(mask_kind, a.type, i[2], random); });
    a.mask = mask.on_gpu();
    if (shared_mask) a.mask.strides[1] = 0;
  }
  a.q = q.on_gpu(), a.k = k.on_gpu(), a.v = v.on_gpu(), a.out = out.on_gpu();
  a.statistics = static_cast<float*>(statistics.on_gpu().data);
  const Scratch scratch(tiled::scratch_bytes(a), 1);
  CHECK(tiled::attend(a, scratch.queue));
  CHECK(tiled::attend_backward(a, {dout.on_gpu(), dq.on_gpu(), dk.on_gpu(), dv.on_gpu()}, scratch.queue));

  const auto dot = [](const double& x, const double& y, int width) {
    return std::inner_product(&x, &x + width, &y, 0.0);
  };
  const auto add = [](double& to, double factor, const double& from, int width) {
    for (int i = 0; i < width; i++) (&to)[i] += factor * (&from)[i];
  };
  out.for_each([&](const Index& query) {
    if (query[3]) return;
    const auto key = [&](int j) { return Index{query[0], query[1] / (a.heads / a.key_heads), j, 0}; };
    const int keys = a.causal ? std::min(a.keys, query[2] + 1) : a.keys;
    std::vector<double> weights(keys);
    double highest = -INFINITY, total = 0;
    for (int j = 0; j < keys; j++) {
      weights[j] =
          a.scale * dot(q[query], k[key(j)], a.width) + mask[{query[0], shared_mask ? 0 : query[1], query[2], j}];
      highest = std::max(highest, weights[j]);
    }
    if (highest == -INFINITY) return;
    for (double& weight : weights) total += weight = std::exp(weight - highest);
    for (int j = 0; j < keys; j++) add(out[query], weights[j] /= total, v[key(j)], a.value_width);
    const double mean = dot(out[query], dout[query], a.value_width);
    for (int j = 0; j < keys; j++) {
      const double slope = a.scale * weights[j] * (dot(dout[query], v[key(j)], a.value_width) - mean);
      add(dq[query], slope, k[key(j)], a.width), add(dk[key(j)], slope, q[query], a.width);
      add(dv[key(j)], weights[j], dout[query], a.value_width);
    }
  });

  // Weights, their gradients and the results are each rounded to the type. A score beside -65504 has 8 bits left in
  // f32.
  const double error = a.type == Type::f16 && mask_kind == "lowest" ? 0x1p-6 : 3 * rounding(a.type) + 2e-5;
  const auto compare = [&](Array& array, const char* name) {
    return array.compare(name, [slack = error * std::max(array.largest(), 0.25)](const Index&) { return slack; });
  };
  size_t hash = compare(out, "out");
  hash += compare(dv, "dv"), hash += compare(dq, "dq"), hash += compare(dk, "dk");
  return hash;
}

size_t convolution(std::istream& line) {
  tiled::Convolution c{};
  std::string order, weights_order;
  int padding, multiprocessors;
  bool has_bias;
  line >> c.type >> c.batches >> c.inputs >> c.outputs >> c.groups;
  for (tiled::Axis* axis : {&c.y, &c.x})
    line >> axis->input >> axis->taps >> axis->stride >> axis->padding >> axis->dilation;
  line >> has_bias >> order >> weights_order >> padding >> multiprocessors;
  if (!line) throw std::string("a line that cannot be read");
  const int inputs = c.inputs / c.groups, outputs = c.outputs / c.groups;
  const Index in_sizes{c.batches, c.inputs, c.y.input, c.x.input},
      out_sizes{c.batches, c.outputs, c.y.output(), c.x.output()};
  Array in(c.type, in_sizes, order, padding), din(c.type, in_sizes, order, padding);
  Array out(c.type, out_sizes, order, padding), dout(c.type, out_sizes, order, padding);
  const Index weights_sizes{c.outputs, inputs, c.y.taps, c.x.taps};
  Array weights(c.type, weights_sizes, weights_order), dweights(c.type, weights_sizes, weights_order);
  Array bias(c.type, {1, 1, 1, c.outputs});

  std::mt19937 random(c.inputs + c.outputs);
  for (Array* each : {&in, &weights, &dout}) each->fill([&](const Index&) { return random_value(c.type, random); });
  if (has_bias) bias.fill([&](const Index&) { return random_value(c.type, random); }), c.bias = bias.on_gpu().data;
  const auto run = [&](tiled::Wanted wanted, Array& input, Array& filter, Array& output) {
    c.input = input.on_gpu(), c.weights = filter.on_gpu(), c.output = output.on_gpu();
    const Scratch scratch(tiled::scratch_bytes(c, wanted, multiprocessors), multiprocessors);
    CHECK(tiled::convolve(c, wanted, scratch.queue));
    CHECK(hipDeviceSynchronize());
  };
  run(tiled::Wanted::output, in, weights, out);
  run(tiled::Wanted::input, din, weights, dout);
  run(tiled::Wanted::weights, in, dweights, dout);

  out.for_each([&](const Index& o) {
    double &sum = out[o] = bias[{0, 0, 0, o[1]}], slope = dout[o];
    for (int r = 0; r < c.y.taps; r++)
      for (int s = 0; s < c.x.taps; s++) {
        const int y = o[2] * c.y.stride - c.y.padding + r * c.y.dilation,
                  x = o[3] * c.x.stride - c.x.padding + s * c.x.dilation;
        if (y < 0 || y >= c.y.input || x < 0 || x >= c.x.input) continue;
        for (int channel = 0; channel < inputs; channel++) {
          const Index i{o[0], o[1] / outputs * inputs + channel, y, x}, w{o[1], channel, r, s};
          sum += in[i] * weights[w], din[i] += slope * weights[w], dweights[w] += slope * in[i];
        }
      }
  });

  // Half a unit of the type, and the rounding of f32 sums.
  const auto compare = [&](Array& array, const char* name) {
    const double of_sums = 4e-6 * array.largest() + 1e-7;
    return array.compare(name, [&](const Index& i) { return rounding(c.type) * std::abs(array[i]) + of_sums; });
  };
  size_t hash = compare(out, "out");
  hash += compare(din, "din"), hash += compare(dweights, "dweights");
  return hash;
}

}  // namespace

int main() {
  CHECK(hipSetDeviceFlags(hipDeviceScheduleBlockingSync));
  for (std::string text, kind; std::getline(std::cin, text);) try {
      std::istringstream line(text);
      line >> kind;
      const size_t hash = kind == "attention" ? attention(line) : convolution(line);
      std::cout << "ok " << hash << std::endl;
    } catch (const std::string& wrong) {
      std::cout << wrong << std::endl;
    }
}
