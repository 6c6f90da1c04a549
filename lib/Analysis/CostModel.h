// How long a device takes over a launch, a collective or a message.

#ifndef TUNER_LIB_ANALYSIS_COSTMODEL_H
#define TUNER_LIB_ANALYSIS_COSTMODEL_H

#include "Analysis/Routine.h"

namespace tuner {

/// Those of a contraction, less what a causal mask lets it skip, or else 0.
double countFlops(Operation *op);

/// What a launch other than a collective does.
struct LaunchWork {
  LaunchWork(const Routine &routine, size_t launch);

  /// Names it in a profile. Equal work has equal keys in every process.
  std::string getKey() const;

  /// Null for a copy.
  const Group *group = nullptr;
  double flops = 0, bytes = 0;
  int64_t scratchBytes = 0;
};

/// All times are in seconds.
class CostModel {
public:
  /// That of the module's device and profile.
  static FailureOr<CostModel> get(ModuleOp module);

  double timeLaunch(const LaunchWork &work) const;
  double timeCollective(ExchangeOp exchange, MeshAttr mesh) const;
  double timeMessage(double bytes) const;
  double getFlopsPerByte(Operation *contraction) const;

private:
  double getRate(Operation *contraction) const;
  void adoptProfile(DictionaryAttr entries);

  /// What is reached in practice, in FLOP/s and bytes a second.
  double f32Rate = 0, bf16Rate = 0, fp16Rate = 0;
  double memoryRate = 0, linkRate = 0;
  double attentionFactor = 1, launchSeconds = 0;
  DictionaryAttr profile;
};

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_COSTMODEL_H
