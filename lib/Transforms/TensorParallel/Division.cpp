#include "Transforms/TensorParallel/Region.h"

using namespace tuner;

namespace {

/// A factor from which to grow a region.
struct Seed {
  Operation *op;
  size_t factor;
  int64_t size;
};

class Divider {
public:
  Divider(const Dataflow &dataflow, int64_t degree)
      : dataflow(dataflow), facts(dataflow), degree(degree) {}

  void divideLayers() {
    for (const Seed &seed : listSeeds(Factor::Kind::Classes))
      divideVocabulary(seed);
    // The tables of positions and the like are too small to be worth a sum.
    SmallVector<Seed> tables = listSeeds(Factor::Kind::Lookup);
    for (const Seed &seed : tables)
      if (seed.size == tables.front().size)
        divideVocabulary(seed);
    SmallVector<Seed> sums = listSeeds(Factor::Kind::Sum);
    dividePairs(sums, SplitRegion::Kind::Layer);
    dividePairs(sums, SplitRegion::Kind::BorrowingLayer);
  }

  /// Starts from each op that works row by row, such as a norm.
  void divideSequences() {
    DenseSet<Operation *> tried;
    for (Operation *op : dataflow.getLiveOps()) {
      if (division.ops.contains(op) || tried.contains(op) ||
          dataflow.isInvariant(op) || isa<ContractionOpInterface>(op))
        continue;
      std::optional<size_t> factor = chooseTokens(FactorMap(op));
      if (!factor)
        continue;
      SplitRegion region(facts, division, SplitRegion::Kind::Sequence);
      region.grow(op, *factor);
      tried.insert_range(llvm::make_first_range(region.getOps()));
      if (llvm::any_of(region.getBorrowed(),
                       [&](Value value) { return isPartialSum(value); }))
        division.sequences.push_back(region.addTo(division, degree));
    }
  }

  Division take() { return std::move(division); }

private:
  bool isWeight(Value value) const {
    return facts.weighted.contains(value) &&
           dataflow.isInvariant(value.getDefiningOp());
  }

  /// The factors of this kind, of ops that vary with the data, the largest
  /// first. Those of a sum or a lookup must run along a weight.
  SmallVector<Seed> listSeeds(Factor::Kind kind) const {
    SmallVector<Seed> seeds;
    for (Operation *op : dataflow.getLiveOps()) {
      if (dataflow.isInvariant(op))
        continue;
      FactorMap map(op);
      auto isOfWeight = [&](const Factor::Use &use) {
        return isWeight(map.getTensor(use.tensor));
      };
      for (auto [index, factor] : llvm::enumerate(map.getFactors()))
        if (factor.kind == kind && factor.size > 1 &&
            (kind == Factor::Kind::Classes ||
             llvm::any_of(factor.uses, isOfWeight)))
          seeds.push_back({op, index, factor.size});
    }
    llvm::sort(seeds, [](const Seed &lhs, const Seed &rhs) {
      return lhs.size != rhs.size ? lhs.size > rhs.size
                                  : lhs.op->isBeforeInBlock(rhs.op);
    });
    return seeds;
  }

  void divideVocabulary(const Seed &seed) {
    SplitRegion region(facts, division, SplitRegion::Kind::Layer);
    if (!division.ops.contains(seed.op) && region.grow(seed.op, seed.factor) &&
        region.hasParameters())
      division.layers.push_back(region.addTo(division, degree));
  }

  /// Whether a contraction with a weight makes the region's index, so that the
  /// sum at its end pays for two.
  bool isPair(const SplitRegion &region) const {
    return llvm::any_of(region.getOps(), [&](const auto &entry) {
      auto [op, slicing] = entry;
      FactorMap map(op);
      const Factor &factor = map.getFactors()[slicing.factor];
      return isa<ContractionOpInterface>(op) &&
             factor.kind == Factor::Kind::Parallel &&
             llvm::any_of(llvm::seq(2U), [&](TensorIndex tensor) {
               return factor.findUse(tensor) && isWeight(map.getTensor(tensor));
             });
    });
  }

  void dividePairs(ArrayRef<Seed> seeds, SplitRegion::Kind kind) {
    // Growing from another of a region's sums would fail in the same way.
    DenseSet<std::pair<Operation *, size_t>> tried;
    for (const Seed &seed : seeds) {
      if (division.ops.contains(seed.op) ||
          tried.contains({seed.op, seed.factor}))
        continue;
      SplitRegion region(facts, division, kind);
      if (region.grow(seed.op, seed.factor) && isPair(region))
        division.layers.push_back(region.addTo(division, degree));
      for (const auto &[op, slicing] : region.getOps())
        tried.insert({op, slicing.factor});
    }
  }

  /// For an op that keeps its input's shape and needs the last axis whole, the
  /// factor that takes the least padding, and of those the last.
  std::optional<size_t> chooseTokens(const FactorMap &map) const {
    ArrayRef<Factor> factors = map.getFactors();
    if (factors.empty() || map.isResult(0) ||
        shapeOf(map.getTensor(0)) !=
            shapeOf(map.getTensor(map.getResultIndex())))
      return std::nullopt;
    std::optional<size_t> best;
    auto getGrowth = [&](const Factor &factor) {
      return static_cast<double>(llvm::alignTo(factor.size, degree)) /
             static_cast<double>(factor.size);
    };
    for (auto [index, factor] : llvm::enumerate(factors)) {
      const Factor::Use *use = factor.findUse(0);
      if (!use || use->axis == rankOf(map.getTensor(0)) - 1)
        return std::nullopt;
      if (factor.size > 1 &&
          (!best || getGrowth(factor) <= getGrowth(factors[*best])))
        best = index;
    }
    return best;
  }

  bool isPartialSum(Value value) const {
    auto found = division.ops.find(value.getDefiningOp());
    if (found == division.ops.end())
      return false;
    Factor::Kind kind =
        FactorMap(found->first).getFactors()[found->second.factor].kind;
    return kind == Factor::Kind::Sum || kind == Factor::Kind::Lookup;
  }

  const Dataflow &dataflow;
  WeightUses facts;
  int64_t degree;
  Division division;
};

} // namespace

Division tuner::divide(const Dataflow &dataflow, int64_t degree,
                       bool sequences) {
  Divider divider(dataflow, degree);
  divider.divideLayers();
  if (sequences)
    divider.divideSequences();
  return divider.take();
}
