// Runs OpenMP's `target` constructs on the GPU, and compares with the CPU.
#include <math.h>
#include <omp.h>

#include "compare.h"

enum { COUNT = 1000, ROWS = 8, COLUMNS = COUNT / ROWS, BINS = 61 };

static int in[COUNT];

#pragma omp declare target
int offset = 1;
static float maths(float x) { return sinf(x) + expf(-x) + sqrtf(x) + offset; }
#pragma omp end declare target

static long sum(int first, int count) { return count ? in[first] + sum(first + 1, count - 1) : 0; }

static void loop(void) {
  float out[COUNT];
  offset = 2;
#pragma omp target update to(offset)
#pragma omp target teams distribute parallel for map(from : out)
  for (int i = 0; i < COUNT; i++) out[i] = maths(in[i] * 0x1p-17f);
  EXPECT("a loop with maths and a global", COUNT, fabsf(out[i] - maths(in[i] * 0x1p-17f)) < 1e-5f);
}

static void reduction(void) {
  long total = 0;
#pragma omp target teams distribute parallel for reduction(+ : total) num_teams(3)
  for (int i = 0; i < COUNT; i++) total += in[i];
  EXPECT("a reduction across teams", 1, total == sum(0, COUNT));
}

static void atomics(void) {
  int bins[BINS] = {0};
#pragma omp target teams distribute parallel for
  for (int i = 0; i < COUNT; i++) {
#pragma omp atomic
    bins[in[i] % BINS]++;
  }
  for (int i = 0; i < COUNT; i++) bins[in[i] % BINS]--;
  EXPECT("atomics", BINS, !bins[i]);
}

// One thread of each team runs the outer loop, and wakes the others for the inner one.
static void nested(void) {
  long sums[ROWS];
#pragma omp target teams distribute map(from : sums)
  for (int row = 0; row < ROWS; row++) {
    long total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int column = 0; column < COLUMNS; column++) total += in[row * COLUMNS + column];
    sums[row] = total;
  }
  EXPECT("a parallel loop inside a team", ROWS, sums[i] == sum(i * COLUMNS, COLUMNS));
}

static void tasks(void) {
  int out[COUNT] = {0};
#pragma omp target data map(from : out)
  {
#pragma omp target teams loop nowait depend(out : out)
    for (int i = 0; i < COUNT; i++) out[i] = in[i];
#pragma omp target teams loop nowait depend(inout : out)
    for (int i = 0; i < COUNT; i++) out[i] *= 3;
#pragma omp taskwait
    EXPECT("data that stays on the GPU", COUNT, !out[i]);
  }
  EXPECT("dependent tasks", COUNT, out[i] == in[i] * 3);
}

int main(void) {
  int is_on_cpu = 1;
#pragma omp target map(from : is_on_cpu)
  is_on_cpu = omp_is_initial_device();
  CHECK(is_on_cpu);

  for (int i = 0; i < COUNT; i++) in[i] = lrand48() >> 11;
  loop();
  reduction();
  atomics();
  nested();
  tasks();
  return failures;
}
