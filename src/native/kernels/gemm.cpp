// Chooses a kernel for a product, and launches it.
#include "gemm.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "narrow_kernel.hpp"
#include "tiled_kernel.hpp"

namespace tiled_gemm {
namespace {

constexpr int kLargeTile = 128, kSmallTile = 64;
// Larger products go in parts, which keeps a grid's y and z within the 16 bits that gfx12 has for them.
constexpr int64_t kMostRows = 1 << 17, kMostBatches = 65535;

int64_t divide_up(int64_t x, int64_t y) { return (x + y - 1) / y; }

int64_t tiles(const Problem& p, int size) { return divide_up(p.m, size) * divide_up(p.n, size) * p.batches; }

template <class... Arguments>
hipError_t start(void (*kernel)(Arguments...), dim3 grid, hipStream_t stream, Arguments... arguments) {
  void* pointers[] = {&arguments...};
  return hipLaunchKernel(reinterpret_cast<const void*>(kernel), grid, kThreads, pointers, 0, stream);
}

template <class T, int Size>
hipError_t launch_tiled(const Problem& p, hipStream_t stream) {
  const int64_t down = divide_up(p.m, Size), across = divide_up(p.n, Size);
  int log_band = 3;  // lower where over an eighth of the workgroups would lie below D
  while (divide_up(down, 1 << log_band) << log_band > down + down / 8) log_band--;
  const auto kernel = p.transpose_a
                          ? (p.transpose_b ? tiled_kernel<T, Size, true, true> : tiled_kernel<T, Size, true, false>)
                          : (p.transpose_b ? tiled_kernel<T, Size, false, true> : tiled_kernel<T, Size, false, false>);
  return start(kernel, dim3(across << log_band, divide_up(down, 1 << log_band), p.batches), stream, p, log_band);
}

template <class T>
hipError_t launch_narrow(Problem p, int multiprocessors, hipStream_t stream) {
  const bool transpose_d = p.m < p.n;
  if (transpose_d) {
    std::swap(p.m, p.n), std::swap(p.a, p.b);
    p.transpose_a = !std::exchange(p.transpose_b, !p.transpose_a);
  }
  const int64_t across = p.n == 1 ? 1 : divide_up(p.n, 4);
  const auto down = [&](int log_slices) { return divide_up(p.m, kNarrowRows * (kThreads >> log_slices)); };

  // k is cut until there are enough workgroups. Neighbouring lanes should cover 128 bytes of A, which takes at least
  // eight slices where k is contiguous, and otherwise allows only so many, unless A has few rows.
  int most = p.transpose_a ? 8 : sizeof(T) == 4 ? 5 : 4;
  while (most < 8 && down(most + 1) == 1) most++;
  int log_slices = 0;
  while (log_slices < most && kNarrowDepth<T> << log_slices < p.k &&
         ((p.transpose_a && log_slices < 3) || down(log_slices) * across * p.batches < 4 * multiprocessors))
    log_slices++;

  const auto kernel = p.n == 1 ? (p.transpose_a ? narrow_kernel<T, 1, true> : narrow_kernel<T, 1, false>)
                               : (p.transpose_a ? narrow_kernel<T, 4, true> : narrow_kernel<T, 4, false>);
  return start(kernel, dim3(across, down(log_slices), p.batches), stream, p, log_slices, transpose_d);
}

template <class T>
hipError_t launch_part(const Problem& p, int multiprocessors, hipStream_t stream) {
  const int64_t large = tiles(p, kLargeTile), small = tiles(p, kSmallTile);
  if (std::min(p.m, p.n) <= kLeastRows || (4 * small <= multiprocessors && p.k >= 512))
    return launch_narrow<T>(p, multiprocessors, stream);
  // A small tile is a quarter of the work, at a guessed two thirds of the rate. Up to 96 rows it also wastes less.
  if (std::min(p.m, p.n) > 96 && large >= multiprocessors &&
      8 * divide_up(large, multiprocessors) <= 3 * divide_up(small, multiprocessors))
    return launch_tiled<T, kLargeTile>(p, stream);
  return launch_tiled<T, kSmallTile>(p, stream);
}

// The part of a product that begins at this row, column and batch.
Problem part_of(Problem p, int64_t row, int64_t column, int64_t batch) {
  p.m = std::min(p.m - row, kMostRows);
  p.n = std::min(p.n - column, kMostRows);
  p.batches = std::min(p.batches - batch, kMostBatches);
  p.a.offset += p.transpose_a ? row * p.a.ld : row;
  p.b.offset += p.transpose_b ? column : column * p.b.ld;
  for (Matrix* matrix : {&p.c, &p.d}) matrix->offset += row + column * matrix->ld;
  for (Matrix* matrix : {&p.a, &p.b, &p.c, &p.d}) {
    if (!p.pointer_arrays)
      matrix->offset += batch * matrix->stride;
    else if (matrix->data)
      matrix->data = static_cast<const void* const*>(matrix->data) + batch;
  }
  return p;
}

}  // namespace

int multiprocessors(int device) {
  static const std::vector<int> counts = [] {
    int devices = 0;
    (void)hipGetDeviceCount(&devices);
    std::vector<int> counts(devices, 1);
    for (int i = 0; i < devices; i++) (void)hipDeviceGetAttribute(&counts[i], hipDeviceAttributeMultiprocessorCount, i);
    return counts;
  }();
  return counts.at(device);
}

hipError_t launch(Problem p, int multiprocessors, hipStream_t stream) {
  if (p.alpha == 0 || p.k == 0) p.alpha = 0, p.k = 0;
  const auto launcher = p.input == Type::f32   ? launch_part<float>
                        : p.input == Type::f16 ? launch_part<f16>
                                               : launch_part<bf16>;
  for (int64_t batch = 0; batch < p.batches; batch += kMostBatches)
    for (int64_t column = 0; column < p.n; column += kMostRows)
      for (int64_t row = 0; row < p.m; row += kMostRows)
        if (const hipError_t error = launcher(part_of(p, row, column, batch), multiprocessors, stream)) return error;
  return hipSuccess;
}

}  // namespace tiled_gemm
