// The placements that torchtitan can build.

#ifndef TUNER_TOOLS_SCHEDULE_TORCHTITAN_H
#define TUNER_TOOLS_SCHEDULE_TORCHTITAN_H

#include "tuner/Planning/Schedule.h"

namespace tuner {

struct TorchtitanPlacement {
  std::string_view name;
  /// A value of `pipeline_parallel_schedule` that selects it.
  std::string_view schedule;
  /// Of each chunk.
  std::vector<int32_t> ranks;
};

std::vector<TorchtitanPlacement>
listTorchtitanPlacements(int32_t ranks, int32_t chunksPerRank);

/// The one that a checked schedule has, if any.
std::optional<TorchtitanPlacement>
findTorchtitanPlacement(const planning::Schedule &schedule);

} // namespace tuner

#endif // TUNER_TOOLS_SCHEDULE_TORCHTITAN_H
