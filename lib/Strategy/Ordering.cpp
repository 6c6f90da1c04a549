// Orders methods by their constraints. Ties depend on neither the order of the
// file nor that of registration.

#include "Strategy/Steps.h"

using namespace tuner;

static bool mustPrecede(const MetaOptimizer &a, const MetaOptimizer &b) {
  constexpr auto kPlan = MetaOptimizer::Rewrites::Plan;
  return llvm::is_contained(a.precedes, b.name) ||
         llvm::is_contained(b.follows, a.name) ||
         (a.rewrites != kPlan && b.rewrites == kPlan);
}

static const MetaOptimizer *findPredecessor(const MetaOptimizer *method,
                                            const Methods &among) {
  for (const MetaOptimizer *other : among)
    if (mustPrecede(*other, *method))
      return other;
  return nullptr;
}

/// Each of `waiting` has a predecessor there, so walking back finds a cycle.
static LogicalResult reportCycle(const Methods &waiting,
                                 const Strategy &strategy) {
  Methods path;
  const MetaOptimizer *method = waiting.front();
  for (; !llvm::is_contained(path, method);
       method = findPredecessor(method, waiting))
    path.push_back(method);
  path.erase(path.begin(), llvm::find(path, method));

  InFlightDiagnostic error = emitError(strategy.getLoc(method->name));
  error << "the constraints on the order form a cycle: '" << method->name
        << "'";
  for (const MetaOptimizer *next : llvm::reverse(path))
    error << " before '" << next->name << "'";
  return error;
}

FailureOr<Methods> tuner::orderMethods(Methods methods,
                                       const Strategy &strategy) {
  llvm::sort(methods, [](const MetaOptimizer *a, const MetaOptimizer *b) {
    return std::tie(a->rewrites, a->name) < std::tie(b->rewrites, b->name);
  });
  Methods ordered;
  while (!methods.empty()) {
    auto *ready = llvm::find_if(methods, [&](const MetaOptimizer *method) {
      return !findPredecessor(method, methods);
    });
    if (ready == methods.end())
      return reportCycle(methods, strategy);
    ordered.push_back(*ready);
    methods.erase(ready);
  }
  return ordered;
}
