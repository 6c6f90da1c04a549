// The choice of precisions as a problem on plain data, and its exact solver.

#ifndef TUNER_LIB_PRECISION_PLACEMENT_H
#define TUNER_LIB_PRECISION_PLACEMENT_H

#include <cstddef>
#include <utility>
#include <vector>

namespace tuner {

/// Numbers a decision between wide and narrow. The first two are made already.
using Choice = size_t;
constexpr Choice kWide = 0, kNarrow = 1;

struct PlacementProblem {
  struct Tensor {
    Choice producer = kWide;
    /// One cast serves all users whose type is not the producer's.
    std::vector<Choice> users;
    /// Backward keeps a copy in each type that one of these has.
    std::vector<Choice> keepers;
    double castBytes = 0, wideBytes = 0, narrowBytes = 0;
  };

  struct Cost {
    size_t casts = 0;
    double castBytes = 0, savedBytes = 0;
  };

  Choice addChoice() { return choices++; }

  Cost evaluate(const std::vector<bool> &isNarrow) const;

  /// Returns whether each choice is narrow, so that the bytes cast and saved
  /// are fewest. Of all such answers it gives the one with the fewest narrow
  /// choices, or the most; either is unique.
  std::vector<bool> solve(bool preferNarrow) const;

  size_t choices = 2;
  std::vector<Tensor> tensors;
  /// The first of each pair, which is not `kNarrow`, is narrow only if the
  /// second is.
  std::vector<std::pair<Choice, Choice>> implications;
};

} // namespace tuner

#endif // TUNER_LIB_PRECISION_PLACEMENT_H
