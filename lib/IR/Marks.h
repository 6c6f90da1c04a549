// The attributes that make a plain function a training step.

#ifndef TUNER_LIB_IR_MARKS_H
#define TUNER_LIB_IR_MARKS_H

#include "tuner/IR/Ops.h"

namespace tuner {

namespace marks {
// On arguments.
constexpr StringLiteral kParameter = "tuner.parameter";
constexpr StringLiteral kFrozen = "tuner.frozen";
constexpr StringLiteral kNoDecay = "tuner.no_decay";
constexpr StringLiteral kInput = "tuner.input";
constexpr StringLiteral kSeed = "tuner.seed";
// On results.
constexpr StringLiteral kLoss = "tuner.loss";
constexpr StringLiteral kCount = "tuner.count";
constexpr StringLiteral kGradient = "tuner.gradient";
constexpr StringLiteral kAssign = "tuner.assign";
// On the function.
constexpr StringLiteral kOptimizer = "tuner.optimizer";
constexpr StringLiteral kLossScaler = "tuner.loss_scaler";
} // namespace marks

/// The numbers of the arguments, or of the results, that have a mark.
SmallVector<unsigned> findArguments(FunctionOpInterface function,
                                    StringRef mark);
SmallVector<unsigned> findResults(FunctionOpInterface function, StringRef mark);

/// Replaces the one marked function of a module that has no program by a
/// program, or reports what `user` misses.
FailureOr<ProgramOp> adoptFunction(ModuleOp module, StringRef user);

} // namespace tuner

#endif // TUNER_LIB_IR_MARKS_H
