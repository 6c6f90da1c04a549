#include "Search/Belief.h"

#include <algorithm>
#include <numbers>

namespace tuner::search {

double normalBelow(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

Belief::Belief(Vector means, std::function<double(size_t, size_t)> covariance,
               double noise)
    : means(std::move(means)), covariance(std::move(covariance)), noise(noise),
      explained(this->means.size()) {
  for (size_t index = 0; index < explained.size(); ++index)
    variances.push_back(this->covariance(index, index));
}

double Belief::getDeviation(size_t index) const {
  return std::sqrt(std::max(variances[index], 0.0) + (noise * noise));
}

void Belief::update(size_t index, double shift, double share) {
  double deviation = getDeviation(index);
  Vector own = explained[index];
  for (size_t other = 0; other < means.size(); ++other) {
    double link =
        (covariance(index, other) - dot(own, explained[other])) / deviation;
    means[other] += shift * link;
    variances[other] -= share * link * link;
    explained[other].push_back(std::sqrt(share) * link);
  }
}

double Belief::observe(size_t index, double value) {
  double deviation = getDeviation(index);
  double z = (value - means[index]) / deviation;
  update(index, z, 1);
  return -(z * z / 2) - std::log(deviation);
}

/// Keeps the normal distribution with the mean and variance of the true one.
void Belief::observeSign(size_t index, bool isPositive, double doubt) {
  double sign = isPositive ? 1 : -1;
  double z = sign * means[index] / getDeviation(index);
  double density =
      std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  double shift =
      (1 - doubt) * density / ((doubt / 2) + ((1 - doubt) * normalBelow(z)));
  update(index, sign * shift, std::clamp(shift * (shift + z), 0.0, 1.0));
}

void weighByEvidence(std::vector<std::pair<Belief, double>> &beliefs) {
  double most = beliefs.front().second;
  for (const auto &[belief, evidence] : beliefs)
    most = std::max(most, evidence);
  double total = 0;
  for (auto &[belief, weight] : beliefs) {
    weight = std::exp(weight - most);
    total += weight;
  }
  for (auto &[belief, weight] : beliefs)
    weight /= total;
}

} // namespace tuner::search
