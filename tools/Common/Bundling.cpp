#include "Common/Bundling.h"

#include "tuner/Transforms/Evaluation.h"

using namespace tuner;

std::optional<runtime::Bundle>
tuner::compileBundle(PlanOp plan, StringRef path, const CompileOptions &options,
                     bool evaluates, function_ref<void()> instrument) {
  ModuleOp module = plan.getParentOp();
  runtime::Bundle bundle;
  // A relative path starts from the program's folder.
  if (StringAttr recorded =
          TunerDialect::WeightsAttrHelper(plan.getContext()).getAttr(module))
    bundle.model =
        std::filesystem::path(path.str()).parent_path() / recorded.str();
  if (StringAttr labels = findPlainLabels(plan))
    bundle.plainLabels = labels.str();

  OwningOpRef<ModuleOp> copy = evaluates ? module.clone() : nullptr;
  if (instrument)
    instrument();
  FailureOr<runtime::Executable> training = compile(plan, options);
  if (failed(training))
    return std::nullopt;
  bundle.training = std::move(*training);
  if (!evaluates)
    return bundle;

  reduceToEvaluation(findPlan(*copy));
  FailureOr<runtime::Executable> evaluation = compile(findPlan(*copy), options);
  if (failed(evaluation))
    return std::nullopt;
  bundle.evaluation = std::move(*evaluation);
  return bundle;
}
