// Compiles all that a run needs of a plan.

#ifndef TUNER_TOOLS_COMMON_BUNDLING_H
#define TUNER_TOOLS_COMMON_BUNDLING_H

#include "tuner/Codegen/Compile.h"
#include "tuner/Runtime/Bundle.h"

namespace tuner {

/// `path` is the file that the plan was read from. `instrument`, if given, may
/// change the plan for training alone. Returns nothing after a diagnostic.
std::optional<runtime::Bundle>
compileBundle(PlanOp plan, StringRef path, const CompileOptions &options,
              bool evaluates, function_ref<void()> instrument = nullptr);

} // namespace tuner

#endif // TUNER_TOOLS_COMMON_BUNDLING_H
