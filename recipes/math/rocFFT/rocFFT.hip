#include <rocfft/rocfft.h>

#include "fourier.h"

int main() {
  CHECK(rocfft_setup());
  for (size_t length : lengths) {
    auto signal = random_signal(length);
    OnGpu<Complex> data(signal);
    void* buffers[] = {data.data};
    rocfft_plan plan;
    CHECK(rocfft_plan_create(&plan, rocfft_placement_inplace, rocfft_transform_type_complex_forward,
                             rocfft_precision_single, 1, &length, 1, nullptr));
    CHECK(rocfft_execute(plan, buffers, nullptr, nullptr));
    expect_transform(signal, data.read());
    CHECK(rocfft_plan_destroy(plan));
  }
  CHECK(rocfft_cleanup());
  return failures != 0;
}
