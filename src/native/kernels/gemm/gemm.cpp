// Chooses a kernel for a product, and launches it.
#include "gemm.hpp"

#include <utility>

#include "narrow_kernel.hpp"
#include "tiled_kernel.hpp"

namespace tiled {
namespace {

constexpr int64_t kMostRows = 1 << 17;  // a larger product goes in pieces, which keeps a grid's y within its limit
constexpr int kMostSlim = 48;           // columns

enum class Kernel { narrow, slim, small, large };

struct Plan {
  Job job;
  Kernel kernel;
  int log_slices = 0;  // of the narrow kernel
};

Work work_of(const Product& p) { return {p.input, p.m, p.n, p.k, p.batches}; }

// The same job, with no more columns than rows.
Job upright(Job job) {
  if (job.m < job.n) {
    std::swap(job.m, job.n), std::swap(job.a, job.b);
    job.transpose_a = !std::exchange(job.transpose_b, !job.transpose_a);
    job.transpose_d = true;
  }
  return job;
}

dim3 narrow_grid(const Job& job, int log_slices) {
  return dim3(divide_up(job.n, 4), divide_up(job.m, kNarrowRows * (kThreads >> log_slices)),
              job.batches * job.cut.parts);
}

Plan plan_narrow(Job job, const Queue& queue) {
  const int size = size_of(job.input), depth = 16 / size;
  const auto workgroups = [&](int log_slices) {
    const dim3 grid = narrow_grid(job, log_slices);
    return int64_t(grid.x) * grid.y * grid.z;
  };
  // k is sliced until there are enough workgroups. Neighbouring lanes should cover 128 bytes of A, which takes at least
  // eight slices where k is contiguous, and otherwise allows only so many, unless A has few rows.
  int most = job.transpose_a ? 8 : 3 + __builtin_ctz(size);
  while (most < 8 && narrow_grid(job, most + 1).y == 1) most++;
  int log_slices = 0;
  while (log_slices < most && depth << log_slices < job.k &&
         ((job.transpose_a && log_slices < 3) || workgroups(log_slices) < 4 * queue.multiprocessors))
    log_slices++;
  // A second launch pays if each thread still has sixteen turns.
  const int64_t parts =
      std::min(2 * queue.multiprocessors / workgroups(log_slices), job.k / (16 * depth << log_slices));
  job.cut = cut_into(parts, work_of(job), queue);
  return {job, Kernel::narrow, log_slices};
}

Plan plan(const Product& p, const Queue& queue) {
  Job job{p, false, {1, p.k}};
  const int64_t fewer = std::min(p.m, p.n), more = std::max(p.m, p.n);
  if (fewer <= kLeastRows) return plan_narrow(upright(job), queue);

  Kernel kernel = Kernel::small;
  Estimate best = estimate<SmallTile>(work_of(p), queue);
  // A transposed D is written an element at a time, which a short k does not make up for.
  if (fewer <= kMostSlim && more > SmallTile::kRows && (p.m > p.n || p.k >= 256) && p.input != Type::f64) {
    job = upright(job);
    kernel = Kernel::slim, best = estimate<SlimTile>(work_of(job), queue);
  } else if (fewer > 96) {  // up to there small tiles waste less
    const Estimate large = estimate<LargeTile>(work_of(p), queue);
    if (large.time <= best.time) kernel = Kernel::large, best = large;
  }

  // Where a few tiles have a long k that is not cut, the narrow kernel at least slices it within its workgroups.
  const int64_t tiles = divide_up(p.m, SmallTile::kRows) * divide_up(p.n, SmallTile::kColumns) * p.batches;
  if (best.cut.parts == 1 && 4 * tiles <= queue.multiprocessors && p.k >= 512) return plan_narrow(upright(job), queue);
  job.cut = best.cut;
  return {job, kernel};
}

// Lines along k that lie a multiple of 1 KiB apart fall into the same few channels of memory, if all workgroups are at
// the same k. A product of a matrix with itself is not staggered, so that it stays exactly symmetric.
int stagger(const Job& job) {
  const int size = size_of(job.input);
  const bool collides =
      (job.transpose_a && job.a.ld * size % 1024 == 0) || (!job.transpose_b && job.b.ld * size % 1024 == 0);
  if (!collides || job.a.data == job.b.data) return 0;
  int span = 8192 / size;
  while (span > 1 && span > job.cut.depth) span /= 2;
  return span - 1;
}

template <class T, class Tile>
hipError_t launch_tiled(const Job& job, const Queue& queue) {
  const int64_t down = divide_up(job.m, Tile::kRows), across = divide_up(job.n, Tile::kColumns);
  int log_band = 3;  // lower where over an eighth of the workgroups would lie below D
  while (divide_up(down, 1 << log_band) << log_band > down + down / 8) log_band--;
  const auto kernel =
      job.transpose_a ? (job.transpose_b ? tiled_kernel<T, Tile, true, true> : tiled_kernel<T, Tile, true, false>)
                      : (job.transpose_b ? tiled_kernel<T, Tile, false, true> : tiled_kernel<T, Tile, false, false>);
  const dim3 grid(across << log_band, divide_up(down, 1 << log_band), job.batches * job.cut.parts);
  return start(kernel, grid, queue, job, log_band, stagger(job));
}

template <class T>
hipError_t launch_kernel(const Plan& plan, const Queue& queue) {
  const Job& job = plan.job;
  if (plan.kernel == Kernel::large) return launch_tiled<T, LargeTile>(job, queue);
  if (plan.kernel == Kernel::small) return launch_tiled<T, SmallTile>(job, queue);
  if constexpr (sizeof(T) < 8)
    if (plan.kernel == Kernel::slim) return launch_tiled<T, SlimTile>(job, queue);
  const auto kernel = job.n == 1 ? (job.transpose_a ? narrow_kernel<T, 1, true> : narrow_kernel<T, 1, false>)
                                 : (job.transpose_a ? narrow_kernel<T, 4, true> : narrow_kernel<T, 4, false>);
  return start(kernel, narrow_grid(job, plan.log_slices), queue, job, plan.log_slices);
}

template <class T>
hipError_t launch(Plan plan, const Queue& queue) {
  const Job whole = plan.job;
  if (whole.cut.parts == 1) return launch_kernel<T>(plan, queue);

  Job& parts = plan.job;
  parts.d = {queue.scratch, false, 0, whole.m, whole.m * whole.n};
  parts.alpha = 1, parts.beta = 0, parts.transpose_d = false;
  if (sizeof(T) == 2) parts.output = Type::f32;
  if (const hipError_t error = launch_kernel<T>(plan, queue)) return error;
  const dim3 grid(divide_up(whole.m * whole.n, kThreads), 1, whole.batches);
  return start(add_parts_kernel<T>, grid, queue, whole, static_cast<const Sum<T>*>(queue.scratch));
}

// The piece of a product that begins at this row, column and batch.
Product piece_of(Product p, int64_t row, int64_t column, int64_t batch) {
  if (p.alpha == 0 || p.k == 0) p.alpha = 0, p.k = 0;
  p.m = std::min(p.m - row, kMostRows);
  p.n = std::min(p.n - column, kMostRows);
  p.batches = std::min(p.batches - batch, kMostGridYZ);
  p.a.offset += p.transpose_a ? row * p.a.ld : row;
  p.b.offset += p.transpose_b ? column : column * p.b.ld;
  for (Matrix* matrix : {&p.c, &p.d}) matrix->offset += row + column * matrix->ld;
  for (Matrix* matrix : {&p.a, &p.b, &p.c, &p.d}) {
    if (!matrix->pointer_array)
      matrix->offset += batch * matrix->stride;
    else if (matrix->data)
      matrix->data = static_cast<const void* const*>(matrix->data) + batch;
  }
  return p;
}

}  // namespace

size_t scratch_bytes(const Product& p, int multiprocessors) {
  if (!p.m || !p.n || !p.batches) return 0;
  const Job job = plan(piece_of(p, 0, 0, 0), {nullptr, multiprocessors, nullptr, SIZE_MAX}).job;
  return job.cut.parts > 1 ? job.cut.parts * work_of(job).part_bytes() : 0;
}

hipError_t multiply(const Product& p, const Queue& queue) {
  const Type sum = size_of(p.input) == 2 ? Type::f32 : p.input == Type::i8 ? Type::i32 : p.input;
  if (p.input == Type::i32 || (p.output != sum && (p.output != p.input || size_of(p.input) != 2)))
    return hipErrorInvalidValue;
  const auto launcher = [&](const Plan& plan) {
    if (p.input == Type::f64) return launch<double>(plan, queue);
    if (p.input == Type::i8) return launch<int8_t>(plan, queue);
    return with_float_type(p.input, [&](auto zero) { return launch<decltype(zero)>(plan, queue); });
  };
  for (int64_t batch = 0; batch < p.batches; batch += kMostGridYZ)
    for (int64_t column = 0; column < p.n; column += kMostRows)
      for (int64_t row = 0; row < p.m; row += kMostRows)
        if (const hipError_t error = launcher(plan(piece_of(p, row, column, batch), queue))) return error;
  return hipSuccess;
}

}  // namespace tiled
