// What rocRAND 6.4's Sobol generators get wrong without our patches. The first argument names one case.
#include <rocrand/rocrand.h>
#include <rocrand/rocrand_scrambled_sobol64.h>

#include "expect.h"

using Long = unsigned long long;

int generate(rocrand_generator generator, unsigned* out, size_t count) {
  return rocrand_generate(generator, out, count);
}
int generate(rocrand_generator generator, Long* out, size_t count) {
  return rocrand_generate_long_long(generator, out, count);
}

// By definition: the direction vectors that the Gray code of n selects.
template <class Word>
Word point(const Word* vectors, Word n) {
  Word sum = 0;
  for (Word gray = n ^ n >> 1; gray; gray >>= 1, vectors++)
    if (gray & 1) sum ^= *vectors;
  return sum;
}

template <class Word>
std::pair<const Word*, Word> vectors_and_scramble(bool is_scrambled) {
  const Word *vectors, *constants;
  if constexpr (sizeof(Word) == 4) {
    CHECK(rocrand_get_direction_vectors32(&vectors, is_scrambled ? ROCRAND_SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6
                                                                 : ROCRAND_DIRECTION_VECTORS_32_JOEKUO6));
    CHECK(rocrand_get_scramble_constants32(&constants));
  } else {
    CHECK(rocrand_get_direction_vectors64(&vectors, is_scrambled ? ROCRAND_SCRAMBLED_DIRECTION_VECTORS_64_JOEKUO6
                                                                 : ROCRAND_DIRECTION_VECTORS_64_JOEKUO6));
    CHECK(rocrand_get_scramble_constants64(&constants));
  }
  return {vectors, is_scrambled ? constants[0] : 0};
}

// With two dimensions each thread makes two points, and so also leaps. The first dimension is compared.
template <class Word>
void compare(const std::string& name, rocrand_rng_type type, Word offset) {
  constexpr size_t count = 512;
  auto [vectors, scramble] = vectors_and_scramble<Word>(type == ROCRAND_RNG_QUASI_SCRAMBLED_SOBOL32 ||
                                                        type == ROCRAND_RNG_QUASI_SCRAMBLED_SOBOL64);
  for (bool is_on_gpu : {true, false}) {
    rocrand_generator generator;
    CHECK((is_on_gpu ? rocrand_create_generator : rocrand_create_generator_host_blocking)(&generator, type));
    CHECK(rocrand_set_quasi_random_generator_dimensions(generator, 2));
    CHECK(rocrand_set_offset(generator, offset));
    OnGpu<Word> on_gpu(2 * count);
    std::vector<Word> got(2 * count);
    CHECK(generate(generator, is_on_gpu ? on_gpu.data : got.data(), 2 * count));
    if (is_on_gpu) got = on_gpu.read();
    expect(name + (is_on_gpu ? "" : " on the host"), count,
           [&](size_t i) { return got[i] == (point<Word>(vectors, offset + i) ^ scramble); });
    CHECK(rocrand_destroy_generator(generator));
  }
}

void large_offset() { compare<Long>("large offset", ROCRAND_RNG_QUASI_SOBOL64, (5ull << 32) - 100); }

void large_offset_in_the_header() {
  auto [vectors, scramble] = vectors_and_scramble<Long>(true);
  const Long offset = 5ull << 32;
  rocrand_state_sobol64 plain;
  rocrand_state_scrambled_sobol64 scrambled;
  rocrand_init(vectors, offset, &plain);
  rocrand_init(vectors, scramble, offset, &scrambled);
  expect("large offset in the header", 4, [&](size_t i) {
    Long right = point(vectors, offset + i);
    return rocrand(&plain) == right && rocrand(&scrambled) == (right ^ scramble);
  });
}

void end_of_the_sequence() {
  compare<unsigned>("end of 32 bits", ROCRAND_RNG_QUASI_SOBOL32, -100);
  compare<Long>("end of 64 bits", ROCRAND_RNG_QUASI_SOBOL64, -100);
}

void scrambled() {
  compare<unsigned>("scrambled 32 bits", ROCRAND_RNG_QUASI_SCRAMBLED_SOBOL32, 0);
  compare<Long>("scrambled 64 bits", ROCRAND_RNG_QUASI_SCRAMBLED_SOBOL64, 5ull << 32);
}

// The exit status matters too: the library freed its tables at exit.
void resets() {
  for (const char* name : {"before a reset", "after a reset"}) {
    compare<unsigned>(name, ROCRAND_RNG_QUASI_SOBOL32, 0);
    CHECK(hipDeviceReset());
  }
}

void each_gpu() {
  int devices;
  CHECK(hipGetDeviceCount(&devices));
  for (int device = 0; device < devices; device++) {
    CHECK(hipSetDevice(device));
    compare<unsigned>("GPU " + std::to_string(device), ROCRAND_RNG_QUASI_SOBOL32, 0);
  }
}

int main(int, char** arguments) {
  return run_cases(arguments[1], {CASE(large_offset), CASE(large_offset_in_the_header), CASE(end_of_the_sequence),
                                  CASE(scrambled), CASE(resets), CASE(each_gpu)});
}
