// A candidate in Paddle's terms, and patterns that select candidates.

#ifndef TUNER_TRIALS_PADDLE_LAYOUT_H
#define TUNER_TRIALS_PADDLE_LAYOUT_H

#include "tuner/Trials/Algorithm.h"

namespace tuner::trials::paddle {

/// From the least that is repeated to the most.
enum class Recompute : uint8_t { Off, CoreAttention, FullAttention, Full };

/// As in `recompute_granularity`.
std::string_view getName(Recompute granularity);
std::optional<Recompute> findGranularity(std::string_view name);

struct Layout {
  auto operator<=>(const Layout &) const = default;

  int64_t countReplicas() const { return dp * sharding; }
  int64_t countGpus() const { return countReplicas() * mp * pp; }
  int64_t countMicroBatches() const {
    return globalBatch / (countReplicas() * microBatch);
  }
  Recompute getRecompute() const;

  int64_t mp = 1, sharding = 1, pp = 1, dp = 1;
  int64_t stage = 1, microBatch = 1, vpp = 1;
  /// Nothing if the file does not search them.
  std::optional<bool> usesRecompute;
  std::optional<Recompute> granularity;
  /// For each custom dimension, a place among its values.
  std::vector<size_t> custom;
  /// The layers of a stage that skip recomputing, summed over the operators of
  /// `refined_recompute`, which fill up in order.
  int64_t refined = 0;
  int64_t globalBatch = 0;
  /// Set for the two trials that measure the gain of overlap.
  std::optional<bool> overlaps;
};

struct Candidate {
  Layout layout;
  /// By a static rule.
  std::optional<Pruning> pruning;
  /// More columns, the same for all candidates. They take precedence.
  Cells cells;
};

/// Terms that must all hold, such as `mp4_pp*_recompute1`.
class Pattern {
public:
  /// Throws for a malformed term.
  explicit Pattern(std::string text);

  bool matches(const Layout &layout) const;
  const std::string &getText() const { return text; }

private:
  struct Term {
    size_t dimension;
    /// Nothing for `*`.
    std::optional<int64_t> value;
  };

  std::string text;
  std::vector<Term> terms;
};

} // namespace tuner::trials::paddle

#endif // TUNER_TRIALS_PADDLE_LAYOUT_H
