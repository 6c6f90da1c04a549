// Adapts the constants of the cost model to measured runs.

#ifndef TUNER_LIB_SEARCH_FIT_H
#define TUNER_LIB_SEARCH_FIT_H

#include "Analysis/CostModel.h"
#include "Search/Cases.h"
#include "Search/Cholesky.h"

namespace tuner::search {

/// A line of `Constants.def`.
struct ConstantInfo {
  StringLiteral key;
  double Constants::*member;
  double most, spread;
};

ArrayRef<ConstantInfo> listConstants();

FailureOr<Constants> readConstants(StringRef path, Constants usual,
                                   MLIRContext &context);
void printConstants(const Constants &constants, raw_ostream &stream);

/// The logarithm of a prediction, and how much it grows when each constant
/// grows by its spread.
struct Tangent {
  double value = 0;
  Vector slopes;
};

struct Linearization {
  static FailureOr<Linearization> get(const Case &each,
                                      const Constants &constants);

  Tangent seconds, bytes, leanBytes;
};

struct FitOptions {
  /// Multiplies the spreads.
  double looseness = 1;
  /// The keys of the constants that stay as they are.
  std::vector<std::string> held;
};

/// The most probable constants, if their logarithms are normal around those of
/// `prior`. Errors count by their size and not its square, so that a stray run
/// moves little. The runs of a group err alike, so each counts less in a large
/// one.
FailureOr<Constants> fitConstants(ArrayRef<std::vector<Case>> groups,
                                  const Constants &prior,
                                  const FitOptions &options);

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_FIT_H
