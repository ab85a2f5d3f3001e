#include <hiprand/hiprand.h>

#include "expect.h"

int main() {
  constexpr size_t count = 4096;
  hiprandGenerator_t gpu, cpu;
  CHECK(hiprandCreateGenerator(&gpu, HIPRAND_RNG_PSEUDO_PHILOX4_32_10));
  CHECK(hiprandCreateGeneratorHost(&cpu, HIPRAND_RNG_PSEUDO_PHILOX4_32_10));
  OnGpu<unsigned> words(count);
  std::vector<unsigned> right(count);
  CHECK(hiprandGenerate(gpu, words.data, count));
  CHECK(hiprandGenerate(cpu, right.data(), count));
  CHECK(hipDeviceSynchronize());
  expect("philox", count, [&, got = words.read()](size_t i) { return got[i] == right[i]; });
  return failures != 0;
}
