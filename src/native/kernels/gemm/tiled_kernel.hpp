// The general kernel: a workgroup computes one tile of D.
#pragma once

#include "../core/loader.hpp"
#include "../core/sums.hpp"
#include "job.hpp"

namespace tiled {

// Tiles are numbered across bands that are 2^log_band tiles high, so that those in flight share panels in the L2 cache.
// Each row of tiles starts further along k than the one above, until `stagger` masks the distance.
template <class T, class Tile, bool TransposeA, bool TransposeB>
__global__ __launch_bounds__(kThreads,
                             sizeof(T) == 8 ? kFewestWaves : kLeastWaves) void tiled_kernel(const Job job,
                                                                                            const int log_band,
                                                                                            const int stagger) {
  using PanelA = Panel<T, Tile::kRows>;
  using PanelB = Panel<T, Tile::kColumns>;
  using Mine = Sums<T, Tile::kRows, Tile::kColumns>;

  const int tile_row = (blockIdx.y << log_band) + (blockIdx.x & ((1 << log_band) - 1));
  const int first_row = tile_row * Tile::kRows, first_column = (blockIdx.x >> log_band) * Tile::kColumns;
  const int rows = int(job.m) - first_row, columns = int(job.n) - first_column;
  if (rows <= 0) return;

  Mine sums;
  if (job.k) {
    const Inputs<T> inputs(job);
    MatrixLoader<T, PanelA, TransposeA> a(inputs.a, job.a.ld, first_row, rows);
    MatrixLoader<T, PanelB, !TransposeB> b(inputs.b, job.b.ld, first_column, columns);
    const int64_t start = tile_row * (256 / sizeof(T)) & stagger;
    add_products<T, Tile::kRows, Tile::kColumns>(sums, a, b, inputs.k, start, rows, columns);
  }

  const bool transposed = std::is_same_v<Tile, SlimTile> && job.transpose_d;
  for_each_strip(sums, [&](int row, int column, const auto& strip) {
    if (row >= rows) return;
    const int d_row = first_row + row, d_column = first_column + column;
    with_output<T>(job, transposed ? d_column : d_row, transposed ? d_row : d_column, [&](const auto& output) {
      if (!transposed && row + Mine::kRowRun <= rows && column + Mine::column_offset(Mine::kColumns - 1) < columns)
        return output.template write<Mine>(strip);
      for_each_column<Mine>(strip, columns - column, [&](int j, auto run) {
#pragma unroll
        for (int i = 0; i < Mine::kRowRun; i++)
          if (row + i < rows) output.write(transposed ? j : i, transposed ? i : j, run[i]);
      });
    });
  });
}

}  // namespace tiled
