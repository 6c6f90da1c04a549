// The three ways to a schedule for a case: by search, by name and from a file.
// Each throws if it finds none that runs to its end.

#ifndef TUNER_TOOLS_SCHEDULE_OUTCOME_H
#define TUNER_TOOLS_SCHEDULE_OUTCOME_H

#include "Case.h"

namespace tuner {

struct Outcome {
  /// Where the schedule is from: its name, its file, or the search.
  std::string source;
  planning::Schedule schedule;
  /// What the schedule's chunks cost on the ranks that hold them.
  planning::Problem problem;
  planning::Timing timing;
};

/// If nothing fits, the message says how much memory is missing.
Outcome searchSchedule(const Case &input,
                       const planning::SolverOptions &options);

/// A rank has one chunk if that is usual for the schedule, and otherwise one
/// for each slice.
Outcome generateSchedule(const Case &input, StringRef name);

Outcome readSchedule(const Case &input, StringRef path);

/// Throws with the rank and the excess if a rank holds more than the limit.
void checkMemory(const Case &input, const Outcome &outcome);

} // namespace tuner

#endif // TUNER_TOOLS_SCHEDULE_OUTCOME_H
