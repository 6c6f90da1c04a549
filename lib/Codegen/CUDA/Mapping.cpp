#include "Codegen/CUDA/Mapping.h"

#include <numeric>

using namespace tuner;

constexpr int64_t kBlockThreads = 256, kMaxBlockThreads = 512;
/// Enough blocks to occupy the hundred or so multiprocessors of a large GPU.
constexpr int64_t kWantedBlocks = 512;

static int64_t ceilToPower(int64_t value) {
  return static_cast<int64_t>(llvm::PowerOf2Ceil(value));
}

static void chooseVectors(const Kernel &kernel, Mapping &mapping) {
  // An instruction moves at most 16 bytes, which the narrowest floats should
  // fill.
  int64_t wanted = 4;
  int64_t aligned = kernel.shape.back();
  auto visit = [&](Value tensor, const Access &access) {
    if (access.strides.back() != 1)
      return;
    if (elementOf(tensor).getIntOrFloatBitWidth() == 16)
      wanted = 8;
    aligned = std::gcd(aligned, access.offset);
    for (int64_t stride : ArrayRef(access.strides).drop_back())
      aligned = std::gcd(aligned, stride);
  };
  for (const Expr &expr : kernel.exprs)
    if (expr.kind == Expr::Kind::Load)
      visit(expr.tensor, expr.access);
  for (const Store &store : kernel.stores)
    visit(store.tensor, store.access);

  mapping.lanes = std::gcd(aligned, wanted);
  // Threads that add up columns together must all have the same lanes.
  bool sumsColumns = kernel.hasReductions() && !kernel.isReduced.back();
  int64_t tiles = kernel.shape.back() / (kWarp * wanted);
  if (mapping.lanes < wanted && tiles > 0 && !sumsColumns) {
    mapping.lanes = wanted;
    mapping.spacedVectors = tiles * kWarp;
  }
}

static void chooseBlock(Mapping &mapping) {
  constexpr int64_t kTermsPerThread = 4;
  constexpr int64_t kShortColumn = 16;
  int64_t items = mapping.countItems();
  int64_t terms = mapping.countTerms();
  if (mapping.reducesRows)
    mapping.threadsPerItem =
        std::clamp(ceilToPower(terms / kTermsPerThread),
                   std::min(kWarp, ceilToPower(terms)), kMaxBlockThreads);
  else if (terms > kShortColumn && items < kWantedBlocks * kBlockThreads)
    mapping.threadsPerItem =
        kBlockThreads / std::min(kWarp, ceilToPower(items));
  mapping.itemsPerBlock =
      std::clamp(kBlockThreads / mapping.threadsPerItem, int64_t{1},
                 std::max(ceilToPower(items), kWarp / mapping.threadsPerItem));

  // A further launch must save more than it costs.
  int64_t rounds = terms / mapping.threadsPerItem;
  mapping.slices =
      std::max<int64_t>(std::min(kWantedBlocks / mapping.countBlocks(),
                                 rounds / (2 * kTermsPerThread)),
                        1);
}

Mapping Mapping::choose(const Kernel &kernel) {
  Mapping mapping{.reducesRows = kernel.isReduced.back()};
  chooseVectors(kernel, mapping);
  Shape sizes = kernel.shape;
  if (mapping.spacedVectors > 0)
    sizes.back() -= mapping.spacedVectors * (mapping.lanes - 1);
  else
    sizes.back() /= mapping.lanes;
  for (auto [size, reduced] : llvm::zip_equal(sizes, kernel.isReduced)) {
    mapping.itemShape.push_back(reduced ? 1 : size);
    mapping.termShape.push_back(reduced ? size : 1);
  }
  chooseBlock(mapping);
  return mapping;
}
