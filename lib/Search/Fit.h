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

FailureOr<Constants> readConstants(StringRef path, Constants usual, MLIRContext &context);
void printConstants(const Constants &constants, raw_ostream &stream);

/// The logarithms of a case's time and memory, and how much each grows when a
/// constant grows by its spread.
struct Linearization {
  static FailureOr<Linearization> get(const Case &each, const Constants &constants);

  double logSeconds = 0, logBytes = 0;
  Vector timeSlopes, memorySlopes;
};

/// The most probable constants, if their logarithms are normal around those of
/// `prior`, with `looseness` times their spreads. Errors count as those of a
/// distribution with heavy tails, so that a stray run moves little. Each group
/// of cases weighs as much as the others.
FailureOr<Constants> fitConstants(ArrayRef<std::vector<Case>> groups, const Constants &prior,
                                  double looseness);

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_FIT_H
