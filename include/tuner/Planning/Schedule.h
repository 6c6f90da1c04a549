// The order in which a stage runs its micro-batches.

#ifndef TUNER_PLANNING_SCHEDULE_H
#define TUNER_PLANNING_SCHEDULE_H

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace tuner::planning {

enum class Schedule : uint8_t {
  /// All forward passes, then all backward passes.
  ForwardThenBackward,
  /// A forward pass for each later stage, then one of each in turn, so that a
  /// stage holds no more micro-batches than there are stages from it on.
  OneForwardOneBackward
};

/// Takes our names, Paddle's and PyTorch's, in any letter case.
std::optional<Schedule> parseSchedule(std::string_view name);

struct Task {
  bool isBackward = false;
  int64_t microBatch = 0;

  bool operator==(const Task &) const = default;
};

std::vector<Task> orderTasks(Schedule schedule, int64_t stage, int64_t stages,
                             int64_t microBatches);

} // namespace tuner::planning

#endif // TUNER_PLANNING_SCHEDULE_H
