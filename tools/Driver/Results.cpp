#include "Driver/Results.h"

#include "Driver/Text.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

using namespace tuner;

std::string tuner::encodeReport(const History &history) {
  using Json = nlohmann::ordered_json;
  // A number that is not finite becomes null.
  Json evaluations = Json::array();
  for (const Score &score : history.scores)
    evaluations.push_back({{"step", score.step},
                           {"loss", score.loss},
                           {"accuracy", score.accuracy.value_or(NAN)}});
  const Json report = {{"version", 1},
                       {"first_step", history.firstStep},
                       {"loss", history.losses},
                       {"step_seconds", history.stepSeconds},
                       {"compile_seconds", history.compileSeconds},
                       {"skipped_steps", history.skippedSteps},
                       {"peak_bytes", history.peakBytes},
                       {"evaluations", evaluations}};
  return report.dump(2) + '\n';
}

void tuner::checkFinite(const runtime::Gradients &gradients) {
  for (const auto &[name, gradient] : gradients)
    if (!std::ranges::all_of(gradient.values,
                             [](float value) { return std::isfinite(value); }))
      throw storage::Error("the gradient of '" + name + "' is NaN or infinite");
}

std::string tuner::encodeGradients(const runtime::Gradients &gradients) {
  std::map<std::string, storage::TensorView> tensors;
  for (const auto &[name, gradient] : gradients)
    tensors["grad." + name] = {gradient.type,
                               std::as_bytes(std::span(gradient.values))};
  return storage::encodeSafetensors(tensors);
}

static void checkContained(const runtime::Gradients &part,
                           const runtime::Gradients &whole) {
  for (const auto &[name, gradient] : part)
    if (auto match = whole.find(name);
        match == whole.end() || match->second.type != gradient.type)
      throw storage::Error("cannot compare: only one of the programs trains '" +
                           name + "' as " + gradient.type.str());
}

namespace {
struct Distance {
  double getRelative() const {
    return squares == 0 ? 0 : std::sqrt(squares / referenceSquares);
  }
  double squares = 0, referenceSquares = 0;
};
} // namespace

std::string tuner::describeDifferences(const runtime::Gradients &gradients,
                                       const runtime::Gradients &reference) {
  checkContained(gradients, reference);
  checkContained(reference, gradients);
  std::string text =
      "difference  gradient (L2 norms, relative to the other program's)\n";
  auto addLine = [&](const Distance &distance, const std::string &name) {
    text += formatNumber("%10.2e  ", distance.getRelative()) + name + '\n';
  };
  Distance overall;
  for (const auto &[name, gradient] : gradients) {
    Distance distance;
    const std::vector<float> &theirs = reference.at(name).values;
    for (size_t i = 0; i < theirs.size(); ++i) {
      distance.squares += std::pow(double{gradient.values[i]} - theirs[i], 2);
      distance.referenceSquares += std::pow(double{theirs[i]}, 2);
    }
    overall.squares += distance.squares;
    overall.referenceSquares += distance.referenceSquares;
    addLine(distance, escape(name));
  }
  addLine(overall, "(all together)");
  return text;
}
