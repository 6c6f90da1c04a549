// Carries the errors of a few measured runs over to the cases that are like
// them.

#ifndef TUNER_LIB_SEARCH_RESIDUALS_H
#define TUNER_LIB_SEARCH_RESIDUALS_H

#include "Search/Fit.h"

namespace tuner::search {

/// Past this many runs, fitted constants do as well and take less time.
constexpr size_t kMaxResiduals = 128;

/// The step times of `cases`. Unlike a fit of the constants, this can put an
/// error down to a run's degrees or to the shapes of its kernels. All of `runs`
/// must have a time.
FailureOr<Vector> predictTimes(ArrayRef<Case> runs, ArrayRef<Case> cases,
                               const Constants &constants);

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_RESIDUALS_H
