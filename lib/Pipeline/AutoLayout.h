// `schedule=auto`: the layout with the least predicted time within a memory.

#ifndef TUNER_LIB_PIPELINE_AUTOLAYOUT_H
#define TUNER_LIB_PIPELINE_AUTOLAYOUT_H

#include "Pipeline/Assembly.h"

namespace tuner {

struct AutoOptions {
  /// The most chunks on a stage.
  planning::PipelineShape shape;
  Cuts cuts = Cuts::Anywhere;
  std::optional<int64_t> memoryLimit;
  double effort = 1;
  bool isLooped = false;
};

/// With `annotated`, the chunks are given. Reports the prediction as a remark,
/// or what is lacking as an error.
FailureOr<Layout> chooseLayout(const ForwardChain &chain,
                               const std::optional<Placement> &annotated,
                               const AutoOptions &options);

} // namespace tuner

#endif // TUNER_LIB_PIPELINE_AUTOLAYOUT_H
