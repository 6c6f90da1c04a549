// What is known of one unknown number for each of some candidates.

#ifndef TUNER_LIB_SEARCH_BELIEF_H
#define TUNER_LIB_SEARCH_BELIEF_H

#include "Search/Cholesky.h"

#include <functional>

namespace tuner::search {

/// The chance that a standard normal number is below `z`.
double normalBelow(double z);

/// A Gaussian process. Each number is what the candidates share, by
/// `covariance`, plus noise of its own.
class Belief {
public:
  Belief(Vector means, std::function<double(size_t, size_t)> covariance,
         double noise);

  /// Returns the logarithm of the value's density, but for a constant.
  double observe(size_t index, double value);
  /// Learns only the sign, which is random with the chance `doubt`.
  void observeSign(size_t index, bool isPositive, double doubt);

  double getMean(size_t index) const { return means[index]; }
  double getDeviation(size_t index) const;
  double getChanceBelow(size_t index, double bound) const {
    return normalBelow((bound - means[index]) / getDeviation(index));
  }

private:
  /// Moves the mean by `shift` deviations, and takes this share of the
  /// variance.
  void update(size_t index, double shift, double share);

  Vector means, variances;
  std::function<double(size_t, size_t)> covariance;
  double noise;
  /// For each candidate, a factor of what observations took from its
  /// covariances.
  std::vector<Vector> explained;
};

/// Turns the logarithms of the beliefs' evidence into their probabilities.
void weighByEvidence(std::vector<std::pair<Belief, double>> &beliefs);

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_BELIEF_H
