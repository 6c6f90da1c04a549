// Turns a program into a plan, once all has been decided.

#ifndef TUNER_LIB_PIPELINE_ASSEMBLY_H
#define TUNER_LIB_PIPELINE_ASSEMBLY_H

#include "Analysis/Prediction.h"
#include "Pipeline/Placement.h"

namespace tuner {

struct Layout {
  /// Of the anchored forward ops.
  Placement placement;
  /// One round of it, which also says where the chunks are.
  planning::Schedule schedule;
  /// Forward ops for backward to repeat.
  SmallVector<Operation *> recomputed;
};

/// The times that a step runs its schedule.
int64_t countRounds(ProgramOp program);

/// The program must be differentiated. On success it is gone.
FailureOr<PlanOp> assemblePlan(ProgramOp program, const Layout &layout);

/// The plan of a copy of the program, and what it would cost.
struct Trial {
  static FailureOr<Trial> run(ProgramOp program, const Layout &layout);

  OwningOpRef<ModuleOp> module;
  Prediction prediction;
};

} // namespace tuner

#endif // TUNER_LIB_PIPELINE_ASSEMBLY_H
