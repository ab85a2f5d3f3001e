// rocRAND's generators on the GPU, against its own generators on the CPU.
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

int main() {
  compare("philox", ROCRAND_RNG_PSEUDO_PHILOX4_32_10);
  compare("threefry", ROCRAND_RNG_PSEUDO_THREEFRY4_32_20);
  compare("mrg", ROCRAND_RNG_PSEUDO_MRG32K3A);
  compare("mtgp", ROCRAND_RNG_PSEUDO_MTGP32);
  compare("sobol", ROCRAND_RNG_QUASI_SOBOL32);
  return failures != 0;
}
