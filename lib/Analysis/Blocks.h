// Finds the repeated blocks of a model, such as a transformer's layers.

#ifndef TUNER_LIB_ANALYSIS_BLOCKS_H
#define TUNER_LIB_ANALYSIS_BLOCKS_H

#include "Analysis/ForwardChain.h"

namespace tuner {

/// Returns the cuts before and after each block, in increasing order and
/// without cut 0. The blocks are the numbered modules in the ops' locations or,
/// failing that, the periods of runs of equal contractions.
std::vector<size_t> findBlockCuts(const ForwardChain &chain);

/// Whether nothing comes before the first block.
bool startsWithBlock(const ForwardChain &chain);

/// The module of an op among those that a framework cuts between: a numbered
/// one, such as `model.layers.3`, or what lies beside `container`, such as
/// `model.norm` and `lm_head` beside `model.layers`. Empty for an op between
/// them.
StringRef getTopModule(Operation *op, StringRef container);

/// The module that holds the first numbered one, or else nothing.
StringRef findBlockContainer(const ForwardChain &chain);

/// Numbers the stretches between those cuts, and gives each parameter that of
/// its first use.
DenseMap<Attribute, size_t> findParameterBlocks(const ForwardChain &chain);

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_BLOCKS_H
