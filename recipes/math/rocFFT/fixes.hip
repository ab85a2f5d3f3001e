#include <rocfft/rocfft.h>
#include <unistd.h>

#include <functional>
#include <numeric>

#include "fixes.h"
#include "fourier.h"

using Sizes = std::vector<size_t>;
constexpr auto complex_forward = rocfft_transform_type_complex_forward;
constexpr auto real_forward = rocfft_transform_type_real_forward, real_inverse = rocfft_transform_type_real_inverse;

size_t product(const Sizes& sizes) { return std::reduce(sizes.begin(), sizes.end(), size_t{1}, std::multiplies()); }

// An array of several dimensions. The first varies fastest, and the last is the batch.
struct Layout {
  Sizes sizes, strides;

  Layout(Sizes sizes, Sizes given) : sizes(sizes), strides(given) {
    if (given.empty()) std::exclusive_scan(sizes.begin(), sizes.end(), back_inserter(strides), 1, std::multiplies());
  }

  // Where the element with this number is, counted as in a packed array.
  size_t place(size_t number, const Sizes& in_strides) const {
    size_t result = 0;
    for (size_t d = 0; d < sizes.size(); number /= sizes[d++]) result += number % sizes[d] * in_strides[d];
    return result;
  }
  size_t place(size_t number) const { return place(number, strides); }
  size_t extent() const { return place(product(sizes) - 1) + 1; }
};

// Transforms a packed array along every dimension but the batch.
std::vector<Complex> transform_on_cpu(std::vector<Complex> data, const Sizes& sizes) {
  for (size_t d = 0, stride = 1; d + 1 < sizes.size(); stride *= sizes[d++]) {
    size_t n = sizes[d];
    auto roots = generate<std::complex<double>>(n, [&](size_t i) { return std::polar(1.0, -2 * M_PI * i / n); });
    data = generate<Complex>(data.size(), [&](size_t at) {
      size_t frequency = at / stride % n, first = at - frequency * stride;
      std::complex<double> sum;
      for (size_t i = 0; i < n; i++) sum += std::complex<double>(data[first + i * stride]) * roots[frequency * i % n];
      return Complex(sum);
    });
  }
  return data;
}

// An out-of-place transform. The last size is the batch's, and the last stride its distance. No strides mean packed.
struct Transform {
  rocfft_transform_type type;
  Sizes sizes, signal_strides, spectrum_strides;
};

// The plan is left alive, since it holds tables that later plans share.
void check(const std::string& name, const Transform& transform) {
  auto& [type, sizes, signal_strides, spectrum_strides] = transform;
  bool real = type != complex_forward, inverse = type == real_inverse;
  Sizes half = sizes;
  half[0] = half[0] / 2 + 1;
  Layout packed(sizes, {}), time(sizes, signal_strides), frequency(real ? half : sizes, spectrum_strides);

  auto signal = random_signal(product(sizes));
  if (real)
    for (auto& value : signal) value.imag(0);
  auto spectrum = transform_on_cpu(signal, sizes);
  // Both sides are held as floats, with NaN in the gaps.
  auto spread = [&](const Layout& layout, const std::vector<Complex>& values, size_t parts) {
    std::vector<float> result(layout.extent() * parts, NAN);
    for (size_t i = 0; i < product(layout.sizes); i++)
      std::copy_n(reinterpret_cast<const float*>(&values[layout.place(i, packed.strides)]), parts,
                  &result[layout.place(i) * parts]);
    return result;
  };
  auto input = spread(time, signal, real ? 1 : 2), right = spread(frequency, spectrum, 2);
  Layout &from = inverse ? frequency : time, &to = inverse ? time : frequency;
  size_t dimensions = sizes.size() - 1, points = product(sizes) / sizes.back();
  auto from_type = real ? rocfft_array_type_real : rocfft_array_type_complex_interleaved;
  auto to_type = real ? rocfft_array_type_hermitian_interleaved : rocfft_array_type_complex_interleaved;
  if (inverse) std::swap(input, right), std::swap(from_type, to_type);

  rocfft_plan_description description;
  rocfft_plan plan;
  CHECK(rocfft_plan_description_create(&description));
  CHECK(rocfft_plan_description_set_data_layout(description, from_type, to_type, nullptr, nullptr, dimensions,
                                                from.strides.data(), from.strides.back(), dimensions, to.strides.data(),
                                                to.strides.back()));
  CHECK(rocfft_plan_create(&plan, rocfft_placement_notinplace, type, rocfft_precision_single, dimensions, sizes.data(),
                           sizes.back(), description));
  OnGpu<float> in(input), out(right.size());
  CHECK(rocfft_execute(plan, (void**)&in.data, (void**)&out.data, nullptr));
  double factor = inverse ? points : 1;
  expect(name, right.size(), [&, got = out.read()](size_t i) {
    return std::isnan(right[i]) || std::abs(got[i] - right[i] * factor) < 1e-3 * factor * std::sqrt(points);
  });
}

void both_ways(const std::string& name, Sizes sizes, Sizes signal_strides = {}, Sizes spectrum_strides = {}) {
  check(name + ", forward", {real_forward, sizes, signal_strides, spectrum_strides});
  check(name + ", inverse", {real_inverse, sizes, signal_strides, spectrum_strides});
}

// All three use the kernel for 8 by 8 complex points.
void real_after_complex() {
  check("complex 8x8", {complex_forward, {8, 8, 1}});
  both_ways("real 16x8", {16, 8, 1});
}

// The kernel for 9 by 4 complex points has 18 threads, and transforms its rows with 12.
void idle_threads() { both_ways("real 18x4", {18, 4, 2}); }

void odd_distance() { both_ways("odd distance", {16, 3}, {1, 17}); }
void odd_stride() { both_ways("odd stride", {16, 8, 1}, {1, 17, 136}); }

// The fastest length has no fused kernel, and there is a gap after each plane.
void padded_planes() { both_ways("padded planes", {38, 3, 5, 1}, {1, 38, 120, 600}, {1, 20, 65, 325}); }

// The convolution for this prime does not fit one kernel.
void interleaved_prime() { check("interleaved prime", {complex_forward, {4099, 2}, {2, 1}, {2, 1}}); }

void expect_refusal(const std::string& name, Sizes sizes, rocfft_plan_description description = nullptr) {
  alarm(60);  // a length of 0 was a hang
  rocfft_plan plan;
  expect(name + " is refused", 1, [&](size_t) {
    return rocfft_plan_create(&plan, rocfft_placement_inplace, complex_forward, rocfft_precision_single,
                              sizes.size() - 1, sizes.data(), sizes.back(), description) != rocfft_status_success;
  });
  alarm(0);
}

void empty_transforms() {
  expect_refusal("a batch of 0", {8, 0});
  expect_refusal("a transform with no dimensions", {1});
  expect_refusal("a length of 0", {0, 1});
}

// rocFFT does not implement them.
void offsets() {
  constexpr auto type = rocfft_array_type_complex_interleaved;
  size_t offset = 4;
  rocfft_plan_description description;
  CHECK(rocfft_plan_description_create(&description));
  CHECK(
      rocfft_plan_description_set_data_layout(description, type, type, &offset, &offset, 0, nullptr, 0, 0, nullptr, 0));
  expect_refusal("an offset", {8, 1}, description);
}

int main(int argc, char** argv) {
  CHECK(rocfft_setup());
  return run_cases(argc, argv,
                   {CASE(real_after_complex), CASE(idle_threads), CASE(odd_distance), CASE(odd_stride),
                    CASE(padded_planes), CASE(interleaved_prime), CASE(empty_transforms), CASE(offsets)});
}
