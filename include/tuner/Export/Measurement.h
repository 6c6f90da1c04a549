// Turns the times of a step's launches into a profile and a trace.

#ifndef TUNER_EXPORT_MEASUREMENT_H
#define TUNER_EXPORT_MEASUREMENT_H

#include "tuner/Charts/Chart.h"
#include "tuner/IR/Ops.h"

namespace tuner {

/// For each rank, when each of its launches started and ended, in seconds.
using LaunchTimes = ArrayRef<std::vector<std::array<double, 2>>>;

/// What a plan's launches are. It does not refer to the plan.
class LaunchIndex {
public:
  static FailureOr<LaunchIndex> build(PlanOp plan);

  /// The file that `--attach-profile` reads, with the median of equal launches.
  std::string encodeProfile(LaunchTimes times) const;
  /// The jobs of each rank, for Perfetto.
  std::string encodeTrace(LaunchTimes times) const;

private:
  struct Work {
    std::string key;
    double flops = 0, bytes = 0;
  };
  struct Launch {
    size_t job = 0, work = 0;
  };
  struct Stage {
    std::vector<charts::Span> jobs;
    /// In the order in which they run, and without the collectives.
    std::vector<Launch> launches;
  };

  const Stage &getStage(size_t rank, size_t ranks) const {
    return stages[rank / (ranks / stages.size())];
  }

  std::vector<Work> works;
  std::vector<Stage> stages;
};

} // namespace tuner

#endif // TUNER_EXPORT_MEASUREMENT_H
