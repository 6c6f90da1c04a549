// Builds a schedule in one go: a stage that is free starts the most urgent task
// that has its input and fits.

#ifndef TUNER_PLANNING_LISTSCHEDULER_H
#define TUNER_PLANNING_LISTSCHEDULER_H

#include "Planning/PassGraph.h"

namespace tuner::planning {

/// Times are in percent of the mean time of a pass.
struct ListPolicy {
  /// Each chunk has a quota of activations. A stage divides this percentage of
  /// its memory by how long they live, with `padding` added to each life.
  int32_t fill = 100;
  int32_t padding = 0;
  /// In percent of an activation, what is added before a quota is rounded down.
  int32_t rounding = 50;
  /// A task is due when it would start if micro-batches were `period` apart for
  /// each chunk of a stage, and never waited.
  int32_t period = 300;
  /// How much earlier than that a forward is due, and how much later a weight
  /// gradient.
  int32_t forwardLead = 0;
  int32_t weightLag = 0;
  /// For what percentage of a task's time a stage rather waits for a more
  /// urgent one that is on its way.
  int32_t patience = 0;

  /// Departs from the above for one pass. Only forwards have a quota.
  struct Exception {
    int32_t pass = 0;
    int32_t lag = 0, extraQuota = 0;
  };
  std::vector<Exception> exceptions;
};

/// The work of a list schedule, where timing a task is 1.
int64_t countListSteps(const PassGraph &graph);

/// Never deadlocks. The graph must have no shortage.
Ordering scheduleByList(const PassGraph &graph, const ListPolicy &policy);

} // namespace tuner::planning

#endif // TUNER_PLANNING_LISTSCHEDULER_H
