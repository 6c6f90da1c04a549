// Holds a plan to a limit on the memory of a rank.

#ifndef TUNER_LIB_PIPELINE_MEMORYLIMIT_H
#define TUNER_LIB_PIPELINE_MEMORYLIMIT_H

#include "Pipeline/Assembly.h"

namespace tuner {

/// The attached device's memory, if it states one.
FailureOr<std::optional<int64_t>> getDeviceMemory(ModuleOp module);

/// Says what the fullest stage needs, for what, and by how much that is more
/// than `limit`.
std::string describeShortage(const Prediction &prediction, int64_t limit);

/// Has each stage of the layout recompute as little as lets it fit. Returns
/// what each then needs or, if it cannot fit, the least that it would.
FailureOr<SmallVector<int64_t>> chooseRecompute(const ForwardChain &chain,
                                                int64_t limit, Layout &layout);

/// The same, with an error unless all stages fit.
LogicalResult recomputeToFit(const ForwardChain &chain, int64_t limit,
                             Layout &layout);

} // namespace tuner

#endif // TUNER_LIB_PIPELINE_MEMORYLIMIT_H
