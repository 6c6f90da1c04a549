#include "tuner/Planning/Schedule.h"

#include <algorithm>
#include <cctype>
#include <string>

namespace tuner::planning {

std::optional<Schedule> parseSchedule(std::string_view name) {
  std::string key;
  for (unsigned char letter : name)
    if (letter != '-' && letter != '_')
      key += static_cast<char>(std::tolower(letter));
  if (key == "fthenb" || key == "gpipe")
    return Schedule::ForwardThenBackward;
  if (key == "1f1b")
    return Schedule::OneForwardOneBackward;
  return std::nullopt;
}

std::vector<Task> orderTasks(Schedule schedule, int64_t stage, int64_t stages,
                             int64_t microBatches) {
  int64_t inFlight =
      schedule == Schedule::ForwardThenBackward ? microBatches : stages - stage;
  std::vector<Task> tasks;
  int64_t started = 0;
  for (int64_t finished = 0; finished < microBatches; ++finished) {
    while (started < std::min(finished + inFlight, microBatches))
      tasks.push_back({.isBackward = false, .microBatch = started++});
    tasks.push_back({.isBackward = true, .microBatch = finished});
  }
  return tasks;
}

} // namespace tuner::planning
