#include "Search/Residuals.h"

#include "Search/Belief.h"

#include <numbers>

using namespace tuner;
using namespace tuner::search;

namespace {
struct Point {
  Point(const Case &each, Vector slopes)
      : each(&each), slopes(std::move(slopes)) {
    // Runs that wait for their host are the erratic ones.
    constexpr double kSteady = 0.03;
    constexpr double kErratic = 0.2;
    for (auto [info, slope] : llvm::zip_equal(listConstants(), this->slopes))
      if (info.member == &Constants::opDispatch)
        byKernels =
            kSteady +
            (kErratic * std::sqrt(std::clamp(slope / info.spread, 0.0, 1.0)));
  }

  const Case *each;
  Vector slopes;
  /// The deviation of the error that comes with the shapes of its kernels.
  double byKernels = 0;
};
} // namespace

/// The covariance of the errors that no constant accounts for.
static double shareErrors(const Point &lhs, const Point &rhs) {
  constexpr double kByChoice = 0.03;
  const search::Layout &one = lhs.each->layout;
  const search::Layout &other = rhs.each->layout;
  std::array<bool, 3> shapes = {one.tensor == other.tensor,
                                one.microBatch == other.microBatch,
                                one.recompute == other.recompute};
  auto choices = static_cast<double>(llvm::count(shapes, true) +
                                     (one.pipeline == other.pipeline ? 1 : 0));
  bool hasSameKernels = lhs.each->job.model == rhs.each->job.model &&
                        !llvm::is_contained(shapes, false) &&
                        one.isSequenceParallel == other.isSequenceParallel;
  return (kByChoice * kByChoice * choices) +
         (hasSameKernels ? lhs.byKernels * rhs.byKernels : 0);
}

/// Leaves out, with a warning, those that are off by twice as much as most.
static std::vector<size_t> listCredible(ArrayRef<Case> runs,
                                        ArrayRef<double> predictions) {
  constexpr size_t kLeastRuns = 3;
  Vector errors;
  for (auto [run, prediction] : llvm::zip(runs, predictions))
    errors.push_back(std::log(run.stepSeconds.value()) - prediction);
  Vector sorted = errors;
  llvm::sort(sorted);
  std::vector<size_t> credible;
  for (auto [index, error] : llvm::enumerate(errors)) {
    if (runs.size() < kLeastRuns ||
        std::abs(error - sorted[sorted.size() / 2]) < std::numbers::ln2)
      credible.push_back(index);
    else
      emitWarning(runs[index].loc, "this time is over twice or under half what "
                                   "the other runs suggest, and is left out");
  }
  return credible;
}

FailureOr<Vector> search::predictTimes(ArrayRef<Case> runs,
                                       ArrayRef<Case> cases,
                                       const Constants &constants) {
  std::vector<Point> all;
  Vector means;
  for (const Case &each : llvm::concat<const Case>(runs, cases)) {
    FailureOr<Linearization> model = Linearization::get(each, constants);
    if (failed(model))
      return failure();
    means.push_back(model->seconds.value);
    all.emplace_back(each, std::move(model->seconds.slopes));
  }

  // Most clusters are near the usual constants and most runs repeat well. The
  // runs must give evidence for anything else.
  struct Hypothesis {
    double looseness, offset, noise, chance;
  };
  constexpr auto kHypotheses = std::to_array<Hypothesis>(
      {{0.4, 0, 0.015, 0.9}, {1, 0.5, 0.015, 0.08}, {1, 0.5, 0.25, 0.02}});
  std::vector<size_t> credible = listCredible(runs, means);
  std::vector<std::pair<Belief, double>> beliefs;
  for (Hypothesis guess : kHypotheses) {
    auto covariance = [&, guess](size_t lhs, size_t rhs) {
      return (guess.looseness * guess.looseness *
              dot(all[lhs].slopes, all[rhs].slopes)) +
             (guess.offset * guess.offset) + shareErrors(all[lhs], all[rhs]);
    };
    auto &[belief, evidence] = beliefs.emplace_back(
        Belief(means, covariance, guess.noise), std::log(guess.chance));
    for (size_t index : credible)
      evidence +=
          belief.observe(index, std::log(runs[index].stepSeconds.value()));
  }
  weighByEvidence(beliefs);

  Vector seconds;
  for (size_t index : llvm::seq(runs.size(), all.size())) {
    double mean = 0;
    for (const auto &[belief, chance] : beliefs)
      mean += chance * belief.getMean(index);
    seconds.push_back(std::exp(mean));
  }
  return seconds;
}
