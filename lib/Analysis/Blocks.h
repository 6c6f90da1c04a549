// Finds the repeated blocks of a model, such as a transformer's layers.

#ifndef TUNER_LIB_ANALYSIS_BLOCKS_H
#define TUNER_LIB_ANALYSIS_BLOCKS_H

#include "Analysis/ForwardChain.h"
#include "llvm/ADT/StringSet.h"

namespace tuner {

/// Returns the cuts before and after each block, in increasing order and
/// without cut 0. The blocks are the numbered modules in the ops' locations or,
/// failing that, the periods of runs of equal contractions.
std::vector<size_t> findBlockCuts(const ForwardChain &chain);

/// Whether nothing comes before the first block.
bool startsWithBlock(const ForwardChain &chain);

/// Names the modules that a framework cuts between.
class TopModules {
public:
  explicit TopModules(const ForwardChain &chain);

  /// A numbered module, such as `model.layers.3`, or what lies beside the way
  /// to one, such as `model.norm` and `lm_head`. Empty for an op between them.
  StringRef lookup(Operation *op) const;

private:
  /// The modules that hold numbered ones, however deep.
  llvm::StringSet<> containers;
};

/// Numbers the stretches between those cuts, and gives each parameter that of
/// its first use.
DenseMap<Attribute, size_t> findParameterBlocks(const ForwardChain &chain);

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_BLOCKS_H
