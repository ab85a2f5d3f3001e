// rocRAND's generators on the GPU, against its own generators on the CPU, and against Philox's published numbers.
#include <rocrand/rocrand.h>

#include <cmath>

#include "expect.h"

void compare(const std::string& name, rocrand_rng_type type) {
  constexpr size_t count = 4096;
  rocrand_generator gpu, cpu;
  CHECK(rocrand_create_generator(&gpu, type));
  CHECK(rocrand_create_generator_host_blocking(&cpu, type));

  OnGpu<unsigned> words(count);
  std::vector<unsigned> right_words(count);
  CHECK(rocrand_generate(gpu, words.data, count));
  CHECK(rocrand_generate(cpu, right_words.data(), count));
  expect(name, count, [&, got = words.read()](size_t i) { return got[i] == right_words[i]; });

  OnGpu<double> normal(count);
  std::vector<double> right_normal(count);
  CHECK(rocrand_generate_normal_double(gpu, normal.data, count, 1, 2));
  CHECK(rocrand_generate_normal_double(cpu, right_normal.data(), count, 1, 2));
  expect(name + " normal", count,
         [&, got = normal.read()](size_t i) { return std::abs(got[i] - right_normal[i]) < 1e-6; });
}

// Both sides of `compare` share their source, so a mistake there shows only here. The numbers are Random123's.
void known_answer() {
  const unsigned right[] = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8};
  rocrand_generator gpu;
  OnGpu<unsigned> words(4);
  CHECK(rocrand_create_generator(&gpu, ROCRAND_RNG_PSEUDO_PHILOX4_32_10));
  CHECK(rocrand_set_seed(gpu, 0));
  CHECK(rocrand_generate(gpu, words.data, 4));
  expect("known answer", 4, [&, got = words.read()](size_t i) { return got[i] == right[i]; });
}

// So that a wrong distribution shows too. The bounds are over five standard errors wide.
void moments() {
  constexpr size_t count = 1 << 15;
  rocrand_generator gpu;
  OnGpu<float> values(count);
  auto has = [&](double mean, double variance) {
    double sum = 0, squares = 0;
    for (double value : values.read()) sum += value - mean, squares += (value - mean) * (value - mean);
    return std::abs(sum / count) < 0.03 * std::sqrt(variance) && std::abs(squares / count / variance - 1) < 0.05;
  };
  CHECK(rocrand_create_generator(&gpu, ROCRAND_RNG_PSEUDO_PHILOX4_32_10));
  CHECK(rocrand_generate_uniform(gpu, values.data, count));
  expect("uniform moments", 1, [&](size_t) { return has(0.5, 1 / 12.0); });
  CHECK(rocrand_generate_normal(gpu, values.data, count, 3, 2));
  expect("normal moments", 1, [&](size_t) { return has(3, 4); });
}

int main() {
  known_answer();
  moments();
  compare("philox", ROCRAND_RNG_PSEUDO_PHILOX4_32_10);
  compare("threefry", ROCRAND_RNG_PSEUDO_THREEFRY4_32_20);
  compare("mrg", ROCRAND_RNG_PSEUDO_MRG32K3A);
  compare("mtgp", ROCRAND_RNG_PSEUDO_MTGP32);
  compare("sobol", ROCRAND_RNG_QUASI_SOBOL32);
  return failures != 0;
}
