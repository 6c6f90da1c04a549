// The order in which the stages of a pipeline run their work. A stage is a rank
// of the pipeline, and holds some chunks of the model, which are numbered in
// the model's order. Faults in a user's input are thrown as `storage::Error`.

#ifndef TUNER_PLANNING_SCHEDULE_H
#define TUNER_PLANNING_SCHEDULE_H

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tuner::planning {

/// A backward pass runs whole, or as the part that earlier chunks wait for and
/// then the gradients of the weights.
enum class Work : uint8_t { Forward, Backward, BackwardInput, BackwardWeight };

struct Task {
  /// As in PyTorch's CSV, such as `0F3`.
  std::string str() const;
  bool operator==(const Task &) const = default;

  int32_t chunk = 0;
  Work work = Work::Forward;
  int32_t microBatch = 0;
};

/// The tasks of each stage, in order.
using Schedule = std::vector<std::vector<Task>>;

/// The most tasks that a schedule may have, over all stages.
inline constexpr size_t maxTasks = size_t{1} << 24;

/// The stage of each chunk, in a schedule that has passed `checkSchedule`.
std::vector<int32_t> getPlacement(const Schedule &schedule);

/// Throws unless each chunk from 0 on is on one stage, each stage has a chunk,
/// each chunk runs each micro-batch once and in a possible order, and no stages
/// wait for each other. The message then lists that cycle.
void checkSchedule(const Schedule &schedule, int32_t microBatches);

/// Reads PyTorch's compute-only CSV. Errors give `name`, the row and the cell.
Schedule parseScheduleCsv(std::string_view text, std::string_view name);
std::string printScheduleCsv(const Schedule &schedule);

//===----------------------------------------------------------------------===//
// Schedules by name
//===----------------------------------------------------------------------===//

struct PipelineShape {
  int32_t stages = 1;
  /// On each stage.
  int32_t chunks = 1;
  int32_t microBatches = 1;
};

struct NamedSchedule {
  std::string name;
  std::vector<std::string> aliases;
  int32_t defaultChunks = 1;
  /// Takes any number of stages and micro-batches. Throws if the schedule
  /// cannot have that many chunks.
  std::function<Schedule(const PipelineShape &)> generate;
};

/// Makes a schedule known to the passes and the tools. Call it before they run.
/// Throws if one of its names is taken.
void registerSchedule(NamedSchedule schedule);

/// The built-in ones, and then those that were registered.
std::vector<NamedSchedule> listSchedules();

/// Ignores letter case, `-` and `_`.
std::optional<NamedSchedule> findSchedule(std::string_view name);

} // namespace tuner::planning

#endif // TUNER_PLANNING_SCHEDULE_H
