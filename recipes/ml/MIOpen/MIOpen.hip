// A 3 x 3 convolution of one image.
#include <miopen/miopen.h>

#include "matrix.h"

miopenTensorDescriptor_t square(int side) {
  miopenTensorDescriptor_t tensor;
  CHECK(miopenCreateTensorDescriptor(&tensor));
  CHECK(miopenSet4dTensorDescriptor(tensor, miopenFloat, 1, 1, side, side));
  return tensor;
}

int main() {
  constexpr int side = 18, out = side - 2;
  miopenHandle_t handle;
  miopenConvolutionDescriptor_t convolution;
  CHECK(miopenCreate(&handle));
  CHECK(miopenCreateConvolutionDescriptor(&convolution));
  CHECK(miopenInitConvolutionDescriptor(convolution, miopenConvolution, 0, 0, 1, 1, 1, 1));
  auto image = random_matrix<float>(side, side), filter = random_matrix<float>(3, 3);
  OnGpu<float> x(image), w(filter), y(out * out);
  OnGpu<char> space(1 << 20);
  miopenConvAlgoPerf_t best;
  int found;
  float one = 1, zero = 0;
  CHECK(miopenFindConvolutionForwardAlgorithm(handle, square(side), x.data, square(3), w.data, convolution, square(out),
                                              y.data, 1, &found, &best, space.data, space.count, false));
  CHECK(miopenConvolutionForward(handle, &one, square(side), x.data, square(3), w.data, convolution, best.fwd_algo,
                                 &zero, square(out), y.data, space.data, space.count));
  auto right = generate<float>(out * out, [&](int at) {
    float sum = 0;
    for (int i = 0; i < 9; i++) sum += filter[i] * image[(at / out + i / 3) * side + at % out + i % 3];
    return sum;
  });
  expect_near("convolution", y.read(), right, 1e-4);
  return failures != 0;
}
