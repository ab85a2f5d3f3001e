#include <hipfft/hipfft.h>

#include "fourier.h"

int main() {
  auto signal = random_signal(300);
  OnGpu<Complex> in(signal), out(signal.size());
  hipfftHandle plan;
  CHECK(hipfftPlan1d(&plan, signal.size(), HIPFFT_C2C, 1));
  CHECK(hipfftExecC2C(plan, (hipfftComplex*)in.data, (hipfftComplex*)out.data, HIPFFT_FORWARD));
  expect_transform(signal, out.read());
  CHECK(hipfftDestroy(plan));
  return failures != 0;
}
