// Compiles a plan for a CPU, or for NVIDIA's GPUs.

#ifndef TUNER_CODEGEN_COMPILE_H
#define TUNER_CODEGEN_COMPILE_H

#include "tuner/IR/Ops.h"
#include "tuner/Runtime/Executable.h"

namespace tuner {

struct CompileOptions {
  runtime::InstructionSet instructions = runtime::findInstructionSet();
  /// CUDA's functions, such as `exp`, come from the toolkit's libdevice, which
  /// `CUDA_HOME` can name. Compiling needs no GPU.
  runtime::Backend backend = runtime::Backend::CPU;
};

/// Returns the step as launches on one arena a rank, or reports what cannot
/// run.
FailureOr<runtime::Executable> compile(PlanOp plan,
                                       const CompileOptions &options = {});

} // namespace tuner

#endif // TUNER_CODEGEN_COMPILE_H
