// Prints the last of the running sums of 1 to 10,000, which take several blocks.
#include <rocprim/device/device_scan.hpp>
#include <rocprim/iterator/counting_iterator.hpp>

#include "check.h"

int main() {
  print_result([](int *out) {
    constexpr int count = 10000;
    rocprim::counting_iterator<int> numbers(1);
    int *sums;
    void *scratch = nullptr;
    size_t size;
    CHECK(hipMalloc(&sums, count * sizeof *sums));
    CHECK(rocprim::inclusive_scan(scratch, size, numbers, sums, count));
    CHECK(hipMalloc(&scratch, size));
    CHECK(rocprim::inclusive_scan(scratch, size, numbers, sums, count));
    CHECK(hipMemcpy(out, sums + count - 1, sizeof *out, hipMemcpyDeviceToDevice));
  });
}
