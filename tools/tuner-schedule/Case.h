// A pipeline's profiled costs, as docs/schedules.md describes them.

#ifndef TUNER_TOOLS_SCHEDULE_CASE_H
#define TUNER_TOOLS_SCHEDULE_CASE_H

#include "tuner/Planning/Solver.h"
#include "tuner/Support/LLVM.h"

namespace tuner {

struct Case {
  int32_t getRanks() const {
    return static_cast<int32_t>(problem.stages.size());
  }
  int32_t getSlicesPerRank() const {
    return static_cast<int32_t>(problem.chunks.size()) / getRanks();
  }
  int64_t getMemoryLimit() const { return problem.stages.front().memory; }

  /// The file's, for messages.
  std::string name;
  std::string family, description;
  /// Has a chunk for each slice.
  planning::Problem problem;
};

/// Throws with the name of the field if the case is malformed, past the limits,
/// or has an activation that alone exceeds the memory.
Case readCase(StringRef path);

} // namespace tuner

#endif // TUNER_TOOLS_SCHEDULE_CASE_H
