// Chooses the methods to apply: all that are asked for, or the largest
// compatible set of them.

#include "Strategy/Steps.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace tuner;
using llvm::BitVector;

static std::optional<StringRef> findConflict(const MetaOptimizer &a,
                                             const MetaOptimizer &b) {
  for (auto [one, other] : {std::pair(&a, &b), std::pair(&b, &a)})
    if (auto entry = one->conflicts.find(other->name);
        entry != one->conflicts.end())
      return entry->second;
  return std::nullopt;
}

static std::string findObstacle(const MetaOptimizer &method,
                                const Strategy &strategy,
                                const ProgramFacts &facts) {
  return method.findObstacle ? method.findObstacle(strategy, facts) : "";
}

/// Reports everything that keeps all of `methods` from being applied.
static LogicalResult verifyTogether(ArrayRef<const MetaOptimizer *> methods,
                                    const Strategy &strategy,
                                    const ProgramFacts &facts) {
  bool isValid = true;
  for (auto [index, method] : llvm::enumerate(methods)) {
    for (const MetaOptimizer *other : methods.take_front(index)) {
      std::optional<StringRef> reason = findConflict(*other, *method);
      if (!reason)
        continue;
      InFlightDiagnostic error = emitError(strategy.getLoc(method->name));
      error << "'" << method->name << "' cannot be combined with '"
            << other->name << "': " << *reason;
      error.attachNote(strategy.getLoc(other->name))
          << "'" << other->name << "' is turned on here";
      isValid = false;
    }
  }
  for (const MetaOptimizer *method : methods) {
    std::string obstacle = findObstacle(*method, strategy, facts);
    if (obstacle.empty())
      continue;
    emitError(strategy.getLoc(method->name))
        << "'" << method->name << "' cannot apply: " << obstacle;
    isValid = false;
  }
  return success(isValid);
}

/// The largest subset of `open` without two rivals. Of several, the one that
/// has the lowest index in which they differ.
static BitVector findLargest(ArrayRef<BitVector> rivals, BitVector open) {
  int first = open.find_first();
  if (first < 0)
    return open;
  open.reset(first);
  BitVector rest = open;
  rest.reset(rivals[first]);
  BitVector with = findLargest(rivals, rest).set(first);
  // It can take the place of a single rival in any set.
  if (open.count() - rest.count() <= 1)
    return with;
  BitVector without = findLargest(rivals, open);
  return without.count() > with.count() ? without : with;
}

/// `candidates` can each apply, and those that synchronise are compatible.
static Methods keepLargest(ArrayRef<const MetaOptimizer *> candidates) {
  std::vector<BitVector> rivals(candidates.size(),
                                BitVector(candidates.size()));
  BitVector open(candidates.size(), true);
  for (auto [i, method] : llvm::enumerate(candidates)) {
    for (auto [j, other] : llvm::enumerate(candidates))
      rivals[i][j] = i != j && findConflict(*method, *other);
    // With no rival left, it is in every largest set.
    if (method->synchronizesGradients)
      open.reset(rivals[i]);
  }
  BitVector kept = findLargest(rivals, open);
  return llvm::map_to_vector(kept.set_bits(),
                             [&](unsigned index) { return candidates[index]; });
}

static std::string describeRival(const MetaOptimizer &method,
                                 ArrayRef<const MetaOptimizer *> kept) {
  for (const MetaOptimizer *other : kept)
    if (std::optional<StringRef> reason = findConflict(*other, method))
      return ("it cannot be combined with '" + other->name + "': " + *reason)
          .str();
  llvm_unreachable("a largest set leaves out only what has a rival in it");
}

FailureOr<Methods>
tuner::selectMethods(const MetaOptimizerRegistry &registry,
                     const Strategy &strategy, const ProgramFacts &facts,
                     std::vector<StrategyPipeline::Drop> *dropped) {
  Methods asked;
  for (const MetaOptimizer &method : registry.getAll())
    if (strategy.get<bool>(method.name))
      asked.push_back(&method);
  llvm::sort(asked, [](const MetaOptimizer *a, const MetaOptimizer *b) {
    return std::tie(b->priority, a->name) < std::tie(a->priority, b->name);
  });

  Methods required = llvm::filter_to_vector(asked, [&](const auto *method) {
    return !dropped || method->synchronizesGradients;
  });
  if (failed(verifyTogether(required, strategy, facts)))
    return failure();
  if (!dropped)
    return asked;

  Methods kept = keepLargest(llvm::filter_to_vector(asked, [&](auto *method) {
    return findObstacle(*method, strategy, facts).empty();
  }));
  for (const MetaOptimizer *method : asked) {
    if (llvm::is_contained(kept, method))
      continue;
    std::string obstacle = findObstacle(*method, strategy, facts);
    dropped->push_back(
        {method->name,
         obstacle.empty() ? describeRival(*method, kept) : obstacle,
         strategy.getLoc(method->name)});
  }
  return kept;
}
