// Decides which of a GPU's threads visit which points of a kernel's loops.

#ifndef TUNER_LIB_CODEGEN_CUDA_MAPPING_H
#define TUNER_LIB_CODEGEN_CUDA_MAPPING_H

#include "Analysis/Kernel.h"

namespace tuner {

constexpr int64_t kWarp = 32;

/// The innermost loop is taken in vectors. The points of the loops that are not
/// reduced are then *items*, and those of the others an item's *terms*.
/// Neighbouring threads take neighbouring vectors, so that accesses coalesce.
struct Mapping {
  static Mapping choose(const Kernel &kernel);

  int64_t countItems() const { return llvm::product_of(itemShape); }
  int64_t countTerms() const { return llvm::product_of(termShape); }
  int64_t countThreads() const { return itemsPerBlock * threadsPerItem; }
  /// For each slice.
  int64_t countBlocks() const {
    return llvm::divideCeilSigned(countItems(), itemsPerBlock);
  }

  int64_t lanes = 1;
  /// If it is 0, a vector's lanes are adjacent, and aligned as a whole. Rows
  /// that do not allow that start with this many vectors whose lanes are a warp
  /// apart, and end in scalars.
  int64_t spacedVectors = 0;
  /// The sizes of the loops, with 1 for those of the other kind.
  Shape itemShape, termShape;

  /// Whether neighbouring threads take terms of one item, and not items.
  bool reducesRows = false;
  /// Powers of two, which fill whole warps.
  int64_t itemsPerBlock = 1, threadsPerItem = 1;
  /// The blocks that share an item's terms, where items alone would leave most
  /// of a GPU idle. With more than one, each pass is a launch of its own.
  int64_t slices = 1;
};

} // namespace tuner

#endif // TUNER_LIB_CODEGEN_CUDA_MAPPING_H
