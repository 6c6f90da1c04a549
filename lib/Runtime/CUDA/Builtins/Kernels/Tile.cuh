// Products of small matrices, which all threads of a block compute together.

#ifndef TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_TILE_CUH
#define TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_TILE_CUH

#include "Runtime/CUDA/Builtins/Kernels/Attention.h"
#include "Runtime/CUDA/Builtins/Kernels/Common.cuh"

namespace tuner::runtime::cuda {

/// A thread holds a square of a tile with this many rows and columns.
constexpr int kPatch = 4;
/// The threads that share a row, which are neighbours in one warp.
constexpr int kRowLanes = kTile / kPatch;
static_assert(kRowLanes * kRowLanes == kThreads);

/// This thread's square of a tile.
using Tile = std::array<std::array<float, kPatch>, kPatch>;

TUNER_DEVICE int getTileRow(int i) {
  return threadIdx.x / kRowLanes * kPatch + i;
}

TUNER_DEVICE int getTileColumn(int j) {
  return threadIdx.x % kRowLanes * kPatch + j;
}

/// Unrolls a loop over a side of the square, so that it stays in registers.
template <typename Body>
TUNER_DEVICE void forEachLine(Body body) {
#pragma unroll
  for (int i = 0; i < kPatch; ++i)
    body(i);
}

template <typename Body>
TUNER_DEVICE void forEachElement(Body body) {
  forEachLine([&](int i) { forEachLine([&](int j) { body(i, j); }); });
}

/// How much of `size` rows or columns fits in a tile.
TUNER_DEVICE int clampToTile(int64_t size) {
  return size < kTile ? (size > 0 ? size : 0) : kTile;
}

/// At most `kTile` rows of a matrix in global memory.
struct Slab {
  Floats floats;
  int64_t first, pitch, columns;
  int rows;

  TUNER_DEVICE Slab dropColumns(int64_t count) const {
    return {floats, first + count, pitch, columns - count, rows};
  }
};

/// An operand of a product in shared memory, with the contracted axis first.
/// The padding spreads a column over the banks.
using Panel = float[kTile][kTile + kPatch];

struct alignas(16) Panels {
  Panel lhs, rhs;
};

TUNER_DEVICE float4 &getFour(Panel &panel, int row, int column) {
  return reinterpret_cast<float4 &>(panel[row][column]);
}

/// Copies the first tile of a slab. Its contracted axis is that of the columns
/// if it is `Transposed`, and the other axis is filled up with zeros.
template <bool Transposed>
TUNER_DEVICE void stage(Panel &panel, const Slab &slab) {
  const int column = threadIdx.x % kTile;
  const bool isInside = column < slab.columns;
  if (Transposed && !isInside)
    return;
  visit(slab.floats, [&](const auto *data) {
#pragma unroll
    for (int step = 0; step < kTile; step += kThreads / kTile * kPatch) {
      const int row = step + threadIdx.x / kTile * kPatch;
      float values[kPatch] = {};
      if (isInside && row < slab.rows)
        forEachLine([&](int i) {
          if (row + i < slab.rows)
            values[i] = data[slab.first + (row + i) * slab.pitch + column];
        });
      if (Transposed)
        getFour(panel, column, row) = {values[0], values[1], values[2],
                                       values[3]};
      else
        forEachLine([&](int i) { panel[row + i][column] = values[i]; });
    }
  });
}

/// Adds the product of the panels, once all threads have staged them, and
/// leaves them free. Only the first `rows` rows and `columns` columns are of
/// interest.
TUNER_DEVICE void accumulate(Tile &sums, Panels &panels, int depth, int rows,
                             int columns) {
  __syncthreads();
  if (getTileRow(0) < rows && getTileColumn(0) < columns) {
#pragma unroll 4
    for (int k = 0; k < depth; ++k) {
      const float4 left = getFour(panels.lhs, k, getTileRow(0));
      const float4 right = getFour(panels.rhs, k, getTileColumn(0));
      const float lhs[] = {left.x, left.y, left.z, left.w};
      const float rhs[] = {right.x, right.y, right.z, right.w};
      forEachElement(
          [&](int i, int j) { sums[i][j] = fmaf(lhs[i], rhs[j], sums[i][j]); });
    }
  }
  __syncthreads();
}

/// Returns `lhs rhs'`. Swapping the operands changes no bits.
TUNER_DEVICE Tile multiplyTransposed(Panels &panels, const Slab &lhs,
                                     const Slab &rhs) {
  Tile products{};
#pragma unroll 1
  for (int64_t done = 0; done < lhs.columns; done += kTile) {
    stage<true>(panels.lhs, lhs.dropColumns(done));
    stage<true>(panels.rhs, rhs.dropColumns(done));
    accumulate(products, panels, clampToTile(lhs.columns - done), lhs.rows,
               rhs.rows);
  }
  return products;
}

/// Adds the product of `rows` rows of `lhs` and the first tile of `rhs`.
TUNER_DEVICE void addProduct(Tile &sums, Panels &panels, const Tile &lhs,
                             int rows, const Slab &rhs) {
  forEachLine([&](int j) {
    getFour(panels.lhs, getTileColumn(j),
            getTileRow(0)) = {lhs[0][j], lhs[1][j], lhs[2][j], lhs[3][j]};
  });
  stage<false>(panels.rhs, rhs);
  accumulate(sums, panels, rhs.rows, rows, clampToTile(rhs.columns));
}

/// Writes `factor * tile` to the first tile of a slab.
TUNER_DEVICE void store(const Slab &slab, const Tile &tile, float factor = 1) {
  if (getTileRow(0) >= slab.rows || getTileColumn(0) >= slab.columns)
    return;
  visit(slab.floats, [&](auto *data) {
    forEachElement([&](int i, int j) {
      if (getTileRow(i) < slab.rows && getTileColumn(j) < slab.columns)
        data[slab.first + getTileRow(i) * slab.pitch + getTileColumn(j)] =
            factor * tile[i][j];
    });
  });
}

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_TILE_CUH
