// Prints how many different addresses 200 rounds of allocating and freeing get. Freed memory must still count as free,
// and an allocation that needs it must get it.
#include <cstdio>
#include <set>

#include "check.h"

int main() {
  std::set<void*> addresses;
  void* buffer;
  for (int i = 0; i < 200; i++) {
    CHECK(hipMalloc(&buffer, 1000));
    addresses.insert(buffer);
    CHECK(hipFree(buffer));
  }
  size_t before, after, total;
  CHECK(hipMemGetInfo(&before, &total));
  CHECK(hipMalloc(&buffer, total / 10));
  CHECK(hipFree(buffer));
  CHECK(hipMemGetInfo(&after, &total));
  CHECK(after < before - total / 100);
  CHECK(hipMalloc(&buffer, after - total / 50));
  std::printf("%zu\n", addresses.size());
}
