#ifndef TUNER_TEST_STRATEGY_TESTSUPPORT_H
#define TUNER_TEST_STRATEGY_TESTSUPPORT_H

#include "mlir/IR/Diagnostics.h"
#include "tuner/Strategy/Builder.h"

#include <gmock/gmock.h>

namespace tuner {

/// Builds pipelines from text, and keeps the errors of the last one.
struct StrategyTest : testing::Test {
  FailureOr<StrategyPipeline> build(StringRef text, ProgramFacts facts = {},
                                    StrategyOptions options = {}) {
    errors.clear();
    FailureOr<Strategy> strategy =
        Strategy::parse(text, "strategy.yaml", registry.getKeys(), &context);
    if (failed(strategy))
      return failure();
    return buildStrategyPipeline(registry, *strategy, facts, options);
  }

  /// Registers a method, by default with one pass of its own name.
  void add(MetaOptimizer method) {
    if (!method.getPasses)
      method.getPasses = [name = method.name](const Strategy &) {
        return std::vector<PassCall>{{name}};
      };
    ASSERT_EQ(llvm::toString(registry.add(std::move(method))), "");
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  MetaOptimizerRegistry registry = MetaOptimizerRegistry::withBuiltins();
  std::string errors;
  ScopedDiagnosticHandler handler{&context, [this](Diagnostic &diagnostic) {
                                    if (diagnostic.getSeverity() ==
                                        DiagnosticSeverity::Error)
                                      errors += diagnostic.str() + "\n";
                                  }};
};

} // namespace tuner

#endif // TUNER_TEST_STRATEGY_TESTSUPPORT_H
